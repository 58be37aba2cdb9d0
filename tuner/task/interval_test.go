package task

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/tuner/measure"
)

// Each case draws outcomes whose true metrics are taken from a very large sample of them.
func TestIntervalsCoverTheTruth(t *testing.T) {
	label := func(labels []string, first, right float64) func(*rand.Rand) measure.Outcome {
		return func(r *rand.Rand) measure.Outcome {
			want := 0
			if r.Float64() > first {
				want = 1 + r.IntN(len(labels)-1)
			}
			got := want
			if r.Float64() >= right {
				got = (want + 1 + r.IntN(len(labels)-1)) % len(labels)
			}
			return labelled([]dataset.Row{{Want: map[string]string{dataset.Answer: labels[want]}}}, func(int) string { return labels[got] })[0]
		}
	}
	rated := func(right float64) func(*rand.Rand) measure.Outcome { // mostly near the top, with rare failures
		return func(r *rand.Rand) measure.Outcome {
			if r.Float64() < right {
				return measure.Outcome{Score: 0.9 + r.Float64()/10}
			}
			return measure.Outcome{Score: r.Float64() / 4}
		}
	}
	fields := Extraction([]string{"a", "b", "c"}, nil).(fieldTask)
	extracted := func(right float64) func(*rand.Rand) measure.Outcome {
		return func(r *rand.Rand) measure.Outcome {
			o := measure.Outcome{Row: dataset.Row{Want: map[string]string{}}}
			for _, field := range fields.fields {
				if r.Float64() >= right {
					o.Row.Want[field] = "missed"
				}
			}
			fields.grade(&o)
			return o
		}
	}
	two, five := []string{"y", "n"}, []string{"a", "b", "c", "d", "e"}
	for _, right := range []float64{0, 0.6, 0.93, 1} {
		for _, c := range []struct {
			task    Task
			draw    func(*rand.Rand) measure.Outcome
			metrics string
		}{
			{Classification(two, "y"), label(two, 0.08, right), "accuracy precision recall f1 macro_f1"},
			{Multiclass(five), label(five, 0.1, right), "macro_f1 per_class_a_precision per_class_a_recall per_class_a_f1"},
			{fields, extracted(right), "accuracy field_accuracy field_a_accuracy"},
			{judgedTask{pass: 0.7}, rated(right), "score pass_rate"},
		} {
			const rows, draws = 40, 150
			random, all := rand.New(rand.NewPCG(1, 2)), make([]measure.Outcome, rows*draws)
			for i := range all {
				all[i] = c.draw(random)
			}
			for _, metric := range strings.Fields(c.metrics) {
				o, covered := measure.Objective{Task: c.task, Name: metric}, 0.0
				truth := o.Score(all)
				for sample := range slices.Chunk(all, rows) {
					if interval := o.Interval(sample, o.Score(sample)); interval[0]-1e-9 <= truth && truth <= interval[1]+1e-9 {
						covered++
					}
				}
				if covered/draws < 0.9 {
					t.Errorf("%T, %s at %.2f: covered in %.2f of samples", c.task, metric, truth, covered/draws)
				}
			}
		}
	}
}

func TestRecallOnFiveRowsIsUncertain(t *testing.T) {
	rows := slices.Repeat([]dataset.Row{{Want: map[string]string{dataset.Answer: "n"}}}, 95)
	rows = append(rows, slices.Repeat([]dataset.Row{{Want: map[string]string{dataset.Answer: "y"}}}, 5)...)
	m := measure.Objective{Task: Classification([]string{"y", "n"}, "y"), Name: "recall"}.Measure(labelled(rows, func(i int) string { return rows[i].Want[dataset.Answer] }))
	if m.Score != 1 || math.Abs(m.Interval[0]-0.566) > 0.001 {
		t.Errorf("recall %v, from %v", m.Score, m.Interval)
	}
}
