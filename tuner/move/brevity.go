package move

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/measure"
)

// An answerLine is a sentence, written from the rows, that tells the model what an answer looks like.
type answerLine struct {
	sentence string
	// longest is the most words of a wanted answer, or 0 if a reply that can be read is never too long.
	longest int
}

// answerLineOf returns the line for a text. It is empty where a schema or the user's format shapes the reply, or the rows have no answers.
func answerLineOf(s *climb.State, text climb.Text) answerLine {
	wants := slices.DeleteFunc(lists.Map(s.Learn, wanted), func(want string) bool { return want == "" })
	if text.Kind != climb.Instruction || len(wants) == 0 || s.Best.Enforce || s.Best.HasOwnFormat() || s.Best.Cut != nil || len(s.Best.Tools) > 0 || !s.GivesResult(text) {
		return answerLine{}
	}
	names := strings.Join(s.Texts.Defined(), ", ")
	distinct := slices.Compact(slices.Sorted(slices.Values(wants)))
	switch {
	case len(s.Texts.OfKind(climb.TagDefinition)) > 0:
		return answerLine{sentence: "Reply with only a JSON list of those that apply, of: " + names + "."}
	case len(s.Texts.OfKind(climb.FieldDefinition)) > 0:
		return answerLine{sentence: "Reply with only a JSON object with the keys " + names + "."}
	case names != "":
		return answerLine{sentence: "Reply with only one of these, and no explanation: " + names + "."}
	case slices.ContainsFunc(s.Learn, func(row dataset.Row) bool { return len(row.Want) > 1 }):
		return answerLine{}
	}
	longest := slices.Max(lists.Map(wants, func(want string) int { return max(1, len(words.Find(want))) }))
	if len(distinct) <= manyLabels && 3*len(distinct) <= len(wants) {
		return answerLine{"Reply with only one of these, and no explanation: " + strings.Join(distinct, ", ") + ".", longest}
	}
	// A small model writes a number of words back, so one is given only for long answers.
	sentence := "Reply with only the answer, and no explanation"
	if longest > 30 {
		sentence = fmt.Sprintf("Reply with only the answer, in at most %d words, and no explanation", longest)
	} else if longest <= 3 {
		sentence = "Reply with only the answer, in a word or two, and no explanation"
	}
	if !slices.ContainsFunc(wants, words.EndsSentence) {
		sentence += " or full stop"
	}
	return answerLine{sentence + ".", longest}
}

// needed reports whether a quarter of some replies are wrong, and unusable or far longer than any wanted answer.
func (l answerLine) needed(outcomes []measure.Outcome) bool {
	rambling := 0
	for _, o := range measure.Mistakes(outcomes) {
		if problem := o.Answer.Problem; problem != "" && problem != replytext.TooLong || l.longest > 0 && 2*len(words.Find(o.Answer.Text)) > 3*l.longest {
			rambling++
		}
	}
	return l.sentence != "" && rambling > 0 && 4*rambling >= len(outcomes)
}

// closing returns texts with the line after all other rules of one.
func (l answerLine) closing(texts climb.Texts, name string) climb.Texts {
	line := template.Escape(l.sentence, texts.Named(name).Placeholders)
	return withTemplateLine(texts.With(name, cutSentence(texts.Get(name), line, "")), name, line)
}

// brevityMove adds the answer's line where replies ramble. Until they stop, no other wording can show its worth.
// A vague start is left to [induceMove], whose guesses come with the line.
func brevityMove(s *climb.State, text climb.Text) []climb.Move {
	line := answerLineOf(s, text)
	if isVague(s, text) && s.MeanScore() == 0 && len(induceMove(s, text)) > 0 || !s.Replies(line.needed) || words.Contains(text.Body, line.sentence) {
		return nil
	}
	return []climb.Move{{Name: "brevity", Of: text.Name, Turns: 1, Screened: true, Edit: func(_ context.Context, s *climb.State) (climb.Texts, error) {
		s.Change = fmt.Sprintf("added %q%s", line.sentence, naming(s.Texts, text.Name))
		return line.closing(s.Texts, text.Name), nil
	}}}
}

// keptShort returns an edit of a text whose result ends with the answer's line if it needs to: if the
// best has the line or rambles, or if the edit, tried on a few rows, makes the model ramble.
func keptShort(ctx context.Context, s *climb.State, text climb.Text, e climb.Edit) (climb.Edit, error) {
	line := answerLineOf(s, text)
	if line.sentence == "" {
		return e, nil
	}
	if !words.Contains(text.Body, line.sentence) && !s.Replies(line.needed) {
		if outcomes, err := s.Glance(ctx, e.Apply(s.Texts)); err != nil || !line.needed(outcomes) {
			return e, err
		}
	}
	apply := e.Apply
	e.Apply = func(texts climb.Texts) climb.Texts { return line.closing(apply(texts), text.Name) }
	return e, nil
}
