package fit

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A stack weighs the out-of-fold logits of the tokens and the words, and the
// retrieved examples' shares, in that order.
type stack struct {
	model
	logits [][]float64 // of each sample
	loss   float64
}

// retrievedScale brings a share into the range of a logit.
const retrievedScale = 4

func fitStack(classes int, samples []Sample, tokens, words [][]float64) stack {
	points := make([]point, len(samples))
	for i, s := range samples {
		shared := [][]float64{tokens[i], make([]float64, classes), make([]float64, classes)}
		copy(shared[1], words[i])
		if s.Retrieved != nil {
			floats.ScaleTo(shared[2], retrievedScale, s.Retrieved)
		}
		points[i] = point{class: s.Class, shared: shared}
	}
	r := regression{classes: classes, strength: math.Inf(1), prior: []float64{1, 1, 0}}
	s := stack{model: r.fit(points), logits: make([][]float64, len(points))}
	for i, weight := range s.shared {
		if weight >= 0 {
			continue
		}
		// Evidence that points the wrong way out of fold is noise: fit again without it.
		for _, p := range points {
			p.shared[i] = make([]float64, classes)
		}
		r.prior[i] = 0
		s.model = r.fit(points)
	}
	for i, p := range points {
		s.logits[i] = s.model.logits(p)
		s.loss += floats.LogSumExp(s.logits[i]) - s.logits[i][p.class]
	}
	return s
}

// bestShifts returns the amounts to add to the classes' logits that best serve
// the objective. The likeliest class serves accuracy; other metrics may want a
// threshold moved, or rare classes favoured. The smallest shift wins a tie.
func bestShifts(classes int, want []int, logits [][]float64, objective func([]int) float64) []float64 {
	best := make([]float64, classes)
	if objective == nil {
		return best
	}
	rarity := make([]float64, classes)
	for _, class := range want {
		rarity[class]++
	}
	for class, count := range rarity {
		rarity[class] = -math.Log((count + 1) / float64(len(want)+classes))
	}
	steps := []float64{0.25, 0.5, 0.75, 1}
	if classes == 2 {
		rarity, steps = []float64{0, 1}, []float64{0.4, -0.4, 0.8, -0.8, 1.2, -1.2, 1.6, -1.6, 2.2, -2.2}
	}
	score := func(shifts []float64) float64 {
		chosen, z := make([]int, len(logits)), make([]float64, classes)
		for i := range logits {
			chosen[i] = floats.MaxIdx(floats.AddTo(z, logits[i], shifts))
		}
		return objective(chosen)
	}
	bestScore := score(best)
	for _, step := range steps {
		shifts := floats.ScaleTo(make([]float64, classes), step, rarity)
		if s := score(shifts); s > bestScore {
			best, bestScore = shifts, s
		}
	}
	return best
}
