package report

import (
	"testing"

	"github.com/prompttune/prompttune/tuner"
)

func measure(scores ...float64) (m tuner.Measure) {
	m.Metrics = tuner.Metrics{}
	for _, score := range scores {
		o := tuner.Outcome{Score: score, Mistake: "wrong"}
		if score == 1 {
			o.Mistake = ""
			m.Metrics["accuracy"] += 1 / float64(len(scores))
		}
		m.Outcomes = append(m.Outcomes, o)
	}
	return m
}

func TestAComparisonSaysWhatRoseAndWhatFell(t *testing.T) {
	better := tuner.Comparison{Verdict: tuner.Better, Gain: 0.2}
	for want, got := range map[string]string{
		"2 rows fixed and 1 broken: too large a change to be chance.": Comparison("accuracy", better, measure(0, 0, 1), measure(1, 1, 0)),
		"macro_f1 rose by more than chance, despite 1 row fixed and 2 broken. The share of rows that are right (accuracy) fell from 0.667 to 0.333.": Comparison(
			"macro_f1", better, measure(0, 1, 1), measure(1, 0, 0)),
		"2 rows scored higher (1 now right) and 1 lower (0 no longer right): too large a change to be chance.": Comparison(
			"score", better, measure(0.1, 0.5, 0.4), measure(0.3, 1, 0.2)),
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
