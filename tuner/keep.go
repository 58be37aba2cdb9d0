package tuner

import (
	"slices"

	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
)

// passagesOf returns the texts of a prompt that a person may have written.
func passagesOf(p prompt.Prompt) []string {
	passages := []string{p.Text}
	for _, turn := range p.Turns {
		passages = append(passages, turn.Content)
	}
	descriptions := descriptionsOf(p)
	for _, name := range slices.Concat(p.LabelNames(), p.FieldNames()) {
		passages = append(passages, descriptions[name])
	}
	return passages
}

func holds(p prompt.Prompt, passage string) bool {
	return slices.ContainsFunc(passagesOf(p), func(text string) bool { return words.Contains(text, passage) })
}

// lostPassage returns the first of the passages to keep that p lacks, or "".
func (s *search) lostPassage(p prompt.Prompt) string {
	for _, passage := range s.settings.Keep {
		if !holds(p, passage) {
			return passage
		}
	}
	return ""
}

// restored returns a rewritten prompt with what the old one held and it must not lose: the passages
// to keep and, where only the text says how to answer, the sentences that name its labels or fields.
// A caller that asks for rewrites in its own way sees to the latter itself.
func (s *search) restored(p, old prompt.Prompt) prompt.Prompt {
	for _, passage := range s.settings.Keep {
		if !holds(p, passage) {
			p = withTemplateLine(p, passage)
		}
	}
	if p.Enforce || s.settings.RewriteRequest != nil || s.settings.ReadRewrite != nil {
		return p
	}
	names := slices.Concat(p.LabelNames(), p.FieldNames())
	for _, sentence := range words.Sentences(old.Text) {
		if slices.ContainsFunc(names, func(name string) bool { return words.Mentions(sentence, name) && !words.Mentions(p.Text, name) }) {
			p = withTemplateLine(p, sentence)
		}
	}
	return p
}

// droppedSentences returns the sentences of the starting prompt that p has dropped or changed, if they are the user's.
func (s *search) droppedSentences(p prompt.Prompt) (dropped []string) {
	passages := passagesOf(s.start)
	if !s.ownText {
		passages = passages[1:]
	}
	for _, passage := range passages {
		dropped = append(dropped, slices.DeleteFunc(words.Sentences(passage), func(sentence string) bool { return holds(p, sentence) })...)
	}
	return dropped
}
