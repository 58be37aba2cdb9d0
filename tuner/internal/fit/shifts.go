package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// bestShifts returns the amounts to add to the classes' logits that best serve
// the objective. The likeliest class serves accuracy; other metrics may want a
// threshold moved, or rare classes favoured.
func bestShifts(ctx context.Context, classes int, want []int, logits [][]float64, objective func([]int) float64) []float64 {
	if objective == nil {
		return make([]float64, classes)
	}
	step := []float64{0, 0.3}
	if classes > 2 {
		step = make([]float64, classes)
		for _, class := range want {
			step[class]++
		}
		for class, count := range step {
			step[class] = -math.Log((count+1)/float64(len(want)+classes)) / reach
		}
	}
	chosen, z := make([]int, len(logits)), make([]float64, classes)
	steps := bestSteps(ctx, func(n int) float64 {
		for i := range logits {
			chosen[i] = floats.MaxIdx(floats.AddScaledTo(z, logits[i], float64(n), step))
		}
		return objective(chosen)
	})
	return floats.ScaleTo(step, float64(steps), step)
}

// reach is the most steps that a shift takes to either side.
const reach = 8

// bestSteps returns the number of steps that scores best. On few rows a score is
// jagged, so each number is judged together with its neighbours. The smallest wins a tie.
func bestSteps(ctx context.Context, score func(steps int) float64) int {
	const window = 2
	scores := map[int]float64{}
	for n := -reach - window; n <= reach+window && goesOn(ctx, len(scores), 2*(reach+window)+1); n++ {
		scores[n] = score(n)
	}
	around := func(n int) (sum float64) {
		for i := n - window; i <= n+window; i++ {
			sum += scores[i]
		}
		return sum
	}
	best := 0
	for size := 1; size <= reach; size++ {
		for _, n := range []int{size, -size} {
			if around(n) > around(best)+1e-9 {
				best = n
			}
		}
	}
	return best
}
