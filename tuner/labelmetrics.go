package tuner

import (
	"math"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
)

// Confusion counts outcomes by the label wanted (the row) and the label given
// (the column). A last column counts replies that gave none of the labels.
func Confusion(labels []string, outcomes []Outcome) [][]int {
	matrix := make([][]int, len(labels))
	for i := range matrix {
		matrix[i] = make([]int, len(labels)+1)
	}
	for _, o := range outcomes {
		want, got := labelIndex(labels, o.Row.Want[dataset.Answer]), labelIndex(labels, o.Answer.Label)
		if got < 0 {
			got = len(labels)
		}
		if want >= 0 && !o.Unscored {
			matrix[want][got]++
		}
	}
	return matrix
}

// A tally counts the rows that are wanted as one label, given it, and both.
type tally struct{ right, wanted, given float64 }

func (c tally) f1() float64 { return share(2*c.right, c.wanted+c.given) }

func (c tally) addTo(metrics Metrics, prefix string) {
	metrics[prefix+"precision"], metrics[prefix+"recall"], metrics[prefix+"f1"] = share(c.right, c.given), share(c.right, c.wanted), c.f1()
}

// f1Interval is that of the Jaccard index, a plain share of which F1 is a rising function.
func (c tally) f1Interval() [2]float64 {
	j := stats.Share(c.right, c.wanted+c.given-c.right)
	return [2]float64{2 * j[0] / (1 + j[0]), 2 * j[1] / (1 + j[1])}
}

// tallies counts outcomes for each of the task's labels, and then for any others that are wanted.
func (t labelTask) tallies(outcomes []Outcome) []tally {
	labels, counts := slices.Clip(t.labels), make([]tally, len(t.labels))
	for _, o := range outcomes {
		if o.Unscored {
			continue
		}
		want := labelIndex(labels, o.Row.Want[dataset.Answer])
		if want < 0 {
			want, labels, counts = len(labels), append(labels, o.Row.Want[dataset.Answer]), append(counts, tally{})
		}
		counts[want].wanted++
		counts[want].right += o.Score
		if i := labelIndex(t.labels, o.Answer.Label); i >= 0 {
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

func (t labelTask) Evaluate(outcomes []Outcome) Metrics {
	metrics := t.totals(outcomes)
	for i, c := range t.tallies(outcomes)[:len(t.labels)] {
		if prefix, ok := t.prefix(i); ok {
			c.addTo(metrics, prefix)
		}
	}
	return metrics
}

// totals returns the metrics that are over all labels.
func (t labelTask) totals(outcomes []Outcome) Metrics {
	counts := t.tallies(outcomes)
	var right, rows float64
	for _, c := range counts {
		right, rows = right+c.right, rows+c.wanted
	}
	return Metrics{"accuracy": share(right, rows), "macro_f1": macroF1(counts)}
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
	return share(sum, float64(len(counts)))
}

// interval gives a label's metric the interval of its own few rows, which resampling all rows would make too narrow.
func (t labelTask) interval(metric string, outcomes []Outcome) ([2]float64, bool) {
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
		interval[side] = macroF1(counts) + sign*share(min(sum, math.Sqrt(2*squares)), float64(len(counts)))
	}
	return interval
}
