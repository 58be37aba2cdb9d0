package move

import (
	"context"

	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/tuner/climb"
)

// editMove returns a move that screens the edits that propose makes, and races the best of them.
// A small model writes poor prompts but fair sentences, so it is asked for a sentence or two, and code puts them in place.
func editMove(name string, turns int, propose func(context.Context, *climb.State) ([]climb.Edit, error)) climb.Move {
	return climb.Move{Name: name, Turns: turns, CapReplies: true, Screened: true, Edit: func(ctx context.Context, s *climb.State) (climb.Texts, error) {
		edits, err := propose(ctx, s)
		if err != nil {
			return nil, err
		}
		return s.Screen(ctx, edits)
	}}
}

// withRule adds a line to a text: at the end, or in a template at the start, so that the input stays last.
func withRule(texts climb.Texts, name, rule string) climb.Texts {
	return withTemplateLine(texts, name, template.Escape(rule, texts.Named(name).Placeholders))
}

// withTemplateLine is withRule for a line whose placeholders count.
func withTemplateLine(texts climb.Texts, name, line string) climb.Texts {
	switch text := texts.Named(name); {
	case text.Body == "":
		return texts.With(name, line)
	case len(template.Used(text.Body, text.Placeholders)) > 0:
		return texts.With(name, line+"\n"+text.Body)
	default:
		return texts.With(name, text.Body+"\n"+line)
	}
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
