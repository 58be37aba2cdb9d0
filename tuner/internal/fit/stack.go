package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// An estimate is one named source's logits for each sample, from fits that did not see that sample.
type estimate struct {
	name   string
	logits [][]float64
	// prior is the weight towards which the source is drawn.
	prior float64
}

// A stack is a regression that weighs estimates.
type stack struct {
	weights map[string]float64 // by name
	bias    []float64
	logits  [][]float64 // of each sample
	loss    float64
}

// stackBiasStrength holds the stack's biases near zero. What it weighs has biases
// already, so most of what it would add to them is noise.
const stackBiasStrength = 5

func fitStack(ctx context.Context, classes int, want []int, estimates []estimate) stack {
	r := regression{classes: classes, strength: math.Inf(1), biasStrength: stackBiasStrength}
	points := make([]point, len(want))
	for i, class := range want {
		points[i].class = class
		for _, e := range estimates {
			points[i].shared = append(points[i].shared, e.logits[i])
		}
	}
	for _, e := range estimates {
		r.prior = append(r.prior, e.prior)
	}
	m := r.fit(ctx, points)
	for i, weight := range m.shared {
		if weight >= 0 {
			continue
		}
		// Evidence that points the wrong way out of fold is noise: fit again without it.
		for _, p := range points {
			p.shared[i] = make([]float64, classes)
		}
		r.prior[i] = 0
		m = r.fit(ctx, points)
	}
	s := stack{weights: map[string]float64{}, bias: m.bias, logits: make([][]float64, len(points))}
	for i, e := range estimates {
		s.weights[e.name] = m.shared[i]
	}
	for i, p := range points {
		s.logits[i] = m.logits(p)
		s.loss += floats.LogSumExp(s.logits[i]) - s.logits[i][p.class]
	}
	return s
}
