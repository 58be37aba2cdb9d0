package tune

import "testing"

func TestTheQuickestModelThatReachesTheTargetIsChosen(t *testing.T) {
	runs := []Contender{{Result: &Result{}, ValidationScore: 0.97, SecondsPerRow: 3}, {Result: &Result{}, ValidationScore: 0.9, SecondsPerRow: 2}, {Result: &Result{}, ValidationScore: 0.8, SecondsPerRow: 1}}
	for target, want := range map[float64]int{0.7: 2, 0.9: 1, 0.95: 0, 1: 0} {
		if best, reached := choose(runs, target); best != runs[want] || reached != (target < 1) {
			t.Errorf("target %v: got %+v, %v", target, best, reached)
		}
	}
}
