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
	switch t.Task {
	case dataset.Classification:
		// Rows that a stored prompt is scored on may bring more labels, which follow its two and count as wrong.
		return tuner.Classification(t.Labels[:min(2, len(t.Labels))], t.Positive)
	case dataset.Multiclass:
		return tuner.Multiclass(t.Labels)
	case dataset.Multilabel:
		return tuner.Multilabel(t.Labels)
	case dataset.Extraction:
		return tuner.TypedExtraction(t.Fields, t.Types)
	}
	return tuner.Judged(s, t.PassThreshold)
}
