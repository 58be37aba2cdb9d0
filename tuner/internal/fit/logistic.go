package fit

import (
	"context"
	"math"

	"github.com/prompttune/prompttune/internal/evidence/features"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// A point is one row as a regression sees it.
type point struct {
	class int
	// own features have a weight for each class.
	own []features.Feature
	// shared holds lists of a value per class. Each list has one weight for all classes.
	shared [][]float64
}

// A regression is a multinomial logistic regression with an L2 penalty.
type regression struct {
	classes int
	// strength multiplies the penalty on the own features. Infinity leaves them out.
	strength float64
	// biasStrength multiplies the penalty on the biases.
	biasStrength float64
	// minRows is how many rows must have an own feature for it to count.
	minRows int
	// prior holds the values towards which the shared weights are drawn.
	prior []float64
}

// A model is a fitted regression.
type model struct {
	bias, shared []float64
	own          map[string][]float64 // by feature, a weight per class
}

// leastBiasStrength is a light penalty that keeps the bias of a class with no rows finite.
const leastBiasStrength = 0.1

func (r regression) fit(ctx context.Context, points []point) model {
	if ctx.Err() != nil {
		points = nil
	}
	index := r.vocabulary(points)
	type entry struct {
		at    int
		value float64
	}
	k, head := r.classes, r.classes+len(r.prior) // the parameters: biases, shared weights, own weights
	rows := make([][]entry, len(points))
	for i, p := range points {
		for _, f := range p.own {
			if j, ok := index[f.Name]; ok {
				rows[i] = append(rows[i], entry{head + j*k, f.Value})
			}
		}
	}
	start := make([]float64, head+len(index)*k)
	copy(start[k:], r.prior)
	z, gradient := make([]float64, k), make([]float64, len(start))
	loss := func(x []float64) float64 {
		floats.SubTo(gradient, x, start)
		floats.Scale(max(leastBiasStrength, r.biasStrength), gradient[:k])
		if len(index) > 0 {
			floats.Scale(r.strength, gradient[head:])
		}
		total := (floats.Dot(gradient, x) - floats.Dot(gradient[k:head], r.prior)) / 2
		for i, p := range points {
			copy(z, x[:k])
			for s, values := range p.shared {
				floats.AddScaled(z, x[k+s], values)
			}
			for _, e := range rows[i] {
				floats.AddScaled(z, e.value, x[e.at:e.at+k])
			}
			total -= z[p.class]
			total += softmax(z)
			z[p.class]--
			floats.Add(gradient[:k], z)
			for s, values := range p.shared {
				gradient[k+s] += floats.Dot(z, values)
			}
			for _, e := range rows[i] {
				floats.AddScaled(gradient[e.at:e.at+k], e.value, z)
			}
		}
		return total
	}
	x := minimize(ctx, start, loss, gradient)
	m := model{bias: x[:k], shared: x[k:head], own: make(map[string][]float64, len(index))}
	for name, j := range index {
		m.own[name] = x[head+j*k : head+(j+1)*k]
	}
	return m
}

// vocabulary numbers the own features that count.
func (r regression) vocabulary(points []point) (index map[string]int) {
	index = map[string]int{}
	if math.IsInf(r.strength, 1) {
		return index
	}
	rows := map[string]int{}
	for _, p := range points {
		for _, f := range p.own {
			if rows[f.Name]++; rows[f.Name] == max(1, r.minRows) {
				index[f.Name] = len(index)
			}
		}
	}
	return index
}

// minimize runs L-BFGS on a convex loss that leaves its gradient in gradient.
func minimize(ctx context.Context, start []float64, loss func([]float64) float64, gradient []float64) []float64 {
	const rounds = 80
	if ctx.Err() != nil {
		return start
	}
	last, round := make([]float64, len(start)), 0
	last[0] = math.NaN()
	problem := optimize.Problem{
		Func: func(x []float64) float64 { copy(last, x); return loss(x) },
		Grad: func(grad, x []float64) {
			if !floats.Equal(last, x) {
				copy(last, x)
				loss(x)
			}
			copy(grad, gradient)
			round = min(round+1, rounds)
		},
		Status: func() (optimize.Status, error) {
			if !goesOn(ctx, round, rounds) {
				return optimize.Failure, ctx.Err()
			}
			return optimize.NotTerminated, nil
		},
	}
	settings := &optimize.Settings{MajorIterations: rounds, Converger: &optimize.FunctionConverge{Relative: 2e-3, Iterations: 4}}
	// A line search that can get no further is reported as an error, beside the best point.
	result, _ := optimize.Minimize(problem, start, settings, &optimize.LBFGS{Store: 6})
	if result == nil || floats.HasNaN(result.X) {
		return start
	}
	return result.X
}

func (m model) logits(p point) []float64 {
	z := append([]float64(nil), m.bias...)
	for s, values := range p.shared {
		floats.AddScaled(z, m.shared[s], values)
	}
	for _, f := range p.own {
		if weights, ok := m.own[f.Name]; ok {
			floats.AddScaled(z, f.Value, weights)
		}
	}
	return z
}

// outOfFold returns each point's logits from a fit that did not see its fold.
func (r regression) outOfFold(ctx context.Context, points []point, folds []int) [][]float64 {
	logits := make([][]float64, len(points))
	for fold := range innerFolds {
		var train []point
		for i, p := range points {
			if folds[i] != fold {
				train = append(train, p)
			}
		}
		m := r.fit(ctx, train)
		for i, p := range points {
			if folds[i] == fold {
				logits[i] = m.logits(p)
			}
		}
	}
	return logits
}
