package runner

import (
	"context"

	"github.com/prompttune/prompttune/llm"
)

// Reading returns a Runner on the same budget whose prompts ask no model: each row's reply is the text at its place in
// outputs. With it, a task scores what a program has printed as it would a model's reply.
func (r *Runner) Reading(outputs []string) *Runner {
	reading := *r
	reading.outputs = outputs
	return &reading
}

// modelFor returns what a prompt runs on for the row at some place.
func (r *Runner) modelFor(i int, model *rowModel) llm.Model {
	if r.outputs == nil {
		return model
	}
	return llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{Text: r.outputs[i]}, nil })
}
