package move

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
)

// restored returns rewritten texts with what the old instruction held and they must not lose: the passages
// to keep and, where only the instruction says how to answer, the sentences that name the labels or fields.
// A caller that asks for rewrites in its own way sees to the latter itself.
func restored(s *climb.State, texts climb.Texts, old climb.Text) climb.Texts {
	for _, passage := range s.Settings.Keep {
		if !texts.Hold(passage) {
			texts = withTemplateLine(texts, old.Name, passage)
		}
	}
	if ownRewrites(s) {
		return texts
	}
	for _, sentence := range words.Sentences(old.Body) {
		now := texts.Get(old.Name)
		if slices.ContainsFunc(old.Mentions, func(name string) bool { return words.Mentions(sentence, name) && !words.Mentions(now, name) }) {
			texts = withTemplateLine(texts, old.Name, sentence)
		}
	}
	return texts
}

// quotes reports whether a text repeats the start of a row that the mutator was
// shown, and the old text did not. A small model that does so has answered the
// row rather than written an instruction.
func quotes(text, old string, shown []measure.Outcome) bool {
	const least, enough = 5, 12 // words
	plain := func(s string) string { return strings.Join(words.Split(s), " ") }
	return slices.ContainsFunc(shown, func(o measure.Outcome) bool {
		list := words.Split(words.Join(o.Row.Input))
		start := strings.Join(list[:min(len(list), enough)], " ")
		return len(list) >= least && strings.Contains(plain(text), start) && !strings.Contains(plain(old), start)
	})
}

var placeholderLike = regexp.MustCompile(`\\?(\{\{[\pL_][\pL\pN_]*\}\}|\{[\pL_][\pL\pN_]*\})`)

// repair gives a rewritten text the placeholders of the old one. One that was
// renamed gets its name back, and one that was lost is added at the end. It fails
// on any other invented placeholder, which would reach the model unfilled.
func repair(text string, old climb.Text) (string, bool) {
	names := old.Placeholders
	var invented []string
	for _, match := range placeholderLike.FindAllString(text, -1) {
		if match[0] != '\\' && !slices.Contains(names, strings.Trim(match, "{}")) && !strings.Contains(old.Body, match) && !slices.Contains(invented, match) {
			invented = append(invented, match)
		}
	}
	lost := func() []string {
		has := template.Used(text, names)
		return slices.DeleteFunc(template.Used(old.Body, names), func(name string) bool { return slices.Contains(has, name) })
	}
	switch {
	case len(invented) == 1 && len(lost()) == 1:
		text = strings.ReplaceAll(text, invented[0], "{"+lost()[0]+"}")
	case len(invented) > 0:
		return "", false
	}
	for _, name := range lost() {
		if text += "\n\n"; len(names) > 1 {
			text += name + ": "
		}
		text += "{" + name + "}"
	}
	return text, true
}

// withoutPreamble drops the sentences at the start of a rewrite that speak of the rewriting.
func withoutPreamble(text, old string) string {
	for _, sentence := range words.Sentences(text) {
		if !preamble.MatchString(sentence) || words.Contains(old, sentence) {
			break
		}
		_, text, _ = strings.Cut(text, sentence)
	}
	return strings.TrimSpace(text)
}

// withoutQuotes returns a text without the sentences that quote a row, or "" if a quotation spans several.
func withoutQuotes(text, old string, shown []measure.Outcome) string {
	for _, sentence := range words.Sentences(text) {
		if quotes(sentence, old, shown) {
			text = cutSentence(text, sentence, "")
		}
	}
	if quotes(text, old, shown) {
		return ""
	}
	return text
}
