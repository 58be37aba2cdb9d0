package tuning

import (
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/prompt"
)

// Searched returns the rows that a search learns or validates on.
func Searched(split dataset.Split) []dataset.Row { return slices.Concat(split.Learn, split.Validation) }

// ExampleRows returns the rows that a prompt holds as examples. They have been
// learned from, even where no run log says so.
func ExampleRows(p prompt.Prompt) []dataset.Row {
	examples := p.Examples
	if p.Retrieval != nil {
		examples = slices.Concat(examples, p.Retrieval.Pool)
	}
	rows := make([]dataset.Row, len(examples))
	for i, example := range examples {
		if rows[i] = (dataset.Row{Input: example.Input, Want: example.Fields}); example.Answer != "" {
			rows[i].Want = map[string]string{dataset.Answer: example.Answer}
		}
	}
	return rows
}

// WithInputs gives a prompt that names no inputs those of its data.
func WithInputs(p prompt.Prompt, inputs []string) prompt.Prompt {
	if len(p.Inputs) == 0 && !slices.Equal(inputs, p.InputNames()) {
		p.Inputs = inputs
	}
	return p
}
