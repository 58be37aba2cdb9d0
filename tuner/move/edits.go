package move

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// shownFailures is how many of the edits that did not help a mutator is told of.
const shownFailures = 4

// goodEnough is the score above which the costly moves are spared.
const goodEnough = 0.8

// persistence returns how often a move that writes freely may fail: more often where nothing but words can gain, or a mutator was brought in for them.
func persistence(s *climb.State) int {
	if !prompts.Calibrated(s.Best) && (s.Settings.Plain || s.Training == nil || s.Settings.WordsFirst) {
		return 3
	}
	return 1
}

// editMove returns a move that screens the edits that propose makes, and races the best of them. If they are
// edits of one text, it is named, and the move then has turns of its own for it.
func editMove(name, text string, turns int, propose func(context.Context, *climb.State) ([]climb.Edit, error)) climb.Move {
	return climb.Move{Name: name, Of: text, Turns: turns, CapReplies: true, Screened: true, Edit: func(ctx context.Context, s *climb.State) (climb.Texts, error) {
		edits, err := propose(ctx, s)
		edited := s.Texts.Named(cmp.Or(text, mainInstruction(s.Texts).Name))
		for i := 0; err == nil && i < len(edits); i++ {
			edits[i], err = keptShort(ctx, s, edited, edits[i])
		}
		if err != nil {
			return nil, err
		}
		return s.Screen(ctx, edits)
	}}
}

// mistakes is [climb.State.Mistakes] for a move that has nothing to do without any.
func mistakes(ctx context.Context, s *climb.State) (wrong, right []measure.Outcome, err error) {
	if wrong, right, err = s.Mistakes(ctx); err == nil && len(wrong) == 0 {
		err = climb.NoCandidate("none of the rows that it may learn from is wrong")
	}
	return wrong, right, err
}

// withRule adds a line to a text: at the end, or in a template before the part with the input, so that the input stays last.
func withRule(texts climb.Texts, name, rule string) climb.Texts {
	return withTemplateLine(texts, name, template.Escape(rule, texts.Named(name).Placeholders))
}

// withTemplateLine is withRule for a line whose placeholders count.
func withTemplateLine(texts climb.Texts, name, line string) climb.Texts {
	switch text := texts.Named(name); {
	case text.Body == "":
		return texts.With(name, line)
	case len(template.Used(text.Body, text.Placeholders)) > 0:
		return texts.With(name, beforeInput(text, line))
	default:
		return texts.With(name, text.Body+"\n"+line)
	}
}

// beforeInput puts a line into a template, at the end of what comes before the first line with a placeholder
// and the lines that lead up to that one, such as "Ticket:" or an opening tag.
func beforeInput(text climb.Text, line string) string {
	lines := strings.Split(text.Body, "\n")
	at := slices.IndexFunc(lines, func(l string) bool { return len(template.Used(l, text.Placeholders)) > 0 })
	for at > 0 && leadsUp.MatchString(lines[at-1]) {
		at--
	}
	return strings.Join(slices.Insert(lines, max(at, 0), line), "\n")
}

// leadsUp matches a line that is empty, a heading, a tag or a fence, or ends in a colon.
var leadsUp = regexp.MustCompile(`^[^\pL\pN]*$|^\s*(#|<[^/][^>]*>\s*$|\x60{3}|\{[{%])|[:：]\W*$`)

// cutSentence returns a text with another sentence in place of one, or with none.
func cutSentence(text, old, sentence string) string {
	before, after, found := strings.Cut(text, old)
	switch {
	case !found:
		return text
	case sentence == "" && strings.HasSuffix(before, "\n"):
		after = strings.TrimPrefix(strings.TrimLeft(after, " "), "\n")
	case sentence == "":
		before = strings.TrimRight(before, " ")
	}
	return strings.TrimSpace(before + sentence + after)
}

// mainInstruction returns the first instruction, which is taken to state the task, or the zero Text.
func mainInstruction(texts climb.Texts) climb.Text {
	if instructions := texts.OfKind(climb.Instruction); len(instructions) > 0 {
		return instructions[0]
	}
	return climb.Text{}
}

// naming says which text a change is in, where there is more than one instruction.
func naming(texts climb.Texts, name string) string {
	if len(texts.OfKind(climb.Instruction)) > 1 {
		return " in " + name
	}
	return ""
}

// feedbackMove adds a person's latest words to each instruction as they are. A small
// mutator often cannot work them into a rewrite.
func feedbackMove(s *climb.State) []climb.Move {
	if s.Settings.Classic || s.Tries("feedback") >= len(s.Feedback) {
		return nil
	}
	return []climb.Move{{Name: "feedback", Edit: func(_ context.Context, s *climb.State) (climb.Texts, error) {
		texts := s.Texts
		for _, text := range texts.OfKind(climb.Instruction) {
			texts = withRule(texts, text.Name, s.Feedback[len(s.Feedback)-1])
		}
		s.Change = "your feedback added to the text"
		return texts, nil
	}}}
}
