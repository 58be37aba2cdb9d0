package measure

import (
	"maps"
	"math"

	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/tuner/internal/lists"
)

// An Evaluator sums outcomes up in metrics. It is pure, and always gives the same names.
type Evaluator interface {
	Evaluate([]Outcome) Metrics
}

// An Objective is the one number that a search tries to raise.
type Objective struct {
	Task Evaluator
	// Name is one of the task's metrics, or the name of what Custom makes of them.
	Name   string
	Custom func(Metrics) float64
}

// A totaller can leave out the metrics of single labels, which is faster.
type totaller interface {
	Totals([]Outcome) Metrics
}

// An estimator knows better intervals for some of its metrics than resampling gives.
type estimator interface {
	Interval(metric string, outcomes []Outcome) ([2]float64, bool)
}

func (o Objective) metrics(outcomes []Outcome) Metrics {
	metrics := o.Task.Evaluate(outcomes)
	if o.Custom != nil {
		metrics[o.Name] = o.Custom(metrics)
	}
	for name, v := range metrics {
		if math.IsNaN(v) || math.IsInf(v, 0) { // no rows to divide by; JSON could not hold it
			metrics[name] = 0
		}
	}
	return metrics
}

// Score returns the objective of some outcomes, as a [grade.Merit]. It is called for every row and resample, so it leaves
// out the metrics of single labels where it can.
func (o Objective) Score(outcomes []Outcome) float64 {
	if t, ok := o.Task.(totaller); ok && o.Custom == nil {
		if score, ok := t.Totals(outcomes)[o.Name]; ok {
			return grade.Merit(o.Name, score)
		}
	}
	return grade.Merit(o.Name, o.metrics(outcomes)[o.Name])
}

// rowScores returns the objective of each outcome alone, and whether the
// objective of all is their mean. It is for accuracy, and is not for F1.
func (o Objective) rowScores(outcomes []Outcome) ([]float64, bool) {
	scores := make([]float64, len(outcomes))
	for i := range outcomes {
		scores[i] = o.Score(outcomes[i : i+1])
	}
	mean, _ := stats.MeanSE(scores)
	return scores, math.Abs(mean-o.Score(outcomes)) < stats.Tiny
}

// Measure sums up some outcomes.
func (o Objective) Measure(outcomes []Outcome) Measure {
	m := Measure{Rows: len(outcomes), Metrics: o.metrics(outcomes), Stages: byStage(outcomes), Outcomes: outcomes}
	m.Score = m.Metrics[o.Name]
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
	interval := o.Interval(scored, m.Score)
	m.Interval = [2]float64{min(interval[0], m.Score), max(interval[1], m.Score)}
	return m
}

// Interval returns the 95% interval of the score of some outcomes.
func (o Objective) Interval(scored []Outcome, score float64) [2]float64 {
	if e, ok := o.Task.(estimator); ok && o.Custom == nil {
		if interval, ok := e.Interval(o.Name, scored); ok && len(scored) > 0 {
			return interval
		}
	}
	if scores, mean := o.rowScores(scored); mean || len(scored) == 0 {
		return stats.MeanInterval(scores)
	}
	interval := stats.Central(stats.Bootstrap(len(scored), 500, func(rows []int) float64 { return o.Score(lists.Pick(scored, rows)) }))
	if interval[1]-interval[0] < stats.Tiny && score >= 0 && score <= 1 { // a perfect score is still a sample
		return stats.Wilson(score, len(scored))
	}
	return interval
}
