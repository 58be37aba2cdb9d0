package move

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// Rewrite returns the move that has the mutator write the whole text again, from
// wrong rows grouped by mistake, a person's feedback, and what was already tried.
// A rewrite that is cut off, unchanged, bloated or quotes a row is refused before it is scored.
// Where there are several instructions, they take turns.
func Rewrite() climb.Move {
	return climb.Move{Name: "rewrite", Turns: 2, CapReplies: true, Edit: proposeRewrite}
}

// rewriteMove has one turn only where small edits have failed too, or where a calibration matters far more than the text.
func rewriteMove(s *climb.State) []climb.Move {
	move := Rewrite()
	if prompts.Calibrated(s.Best) || s.Settings.RewriteRequest == nil && len(s.FailedEdits) > 0 {
		move.Turns = 1
	}
	move.Turns *= max(1, len(s.Texts.OfKind(climb.Instruction)))
	return []climb.Move{move}
}

func proposeRewrite(ctx context.Context, s *climb.State) (climb.Texts, error) {
	instructions := s.Texts.OfKind(climb.Instruction)
	if len(instructions) == 0 {
		return nil, climb.NoCandidate("there is no instruction to rewrite")
	}
	old := instructions[s.Tries("rewrite")%len(instructions)]
	wrong, err := s.Wrong(ctx)
	if err == nil {
		err = s.Explain(ctx, wrong)
	}
	if err != nil {
		return nil, err
	}
	request := rewriteBrief(s, old, wrong).render("rewrite")
	if s.Settings.RewriteRequest != nil {
		request = s.Settings.RewriteRequest(old.Body, wrong, s.Feedback)
	}
	reply, err := s.Generate(ctx, request, 2*words.Tokens(old.Body)+400, nil)
	if err != nil {
		return nil, err
	}
	text, ok := replytext.Tagged(reply.Text, "prompt")
	if text = withoutPreamble(text, old.Body); s.Settings.ReadRewrite != nil {
		text, ok = s.Settings.ReadRewrite(reply.Text)
	}
	switch {
	case reply.Finish == llm.Cut && (!ok || s.Settings.ReadRewrite != nil):
		return nil, climb.NoCandidate("the rewrite was cut off before its end")
	case !ok || strings.TrimSpace(text) == "":
		return nil, climb.NoCandidate("the reply that should be a rewrite holds no prompt")
	case len(text) > max(2*len(old.Body), len(old.Body)+1500):
		return nil, climb.NoCandidate("the rewrite is too long: %d characters, where the text has %d", len(text), len(old.Body))
	case !s.Settings.Classic && s.Settings.RewriteRequest == nil && quotes(text, old.Body, wrong):
		return nil, climb.NoCandidate("the rewrite quotes a row")
	}
	if text, ok = repair(text, old); !ok {
		return nil, climb.NoCandidate("the rewrite invents a placeholder that no input would fill")
	}
	texts := restored(s, s.Texts.With(old.Name, text), old)
	if slices.Equal(strings.Fields(texts.Get(old.Name)), strings.Fields(old.Body)) {
		return nil, climb.NoCandidate("the rewrite changes nothing")
	}
	s.Change = "a new text" + naming(texts, old.Name)
	return texts, nil
}

func rewriteBrief(s *climb.State, text climb.Text, wrong []measure.Outcome) brief {
	b := brief{Text: text.Body, Shape: text.Format, Groups: groupMistakes(wrong, text.Name), Feedback: s.Feedback}
	if used := template.Used(text.Body, text.Placeholders); len(used) > 0 {
		b.Placeholders = "{" + strings.Join(used, "}, {") + "}"
	}
	for _, step := range slices.Backward(s.Steps) {
		if tried := step.Texts.Get(text.Name); step.Move == "rewrite" && tried != text.Body && !step.Kept && step.Rows > 0 && len(b.Tried) < 3 {
			b.Tried = append(b.Tried, excerpt(tried))
		}
	}
	return b
}

// restored returns rewritten texts with what the old instruction held and they must not lose: the passages
// to keep and, where only the instruction says how to answer, the sentences that name the labels or fields.
// A caller that asks for rewrites in its own way sees to the latter itself.
func restored(s *climb.State, texts climb.Texts, old climb.Text) climb.Texts {
	for _, passage := range s.Settings.Keep {
		if !texts.Hold(passage) {
			texts = withTemplateLine(texts, old.Name, passage)
		}
	}
	if s.Settings.RewriteRequest != nil || s.Settings.ReadRewrite != nil {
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
