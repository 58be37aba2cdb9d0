// Package scorer rates free text from 0 to 1, with feedback that a mutator can act on.
package scorer

import (
	"context"
	"errors"
)

// ErrSettings reports a scorer that cannot work as it was set up.
var ErrSettings = errors.New("cannot score")

// A Scorer rates an output. It must be safe for concurrent use. An error means
// that the scorer is broken, and ends a run.
type Scorer interface {
	Score(context.Context, Case) (Result, error)
}

// Func adapts a function to a [Scorer].
type Func func(context.Context, Case) (Result, error)

// Score calls f.
func (f Func) Score(ctx context.Context, c Case) (Result, error) { return f(ctx, c) }

// An Explainer is a Scorer whose feedback costs a call of its own. It is asked
// only about failing cases that are about to be shown to a mutator, and what it
// says, if anything, takes the place of the feedback in the case's [Result].
type Explainer interface {
	Scorer
	Explain(context.Context, Case) (feedback string, err error)
}

// A Case is one output to rate, with what led to it.
type Case struct {
	Prompt    string `json:"prompt"`
	Input     string `json:"input"`
	Output    string `json:"output"`
	Reference string `json:"reference,omitempty"`
	// Inputs holds the parts of Input, by name.
	Inputs map[string]string `json:"-"`
	// Columns holds the row's other cells, by name, where a program gave the output or a [Tuned] judge rates it. What gave it never saw them.
	Columns map[string]string `json:"columns,omitempty"`
}

// A Result is a scorer's rating of a [Case].
type Result struct {
	// Score is from 0 to 1.
	Score    float64 `json:"score"`
	Feedback string  `json:"feedback,omitempty"`
	// Unscored reports that no usable rating could be had. Such a case is
	// counted, and left out of every mean.
	Unscored bool `json:"unscored,omitempty"`
}
