package task

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/move"
	"github.com/prompttune/prompttune/tuner/runner"
)

// Graded returns the task of giving one of some grades, which are listed from the lowest. If they are numbers,
// continuous allows any number between them. Its metrics are kappa (with quadratic weights), spearman,
// mean_error (of which less is better) and accuracy. A reply with no grade counts as the farthest one.
func Graded(grades []string, continuous bool) Builtin {
	return gradedTask{scale: grade.NewScale(grades), continuous: continuous}
}

type gradedTask struct {
	unjudged
	scale      grade.Scale
	continuous bool
}

func (t gradedTask) Apply(ctx context.Context, r *runner.Runner, p prompt.Prompt, rows []dataset.Row) ([]measure.Outcome, error) {
	if !p.Graded {
		p = t.Shape(p, nil)
	}
	return scoreRows(ctx, r, p, rows, t.score)
}

// score is 1 for the very grade, and 0 for the other end of the scale.
func (t gradedTask) score(o *measure.Outcome) {
	if o.Answer.Problem != "" {
		o.Mistake, o.Feedback = mistakeUnusable, o.Answer.Problem
		return
	}
	want, given := t.valuesOf(*o)
	o.Score = max(0, 1-math.Abs(want-given)/(t.scale.High()-t.scale.Low()))
	if !t.agree(want, given) {
		o.Mistake = fmt.Sprintf("%s taken for %s", t.scale.Names[t.scale.Nearest(want)], t.scale.Names[t.scale.Nearest(given)])
		o.Feedback = "The grade is too " + map[bool]string{true: "high.", false: "low."}[given > want]
	}
}

// agree reports whether a grade counts as right. Where any number is a grade, it may be off by half a step.
func (t gradedTask) agree(want, given float64) bool {
	if t.continuous {
		return math.Abs(want-given) <= (t.scale.Values[1]-t.scale.Values[0])/2
	}
	return t.scale.Nearest(want) == t.scale.Nearest(given)
}

func (t gradedTask) valuesOf(o measure.Outcome) (want, given float64) {
	want, _ = t.scale.Value(o.Row.Want[dataset.Answer])
	given, ok := t.scale.Value(o.Answer.Label)
	switch {
	case ok:
		return want, given
	case t.scale.Share(want) < 0.5:
		return want, t.scale.High()
	}
	return want, t.scale.Low()
}

func (t gradedTask) values(outcomes []measure.Outcome) (want, given []float64) {
	known := map[[2]string][2]float64{} // this runs for every resample, and few pairs differ
	for _, o := range outcomes {
		if o.Unscored {
			continue
		}
		key := [2]string{o.Row.Want[dataset.Answer], o.Answer.Label}
		pair, ok := known[key]
		if !ok {
			pair[0], pair[1] = t.valuesOf(o)
			known[key] = pair
		}
		want, given = append(want, pair[0]), append(given, pair[1])
	}
	return want, given
}

func (t gradedTask) Evaluate(outcomes []measure.Outcome) measure.Metrics {
	want, given := t.values(outcomes)
	var off, right float64
	for i := range want {
		if off += math.Abs(want[i] - given[i]); t.agree(want[i], given[i]) {
			right++
		}
	}
	rows := float64(len(want))
	return measure.Metrics{"kappa": stats.Kappa(want, given), "spearman": stats.Spearman(want, given), grade.MeanError: stats.Ratio(off, rows), "accuracy": stats.Ratio(right, rows)}
}

// Interval resamples the rows, since these metrics are no shares from 0 to 1.
func (t gradedTask) Interval(metric string, outcomes []measure.Outcome) ([2]float64, bool) {
	if metric == "accuracy" || len(outcomes) == 0 {
		return [2]float64{}, false
	}
	interval := stats.Central(stats.Bootstrap(len(outcomes), 500, func(rows []int) float64 { return t.Evaluate(lists.Pick(outcomes, rows))[metric] }))
	return interval, interval[1] > interval[0] || metric == grade.MeanError // a perfect score is still a sample
}

func (gradedTask) Keys() []string { return []string{dataset.Answer} }

func (t gradedTask) Check(rows []dataset.Row) error {
	if !t.scale.Ascends() {
		return errors.New("at least two grades are needed, listed from the lowest to the highest")
	}
	for _, row := range rows {
		if _, ok := t.scale.Value(row.Want[dataset.Answer]); !ok {
			return fmt.Errorf("the row on line %d has the grade %q, which is not on the task's scale: correct the row, or add the grade", row.Line, row.Want[dataset.Answer])
		}
	}
	return nil
}

func (t gradedTask) Shape(p prompt.Prompt, _ []dataset.Row) prompt.Prompt {
	if p.Graded && p.Continuous == t.continuous && slices.Equal(p.LabelNames(), t.scale.Names) {
		return p
	}
	p = prompts.ModelAlone(withLabels(p, t.scale.Names, false)).Uncalibrated()
	slices.SortFunc(p.Labels, func(a, b prompt.Label) int {
		return slices.Index(t.scale.Names, a.Name) - slices.Index(t.scale.Names, b.Name)
	})
	p.Graded, p.Continuous = true, t.continuous
	return p
}

func (t gradedTask) Instruction(p prompt.Prompt, _ []dataset.Row, classic bool) string {
	text := "Grade the text."
	if len(p.InputNames()) > 1 {
		text = "Read the texts, and give them one grade."
	}
	if classic {
		text += " Answer with one of these grades alone, from the lowest to the highest: " + strings.Join(t.scale.Names, ", ")
	}
	return text
}

func (t gradedTask) NoModel(_ context.Context, _ *climb.Search, known, rows []dataset.Row) (map[string][]measure.Outcome, error) {
	if len(known) == 0 {
		known = rows
	}
	values := lists.Map(known, func(row dataset.Row) float64 { v, _ := t.scale.Value(row.Want[dataset.Answer]); return v })
	slices.Sort(values)
	middle := t.scale.Names[t.scale.Nearest(values[len(values)/2])]
	return map[string][]measure.Outcome{"always the middle grade": lists.Map(rows, func(row dataset.Row) measure.Outcome {
		o := measure.Outcome{Row: row, Answer: prompt.Answer{Label: middle}}
		t.score(&o)
		return o
	})}, nil
}

func (gradedTask) Mutate(s *climb.State) []climb.Move { return move.ForGrades(s) }
