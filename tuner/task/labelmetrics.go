package task

import (
	"math"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// Confusion counts outcomes by the label wanted (the row) and the label given
// (the column). A last column counts replies that gave none of the labels.
func Confusion(labels []string, outcomes []measure.Outcome) [][]int {
	matrix := make([][]int, len(labels))
	for i := range matrix {
		matrix[i] = make([]int, len(labels)+1)
	}
	for _, o := range outcomes {
		want, got := prompts.LabelIndex(labels, o.Row.Want[dataset.Answer]), prompts.LabelIndex(labels, o.Answer.Label)
		if got < 0 {
			got = len(labels)
		}
		if want >= 0 && !o.Unscored {
			matrix[want][got]++
		}
	}
	return matrix
}

// tallies counts outcomes for each of the task's labels, and then for any others that are wanted.
func (t labelTask) tallies(outcomes []measure.Outcome) []tally {
	labels, counts := slices.Clip(t.labels), make([]tally, len(t.labels))
	for _, o := range outcomes {
		if o.Unscored {
			continue
		}
		want := prompts.LabelIndex(labels, o.Row.Want[dataset.Answer])
		if want < 0 {
			want, labels, counts = len(labels), append(labels, o.Row.Want[dataset.Answer]), append(counts, tally{})
		}
		counts[want].wanted++
		counts[want].right += o.Score
		if i := prompts.LabelIndex(t.labels, o.Answer.Label); i >= 0 {
			counts[i].given++
		}
	}
	return counts
}

// prefix returns what the names of the i-th label's metrics start with, and whether it has any.
func (t labelTask) prefix(i int) (string, bool) {
	if t.positive == "" {
		return "per_class_" + t.labels[i] + "_", true
	}
	return "", t.labels[i] == t.positive
}

func (t labelTask) Evaluate(outcomes []measure.Outcome) measure.Metrics {
	counts := t.tallies(outcomes)
	metrics := labelTotals(counts)
	for i, c := range counts[:len(t.labels)] {
		if prefix, ok := t.prefix(i); ok {
			c.addTo(metrics, prefix)
		}
	}
	return metrics
}

// Totals returns the metrics that are over all labels.
func (t labelTask) Totals(outcomes []measure.Outcome) measure.Metrics {
	return labelTotals(t.tallies(outcomes))
}

func labelTotals(counts []tally) measure.Metrics {
	var right, rows float64
	for _, c := range counts {
		right, rows = right+c.right, rows+c.wanted
	}
	return measure.Metrics{"accuracy": stats.Ratio(right, rows), "macro_f1": macroF1(counts)}
}

// occurring returns the tallies of the labels that are wanted or given at all.
func occurring(counts []tally) []tally {
	return slices.DeleteFunc(slices.Clone(counts), func(c tally) bool { return c.wanted+c.given == 0 })
}

func macroF1(counts []tally) (sum float64) {
	counts = occurring(counts)
	for _, c := range counts {
		sum += c.f1()
	}
	return stats.Ratio(sum, float64(len(counts)))
}

// Interval gives a label's metric the interval of its own few rows, which resampling all rows would make too narrow.
func (t labelTask) Interval(metric string, outcomes []measure.Outcome) ([2]float64, bool) {
	return t.intervalOf(metric, t.tallies(outcomes))
}

func (t labelTask) intervalOf(metric string, counts []tally) ([2]float64, bool) {
	if metric == "macro_f1" {
		return macroInterval(counts), true
	}
	for i, c := range counts[:len(t.labels)] {
		switch prefix, ok := t.prefix(i); {
		case !ok:
		case metric == prefix+"precision":
			return stats.Share(c.right, c.given), true
		case metric == prefix+"recall":
			return stats.Share(c.right, c.wanted), true
		case metric == prefix+"f1":
			return c.f1Interval(), true
		}
	}
	return [2]float64{}, false
}

// macroInterval joins the labels' intervals by their variances (Zou and Donner's
// MOVER). Each mistake counts against two labels, which can double the variance.
func macroInterval(counts []tally) (interval [2]float64) {
	counts = occurring(counts)
	for side, sign := range []float64{-1, 1} {
		var sum, squares float64
		for _, c := range counts {
			gap := math.Abs(c.f1Interval()[side] - c.f1())
			sum, squares = sum+gap, squares+gap*gap
		}
		interval[side] = macroF1(counts) + sign*stats.Ratio(min(sum, math.Sqrt(2*squares)), float64(len(counts)))
	}
	return interval
}
