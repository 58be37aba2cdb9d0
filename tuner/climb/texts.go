package climb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// A Program is anything that answers rows by means of some texts: a prompt, a function that fills
// several prompts, or a command. It is all that the search needs in order to improve those texts.
type Program interface {
	// Run answers rows with some version of the texts, and returns an outcome for each row, in order:
	// the row, its Answer and its Score from 0 to 1. For a wrong row it also names the kind of Mistake,
	// and may give Feedback and a Trace, which the mutator is shown. A bad answer is a low score;
	// an error ends the search. Requests that go through r count against the budget.
	Run(ctx context.Context, r *runner.Runner, texts Texts, rows []dataset.Row) ([]measure.Outcome, error)
}

// A Text is one piece of wording that the search may improve. A Name and a Body are enough.
type Text struct {
	Name string
	Body string
	Kind TextKind
	// Placeholders names the {placeholders} that the text may hold. No edit loses one.
	Placeholders []string
	// Format tells the mutator what form the answers to an instruction must take.
	Format string
	// Mentions holds words that a rewrite must go on using, such as the labels. The sentences with any that it loses are put back.
	Mentions []string
	// Defines is the label or field that a definition is of.
	Defines string
	// Unsent marks a definition that the model is not shown. The instruction then holds the definition in its place.
	Unsent bool
}

// A TextKind says what a text is for, and so which moves edit it.
type TextKind int

// The kinds of text.
const (
	Instruction TextKind = iota
	// LabelDefinition defines a label, where a row has exactly one.
	LabelDefinition
	// TagDefinition defines a label, where a row can have several.
	TagDefinition
	FieldDefinition
	// FixedText is never edited.
	FixedText
	// ToolDescription describes a tool, and ParameterDescription one of its parameters. They define "search" and "search.city".
	ToolDescription
	ParameterDescription
)

// Texts are all the words of a prompt or a program. Treat them as read-only: copies share them.
type Texts []Text

// Get returns the body of the text with a name, or "".
func (t Texts) Get(name string) string { return t.Named(name).Body }

// Named returns the text with a name, or the zero Text.
func (t Texts) Named(name string) Text {
	if at := slices.IndexFunc(t, func(text Text) bool { return text.Name == name }); at >= 0 {
		return t[at]
	}
	return Text{}
}

// With returns a copy in which the text with a name has another body.
func (t Texts) With(name, body string) Texts {
	return lists.Map(t, func(text Text) Text {
		if text.Name == name {
			text.Body = body
		}
		return text
	})
}

// OfKind returns the texts of some kinds.
func (t Texts) OfKind(kinds ...TextKind) Texts {
	return slices.DeleteFunc(slices.Clone(t), func(text Text) bool { return !slices.Contains(kinds, text.Kind) })
}

// Definitions returns the texts that define a label or a field.
func (t Texts) Definitions() Texts { return t.OfKind(LabelDefinition, TagDefinition, FieldDefinition) }

// Defined returns the labels and fields that the texts define.
func (t Texts) Defined() []string {
	return lists.Map(t.Definitions(), func(text Text) string { return text.Defines })
}

// Hold reports whether any of the texts has a passage.
func (t Texts) Hold(passage string) bool {
	return slices.ContainsFunc(t, func(text Text) bool { return words.Contains(text.Body, passage) })
}

// AnswerKind returns what sort of answer a row has: its label, the tools that it calls, or which of the fields it has a value for.
func (t Texts) AnswerKind(row dataset.Row) string {
	var kind strings.Builder
	for _, text := range t {
		switch text.Kind {
		case LabelDefinition, TagDefinition:
			return row.Want[dataset.Answer]
		case ToolDescription:
			return toolspec.Called(toolspec.Calls(row.Want[dataset.Answer]))
		case FieldDefinition:
			fmt.Fprint(&kind, row.Want[text.Defines] != "")
		}
	}
	return kind.String()
}

// Cover picks n rows, one with each sort of answer in turn.
func (t Texts) Cover(rows []dataset.Row, n int) []dataset.Row {
	turn, taken := make([]int, len(rows)), map[string]int{}
	order := make([]int, len(rows))
	for i, row := range rows {
		key := t.AnswerKind(row)
		order[i], turn[i] = i, taken[key]
		taken[key]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(turn[a], turn[b]) })
	return lists.Pick(rows, order[:min(n, len(order))])
}
