package move

import (
	"context"
	"errors"
	"slices"

	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/climb"
)

// mergeMove joins the best wording with one that lost, but is right on other rows. Code adds
// the sentences that only the other has, and the mutator writes one text of the two.
func mergeMove(s *climb.State) []climb.Move {
	rival := s.Rival(func(other climb.Texts) bool {
		return slices.ContainsFunc(other, func(text climb.Text) bool { return len(newSentences(s, text)) > 0 })
	})
	if rival == nil {
		return nil
	}
	return []climb.Move{editMove("merge", "", min(2, persistence(s)), func(ctx context.Context, s *climb.State) ([]climb.Edit, error) {
		s.Merged(rival)
		rival := slices.DeleteFunc(slices.Clone(rival), func(text climb.Text) bool { return len(newSentences(s, text)) == 0 })
		edits := []climb.Edit{{What: "sentences of another good version added", Targets: []string{"all"}, Apply: func(texts climb.Texts) climb.Texts {
			for _, text := range rival {
				if text.Kind != climb.Instruction {
					texts = texts.With(text.Name, text.Body)
					continue
				}
				for _, sentence := range newSentences(s, text) {
					texts = withTemplateLine(texts, text.Name, sentence)
				}
			}
			return texts
		}}}
		other := mainInstruction(rival)
		if other.Name == "" {
			return edits, nil
		}
		text := s.Texts.Named(other.Name)
		b := rewriteBrief(s, text, nil)
		b.Other = other.Body
		merged, err := rewritten(ctx, s, text, b, "merge", nil)
		if errors.Is(err, climb.ErrNoCandidate) {
			return edits, nil
		}
		return append(edits, newText(s, text, merged, "two good versions merged", "all")), err
	})}
}

// newSentences returns the sentences of a text that neither the best version of it nor the first has.
func newSentences(s *climb.State, text climb.Text) []string {
	return lacking(text.Body, s.Texts.Get(text.Name)+"\n"+s.StartTexts.Get(text.Name))
}

// lacking returns the sentences of a text that another does not have, even in nearly the same words.
func lacking(text, other string) []string {
	return slices.DeleteFunc(words.Sentences(text), func(sentence string) bool { return words.Contains(other, sentence) || restates(sentence, other) })
}
