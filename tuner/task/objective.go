package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// DefaultMetric returns the objective that a search takes when none is named:
// micro_f1, item_f1, field_accuracy or score where the task has it, and otherwise accuracy, or
// macro_f1 if one label of rows is over three times as common as another.
func DefaultMetric(t measure.Evaluator, rows []dataset.Row) string {
	names := metricNames(t, rows)
	var preferred []string
	for _, kind := range slices.Backward(Kinds) { // most kinds have an accuracy, so that comes last
		preferred = append(preferred, kind.Metrics...)
	}
	if counts := slices.Collect(maps.Values(prompts.LabelCounts(rows))); len(counts) > 0 && slices.Max(counts) > 3*slices.Min(counts) {
		preferred = slices.Insert(preferred, slices.Index(preferred, "accuracy"), "macro_f1")
	}
	for _, name := range append(preferred, names...) {
		if slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

func metricNames(t measure.Evaluator, rows []dataset.Row) []string {
	sample := make([]measure.Outcome, 1)
	if len(rows) > 0 {
		sample[0].Row = rows[0]
	}
	return slices.Sorted(maps.Keys(t.Evaluate(sample)))
}

// NewObjective returns the objective that the settings ask for.
func NewObjective(t measure.Evaluator, s climb.Settings, rows []dataset.Row) (measure.Objective, error) {
	o := measure.Objective{Task: t, Name: s.Metric, Custom: s.Objective}
	switch names := metricNames(t, rows); {
	case o.Custom != nil && o.Name == "":
		o.Name = "objective"
	case o.Custom != nil:
	case o.Name == "" && len(names) > 0:
		o.Name = DefaultMetric(t, rows)
	case !slices.Contains(names, o.Name):
		slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "_") - strings.Count(b, "_") })
		if len(names) > 8 {
			names = append(names[:8], "and so on")
		}
		return o, fmt.Errorf("%w: this task has no metric %q; it has %s", climb.ErrSettings, o.Name, strings.Join(names, ", "))
	}
	return o, nil
}
