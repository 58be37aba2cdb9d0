package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/prompt"
)

// A Measure is a prompt's score on some rows.
type Measure struct {
	Score float64 `json:"score"`
	Rows  int     `json:"rows"`
	// Interval is the 95% interval of Score.
	Interval [2]float64 `json:"interval"`
	Metrics  Metrics    `json:"metrics"`
	// Unusable counts replies that held no answer, and Unscored those that could not be rated.
	Unusable int `json:"unusable"`
	Unscored int `json:"unscored"`
	// Stages says how each stage did on the rows that it answered, unless the model answered all.
	Stages   []StageMeasure `json:"stages,omitempty"`
	Outcomes []Outcome      `json:"-"`
}

// A StageMeasure is a part of a [Measure]: the rows that one stage answered.
type StageMeasure struct {
	Name string `json:"name"`
	Rows int    `json:"rows"`
	// Score is the mean of those rows' scores, which for labels is their accuracy.
	Score float64 `json:"score"`
	// Seconds is the models' mean time for one of those rows, earlier stages included.
	Seconds float64 `json:"seconds"`
}

// Usable returns an error if so many outcomes have no score that the rest would mislead.
func (m Measure) Usable() error {
	if m.Unscored > 2 && m.Unscored*4 > m.Rows || m.Unscored == m.Rows {
		why := ""
		if at := slices.IndexFunc(m.Outcomes, func(o Outcome) bool { return o.Unscored && o.Feedback != "" }); at >= 0 {
			why = fmt.Sprintf(" (line %d: %.200s)", m.Outcomes[at].Row.Line, m.Outcomes[at].Feedback)
		}
		return fmt.Errorf("%d of %d rows could not be scored: check that they have answers, or use another judge%s", m.Unscored, m.Rows, why)
	}
	return nil
}

// confidenceMetrics returns, if any answer has a confidence: calibration_error, the
// expected one over ten bins of equal width; coverage, the share of rows that have an
// answer not marked unsure; and covered_error, the share of those that are wrong.
func confidenceMetrics(outcomes []Outcome) Metrics {
	var excess [10]float64
	var rows, confident, covered, wrong, total float64
	for _, o := range outcomes {
		if o.Unscored {
			continue
		}
		right := math.Floor(o.Score) // of several fields, all
		if rows++; o.Answer.Confidence != nil {
			excess[min(9, int(*o.Answer.Confidence*10))] += *o.Answer.Confidence - right
			confident++
		}
		if !o.Answer.Unsure && o.Answer.Problem == "" {
			covered, wrong = covered+1, wrong+1-right
		}
	}
	if confident == 0 {
		return nil
	}
	for _, e := range excess {
		total += math.Abs(e)
	}
	return Metrics{"calibration_error": total / confident, "coverage": covered / rows, "covered_error": stats.Ratio(wrong, covered)}
}

// byStage measures the rows that each stage answered.
func byStage(outcomes []Outcome) (stages []StageMeasure) {
	for _, name := range []string{prompt.StageFitted, prompt.StageModel, prompt.StageReasoned, prompt.StageEscalated} {
		m := StageMeasure{Name: name}
		for _, o := range outcomes {
			if stageOf(o.Answer) == name && !o.Unscored {
				m.Rows, m.Score, m.Seconds = m.Rows+1, m.Score+o.Score, m.Seconds+o.Cost.Duration.Seconds()
			}
		}
		if m.Rows > 0 {
			m.Score, m.Seconds = m.Score/float64(m.Rows), m.Seconds/float64(m.Rows)
			stages = append(stages, m)
		}
	}
	if len(stages) == 1 && stages[0].Name == prompt.StageModel {
		return nil
	}
	return stages
}

// stageOf names the stage of an answer. An unusable reply has none, and counts for the one that asked for it.
func stageOf(a prompt.Answer) string {
	if a.Reason != "" {
		return cmp.Or(a.Stage, prompt.StageReasoned)
	}
	return cmp.Or(a.Stage, prompt.StageModel)
}
