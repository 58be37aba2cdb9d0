package task

import (
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
)

// A Kind is a task as the command line and stored runs name it.
type Kind struct {
	Name string
	// Title says in plain words what the answer is.
	Title string
	// Shape is that of the task's prompts.
	Shape prompt.Shape
	// Metrics are those that a search climbs unless it is told otherwise: the first that the task has.
	Metrics []string
	// Scored reports that a scorer rates the answers. Other kinds ignore New's scorer and threshold.
	Scored bool
	New    func(shape dataset.Shape, s scorer.Scorer, passThreshold float64) Builtin
}

// Kinds lists every kind of task.
var Kinds = []Kind{{
	Name: dataset.Classification, Title: "One of two labels", Shape: prompt.OneLabel, Metrics: []string{"accuracy"},
	New: func(shape dataset.Shape, _ scorer.Scorer, _ float64) Builtin {
		// Rows that a stored prompt is scored on may bring more labels, which follow its two and count as wrong.
		return Classification(shape.Labels[:min(2, len(shape.Labels))], shape.Positive)
	},
}, {
	Name: dataset.Multiclass, Title: "One label", Shape: prompt.OneLabel, Metrics: []string{"accuracy"},
	New: func(shape dataset.Shape, _ scorer.Scorer, _ float64) Builtin { return Multiclass(shape.Labels) },
}, {
	Name: dataset.Graded, Title: "A grade", Shape: prompt.OneLabel, Metrics: []string{"kappa"},
	New: func(shape dataset.Shape, _ scorer.Scorer, _ float64) Builtin {
		return Graded(shape.Labels, shape.Continuous)
	},
}, {
	Name: dataset.Multilabel, Title: "Several labels", Shape: prompt.SeveralLabels, Metrics: []string{"micro_f1"},
	New: func(shape dataset.Shape, _ scorer.Scorer, _ float64) Builtin { return Multilabel(shape.Labels) },
}, {
	Name: dataset.Extraction, Title: "Fields to extract", Shape: prompt.FieldValues, Metrics: []string{"item_f1", "field_accuracy"},
	New: func(shape dataset.Shape, _ scorer.Scorer, _ float64) Builtin {
		return Extraction(shape.Fields, shape.Types)
	},
}, {
	Name: dataset.Tools, Title: "Tool calls", Shape: prompt.ToolCalls, Metrics: []string{"call_accuracy"},
	New: func(shape dataset.Shape, _ scorer.Scorer, _ float64) Builtin { return Tools(shape.Tools) },
}, {
	Name: dataset.Judged, Title: "Free text", Shape: prompt.FreeText, Metrics: []string{"score"}, Scored: true,
	New: func(_ dataset.Shape, s scorer.Scorer, passThreshold float64) Builtin { return Judged(s, passThreshold) },
}}

// KindOf returns the kind with a name, and whether there is one.
func KindOf(name string) (Kind, bool) {
	for _, kind := range Kinds {
		if kind.Name == name {
			return kind, true
		}
	}
	return Kind{}, false
}
