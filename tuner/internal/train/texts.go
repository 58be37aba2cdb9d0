package train

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
	"github.com/prompttune/prompttune/tuner/task"
)

// A program is a prompt as a [climb.Program]: its task runs it with some texts in place of its own.
type program struct {
	task   task.Task
	prompt prompt.Prompt
}

func (p program) Run(ctx context.Context, r *runner.Runner, texts climb.Texts, rows []dataset.Row) ([]measure.Outcome, error) {
	return p.task.Apply(ctx, r, withTexts(p.prompt, texts), rows)
}

const instruction = "instruction"

func definitionOf(name string) string { return "definition of " + name }

// textsOf returns a prompt's words: its instruction, its other messages, each label's or field's definition, and each tool's and parameter's description.
func textsOf(p prompt.Prompt) climb.Texts {
	texts := climb.Texts{{Name: instruction, Body: p.Text, Placeholders: p.InputNames(), Format: formatOf(p)}}
	if !p.Enforce { // only the instruction says how to answer
		texts[0].Mentions = slices.Concat(p.LabelNames(), p.FieldNames())
	}
	for i, turn := range p.Turns {
		texts = append(texts, climb.Text{Name: fmt.Sprint("message ", i+1), Body: turn.Content, Kind: climb.FixedText})
	}
	define := func(name, body string, kind climb.TextKind) {
		texts = append(texts, climb.Text{Name: definitionOf(name), Body: body, Kind: kind, Defines: name, Unsent: !p.Enforce && !p.HasOwnFormat()})
	}
	for _, label := range p.Labels {
		if p.Multilabel {
			define(label.Name, label.Description, climb.TagDefinition)
		} else {
			define(label.Name, label.Description, climb.LabelDefinition)
		}
	}
	for _, field := range p.Fields {
		define(field.Name, field.Description, climb.FieldDefinition)
	}
	for _, d := range toolspec.Descriptions(p.Tools) {
		text := climb.Text{Name: d.Name(), Body: d.Text, Kind: climb.ToolDescription, Defines: d.Subject(), Format: d.Traits}
		if d.Parameter != "" {
			text.Kind = climb.ParameterDescription
		}
		texts = append(texts, text)
	}
	return texts
}

// withTexts returns p with the words of some version of its [textsOf].
func withTexts(p prompt.Prompt, texts climb.Texts) prompt.Prompt {
	bodies := make(map[string]string, len(texts))
	for _, text := range texts {
		bodies[text.Name] = text.Body
	}
	p.Text, p.Labels, p.Fields = bodies[instruction], slices.Clone(p.Labels), slices.Clone(p.Fields)
	for i, label := range p.Labels {
		p.Labels[i].Description = bodies[definitionOf(label.Name)]
	}
	for i, field := range p.Fields {
		p.Fields[i].Description = bodies[definitionOf(field.Name)]
	}
	p.Tools = toolspec.Described(p.Tools, func(d toolspec.Description) string { return bodies[d.Name()] })
	return p
}

// formatOf tells a mutator how p's answers are written, and whether its text has to say so.
func formatOf(p prompt.Prompt) (format string) {
	switch p.Shape() {
	case prompt.OneLabel:
		if format = "The answer is one of these labels: "; p.Graded {
			format = "The answer is one of these grades, from the lowest to the highest: "
		}
		format += strings.Join(p.LabelNames(), ", ") + "."
	case prompt.SeveralLabels:
		format = "The answer is a JSON list of any of these labels: " + strings.Join(p.LabelNames(), ", ") + "."
	case prompt.FieldValues:
		format = "The answer is a JSON object with the keys " + strings.Join(p.FieldNames(), ", ") + "."
	case prompt.ToolCalls:
		return "The model answers by calling tools, which are described to it separately: " + strings.Join(toolspec.Names(p.Tools), ", ") + "."
	default:
		return ""
	}
	if p.Enforce {
		return format + " The model is told so separately: say nothing of the answer's format."
	}
	return format + " The prompt must go on saying how to write it."
}
