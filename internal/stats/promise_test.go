package stats_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prompttune/prompttune/internal/stats"
)

// An answer of confidence c is wrong with probability noise + (1-c)·slope, and c is
// uniform, so the true error rate from any threshold is known.
func TestAnErrorThresholdKeepsItsPromise(t *testing.T) {
	const draws = 400
	for _, c := range []struct {
		rows                               int
		limit, noise, slope, leastCoverage float64
	}{
		{200, 0.05, 0, 0.2, 0.09}, {200, 0.1, 0.01, 0.3, 0.2}, {1000, 0.05, 0.01, 0.2, 0.15}, {200, 0.05, 0.055, 0, 0}, {200, 0.05, 0, 0.01, 0.8},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		var broken, coverage float64
		for range draws {
			confidence, wrong := make([]float64, c.rows), make([]bool, c.rows)
			for i := range confidence {
				confidence[i] = random.Float64()
				wrong[i] = random.Float64() < c.noise+(1-confidence[i])*c.slope
			}
			if threshold, ok := stats.ErrorThreshold(confidence, wrong, c.limit); ok {
				if coverage += (1 - threshold) / draws; c.noise+(1-threshold)/2*c.slope > c.limit {
					broken += 1. / draws
				}
			}
		}
		t.Logf("%+v: broken in %.3f of draws, coverage %.2f", c, broken, coverage)
		if broken > 0.1 || coverage < c.leastCoverage {
			t.Fail()
		}
	}
}

func TestRowsToPromise(t *testing.T) {
	if a, b := stats.RowsToPromise(0.1, 0), stats.RowsToPromise(0.05, 0); a != 22 || b != 45 {
		t.Errorf("%d rows for 10%% and %d for 5%%, want 22 and 45", a, b)
	}
	if _, ok := stats.ErrorThreshold(slices.Repeat([]float64{0.9}, 44), make([]bool, 44), 0.05); ok {
		t.Error("44 rows promised 5%")
	}
}

func TestWhatCanBePromisedInstead(t *testing.T) {
	confidence, wrong := slices.Repeat([]float64{0.9}, 30), make([]bool, 30)
	rate, _ := stats.LowestPromise(confidence, wrong, 0.05)
	if rows, _ := stats.RowsForThreshold(confidence, wrong, 0.05); rate != 0.08 || rows != 45 {
		t.Errorf("30 rows with no mistake promise %v, and 5%% takes %d; want 0.08 and 45", rate, rows)
	}
	wrong[3], wrong[20] = true, true
	if rows, ok := stats.RowsForThreshold(confidence, wrong, 0.05); ok {
		t.Errorf("%d rows promise 5%%, though 7%% of them are wrong", rows)
	}
}

func TestOneWrongLabelAmongTheSurestDoesNotEndTheSearch(t *testing.T) {
	confidence, wrong := make([]float64, 140), make([]bool, 140)
	for i := range confidence {
		confidence[i] = 1 - float64(i)/1000
	}
	wrong[2] = true
	if threshold, ok := stats.ErrorThreshold(confidence, wrong, 0.1); !ok || threshold != confidence[139] {
		t.Errorf("the threshold is %v (%v), though 139 of 140 rows are right", threshold, ok)
	}
}
