package answer

import (
	"math/rand/v2"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/tuner"
)

func TestDriftIsFoundAndSeldomImagined(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(rows int, spam, doubt float64) *catalog.Answers {
		outcomes := make([]tuner.Outcome, rows)
		for i := range outcomes {
			outcomes[i].Answer.Label = map[bool]string{true: "spam", false: "ham"}[random.Float64() < spam]
			outcomes[i].Answer.Confidence = new(1 - doubt*random.Float64()*random.Float64())
		}
		return Summarize(outcomes)
	}
	var imagined, labels, confidence int
	for range 100 {
		v := catalog.Version{Scores: []catalog.Score{{ScoredOn: catalog.OnTest, Answers: draw(50, 0.1, 0.2)}}}
		if d := findDrift(v, draw(200, 0.1, 0.2)); d.LabelsDiffer || d.ConfidenceDiffers {
			imagined++
		}
		d := findDrift(v, draw(200, 0.45, 0.6))
		if d.LabelsDiffer {
			labels++
		}
		if d.ConfidenceDiffers {
			confidence++
		}
	}
	if imagined > 10 || labels < 95 || confidence < 95 {
		t.Errorf("of 100: %d false alarms, %d changes of labels found, and %d of confidence", imagined, labels, confidence)
	}
}
