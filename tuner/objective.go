package tuner

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
)

// DefaultMetric returns the objective that [Tune] takes when none is named:
// micro_f1, item_f1, field_accuracy or score where the task has it, and otherwise accuracy, or
// macro_f1 if one label of rows is over three times as common as another.
func DefaultMetric(t Task, rows []dataset.Row) string {
	names := metricNames(t, rows)
	preferred := []string{"micro_f1", "item_f1", "field_accuracy", "score", "accuracy"}
	if counts := slices.Collect(maps.Values(labelCounts(rows))); len(counts) > 0 && slices.Max(counts) > 3*slices.Min(counts) {
		preferred = slices.Insert(preferred, len(preferred)-1, "macro_f1")
	}
	for _, name := range append(preferred, names...) {
		if slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

func metricNames(t Task, rows []dataset.Row) []string {
	sample := make([]Outcome, 1)
	if len(rows) > 0 {
		sample[0].Row = rows[0]
	}
	return slices.Sorted(maps.Keys(t.Evaluate(sample)))
}

// An objective is the one number that a search climbs, and the statistics of it.
type objective struct {
	task   Task
	name   string
	custom func(Metrics) float64
}

func newObjective(t Task, s Settings, rows []dataset.Row) (objective, error) {
	o := objective{t, s.Metric, s.Objective}
	switch names := metricNames(t, rows); {
	case o.custom != nil && o.name == "":
		o.name = "objective"
	case o.custom != nil:
	case o.name == "" && len(names) > 0:
		o.name = DefaultMetric(t, rows)
	case !slices.Contains(names, o.name):
		slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "_") - strings.Count(b, "_") })
		if len(names) > 8 {
			names = append(names[:8], "and so on")
		}
		return o, fmt.Errorf("%w: this task has no metric %q; it has %s", ErrSettings, o.name, strings.Join(names, ", "))
	}
	return o, nil
}

func (o objective) metrics(outcomes []Outcome) Metrics {
	metrics := o.task.Evaluate(outcomes)
	if o.custom != nil {
		metrics[o.name] = o.custom(metrics)
	}
	for name, v := range metrics {
		if math.IsNaN(v) || math.IsInf(v, 0) { // no rows to divide by; JSON could not hold it
			metrics[name] = 0
		}
	}
	return metrics
}

// score is called for every row and resample, so it leaves out the metrics of single labels where it can.
func (o objective) score(outcomes []Outcome) float64 {
	if t, ok := o.task.(interface{ totals([]Outcome) Metrics }); ok && o.custom == nil {
		if score, ok := t.totals(outcomes)[o.name]; ok {
			return score
		}
	}
	return o.metrics(outcomes)[o.name]
}

// rowScores returns the objective of each outcome alone, and whether the
// objective of all is their mean. It is for accuracy, and is not for F1.
func (o objective) rowScores(outcomes []Outcome) ([]float64, bool) {
	scores := make([]float64, len(outcomes))
	for i := range outcomes {
		scores[i] = o.score(outcomes[i : i+1])
	}
	mean, _ := stats.MeanSE(scores)
	return scores, math.Abs(mean-o.score(outcomes)) < stats.Tiny
}

func (o objective) measure(outcomes []Outcome) Measure {
	m := Measure{Rows: len(outcomes), Metrics: o.metrics(outcomes), Stages: byStage(outcomes), Outcomes: outcomes}
	m.Score = m.Metrics[o.name]
	maps.Copy(m.Metrics, confidenceMetrics(outcomes))
	var scored []Outcome
	for _, outcome := range outcomes {
		if outcome.Answer.Problem != "" {
			m.Unusable++
		}
		if !outcome.Unscored {
			scored = append(scored, outcome)
		}
	}
	m.Unscored = len(outcomes) - len(scored)
	interval := o.interval(scored, m.Score)
	m.Interval = [2]float64{min(interval[0], m.Score), max(interval[1], m.Score)}
	return m
}

// interval returns the 95% interval of the score of some outcomes.
func (o objective) interval(scored []Outcome, score float64) [2]float64 {
	if e, ok := builtinOf(o.task).(estimator); ok && o.custom == nil && e.Evaluate(scored)[o.name] == score {
		if interval, ok := e.interval(o.name, scored); ok && len(scored) > 0 {
			return interval
		}
	}
	if scores, mean := o.rowScores(scored); mean || len(scored) == 0 {
		return stats.MeanInterval(scores)
	}
	interval := stats.Central(stats.Bootstrap(len(scored), 500, func(rows []int) float64 { return o.score(pick(scored, rows)) }))
	if interval[1]-interval[0] < stats.Tiny && score >= 0 && score <= 1 { // a perfect score is still a sample
		return stats.Wilson(score, len(scored))
	}
	return interval
}

// usable returns an error if so many outcomes have no score that the rest would mislead.
func (m Measure) usable() error {
	if m.Unscored > 2 && m.Unscored*4 > m.Rows || m.Unscored == m.Rows {
		return fmt.Errorf("%d of %d rows could not be scored: check the rows' answers, or use another judge", m.Unscored, m.Rows)
	}
	return nil
}

func pick[T any](list []T, at []int) []T {
	picked := make([]T, len(at))
	for i, j := range at {
		picked[i] = list[j]
	}
	return picked
}
