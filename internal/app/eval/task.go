package eval

import (
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
)

// A Task says how the answers to some rows are scored.
type Task struct {
	dataset.Shape
	PassThreshold float64 `json:"pass_threshold,omitempty"`
}

// Tuner returns the tuner that t describes. Only a judged task needs a scorer.
func (t Task) Tuner(s scorer.Scorer) tuner.Task {
	kind, ok := tuner.KindOf(t.Task)
	if !ok { // rows of no known kind can still be rated as free text
		kind, _ = tuner.KindOf(dataset.Judged)
	}
	return kind.New(t.Shape, s, t.PassThreshold)
}
