package fit

import (
	"context"
	"math"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/prompt"
	"gonum.org/v1/gonum/floats"
)

// StackEach is [Stack] for a question of which any number of options can be right.
// If the options are the same labels in every case, each gets a bias and a shift of
// its own; with no labels, all share one. The objective scores the options taken in each case.
func StackEach(ctx context.Context, cases []Case, labels int, objective func(taken [][]bool) float64) (prompt.Stack, error) {
	stack := withUsefulSources(cases, func(sources []string) (prompt.Stack, float64) { return weighEach(ctx, cases, sources, labels) })
	if len(cases) > 0 && ctx.Err() == nil {
		stack.Shifts = bestThresholds(ctx, cases, stack, objective)
	}
	return stack, context.Cause(ctx)
}

// weighEach fits a weight for each of some sources, as [weigh] does, and the biases.
// A label's bias is drawn towards the common one, since few rows have that label.
func weighEach(ctx context.Context, cases []Case, sources []string, labels int) (stack prompt.Stack, loss float64) {
	const ownStrength, commonStrength = 1, 0.01
	if ctx.Err() != nil {
		return stack, 0
	}
	type option struct {
		logits []float64 // by source
		place  int
		right  float64
	}
	var options []option
	for _, c := range cases {
		for i := range evidence.Options(c.Opinions) {
			o := option{logits: make([]float64, len(sources)), place: i}
			for _, opinion := range c.Opinions {
				if at := slices.Index(sources, opinion.Source); at >= 0 {
					o.logits[at] = opinion.Logit(i)
				}
			}
			if slices.Contains(c.Right, i) {
				o.right = 1
			}
			options = append(options, o)
		}
	}
	n := len(sources) // the parameters: the weights' roots, the common bias, and each label's own
	start := append(slices.Repeat([]float64{math.Sqrt(priorWeight)}, n), make([]float64, 1+labels)...)
	weights, gradient := make([]float64, n), make([]float64, len(start))
	penalised := func(x []float64) float64 {
		penalty := weightPenalty(x[:n], weights, gradient)
		gradient[n] = commonStrength * x[n]
		floats.ScaleTo(gradient[n+1:], ownStrength, x[n+1:])
		penalty += floats.Dot(gradient[n:], x[n:]) / 2
		loss = 0
		for _, o := range options {
			logit := floats.Dot(weights, o.logits) + x[n]
			if labels > 0 {
				logit += x[n+1+o.place]
			}
			loss += softplus(logit) - o.right*logit
			excess := evidence.Sigmoid(logit) - o.right
			floats.AddScaled(gradient[:n], excess, o.logits)
			if gradient[n] += excess; labels > 0 {
				gradient[n+1+o.place] += excess
			}
		}
		for i, root := range x[:n] {
			gradient[i] *= 2 * root
		}
		return loss + penalty
	}
	x := minimize(ctx, start, penalised, gradient)
	penalised(x)
	stack = prompt.Stack{Weights: bySource(sources, weights), Biases: make([]float64, max(labels, 1))}
	copy(stack.Biases, x[n+1:])
	for i, own := range stack.Biases {
		stack.Biases[i] = round(own + x[n])
	}
	return stack, loss
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

// bestThresholds returns the shifts that best serve the objective. It moves all
// thresholds together, and then those of rare labels against those of common ones.
func bestThresholds(ctx context.Context, cases []Case, stack prompt.Stack, objective func(taken [][]bool) float64) []float64 {
	const step = 0.25
	shifts, rarity := make([]float64, len(stack.Biases)), make([]float64, len(stack.Biases))
	score := func(direction []float64) func(int) float64 {
		return func(n int) float64 {
			tried, taken := floats.AddScaledTo(make([]float64, len(shifts)), shifts, float64(n), direction), make([][]bool, len(cases))
			for i, c := range cases {
				taken[i] = evidence.DecideEach(c.Opinions, stack.Weights, stack.Biases, tried).Taken
			}
			return objective(taken)
		}
	}
	directions := [][]float64{slices.Repeat([]float64{step}, len(shifts))}
	if len(shifts) > 1 {
		for _, c := range cases {
			for _, label := range c.Right {
				rarity[label]++
			}
		}
		commonest := slices.Max(rarity)
		for label, rows := range rarity {
			rarity[label] = math.Log((commonest+1)/(rows+1)) / reach / 2
		}
		directions = append(directions, rarity)
	}
	for _, direction := range directions {
		floats.AddScaled(shifts, float64(bestSteps(ctx, score(direction))), direction)
	}
	for i, shift := range shifts {
		shifts[i] = round(shift)
	}
	return shifts
}
