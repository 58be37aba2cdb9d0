package fit

import (
	"context"
	"math"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/prompt"
)

// A Case is one question about one row: opinions from fits that never saw the row, and what is right.
type Case struct {
	Opinions []evidence.Opinion
	// Want is the place of the right option among the opinions', or -1.
	Want int
	// Where any number can be right, Right holds their places, and Unlisted counts those that no opinion has.
	Right    []int
	Unlisted int
}

// Stack returns the weights that give the cases' opinions the least log loss, which
// is also what makes a confidence mean what it says. The objective is as a [Problem]'s.
func Stack(ctx context.Context, cases []Case, objective func(chosen []int) float64) (prompt.Stack, error) {
	stack := withUsefulSources(cases, func(sources []string) (prompt.Stack, float64) { return weigh(ctx, cases, sources) })
	if objective != nil && len(cases) > 0 {
		want, logits := make([]int, len(cases)), make([][]float64, len(cases))
		for i, c := range cases {
			want[i], logits[i] = c.Want, evidence.Logits(c.Opinions, stack.Weights)
		}
		for _, shift := range bestShifts(ctx, len(logits[0]), want, logits, objective) {
			stack.Shifts = append(stack.Shifts, round(shift))
		}
	}
	return stack, context.Cause(ctx)
}

// withUsefulSources fits a stack, and leaves out each source that adds no more than chance would.
func withUsefulSources(cases []Case, fit func(sources []string) (stack prompt.Stack, loss float64)) prompt.Stack {
	const chance = 1 // the log loss that one useless weight can be expected to save, doubled: Akaike's criterion
	var sources []string
	for _, c := range cases {
		for _, o := range c.Opinions {
			if !slices.Contains(sources, o.Source) {
				sources = append(sources, o.Source)
			}
		}
	}
	stack, loss := fit(sources)
	for len(sources) > 1 {
		var fewer []string
		least := loss + chance
		for i := range sources {
			others := slices.Delete(slices.Clone(sources), i, i+1)
			if s, l := fit(others); l < least {
				fewer, stack, least = others, s, l
			}
		}
		if fewer == nil {
			break
		}
		sources, loss = fewer, least
	}
	return stack
}

// priorWeight is that towards which weights are drawn, to keep them finite where no case is wrong.
const priorWeight = 0.7

// weightPenalty sets weights from their square roots, and returns the penalty on them, with its gradient by the weights.
func weightPenalty(roots, weights, gradient []float64) (penalty float64) {
	const strength = 0.3
	for i, root := range roots {
		excess := root*root - priorWeight
		weights[i], gradient[i] = root*root, strength*excess
		penalty += strength * excess * excess / 2
	}
	return penalty
}

func bySource(sources []string, weights []float64) map[string]float64 {
	named := map[string]float64{}
	for i, source := range sources {
		named[source] = round(weights[i])
	}
	return named
}

// weigh fits a weight for each of some sources, and returns the cases' log loss. It
// works on the weights' square roots: a source that points the wrong way out of
// fold is noise, and no weight may be negative.
func weigh(ctx context.Context, cases []Case, sources []string) (_ prompt.Stack, loss float64) {
	list, weights, gradient := make([]float64, len(sources)), map[string]float64{}, make([]float64, len(sources))
	if len(sources) == 0 || ctx.Err() != nil {
		return prompt.Stack{Weights: weights}, 0
	}
	penalised := func(roots []float64) float64 {
		penalty := weightPenalty(roots, list, gradient)
		for i, source := range sources {
			weights[source] = list[i]
		}
		loss = 0
		for _, c := range cases {
			if c.Want < 0 {
				continue
			}
			p := evidence.Logits(c.Opinions, weights)
			loss -= p[c.Want]
			loss += softmax(p)
			p[c.Want]--
			for _, o := range c.Opinions {
				for i, at := 0, slices.Index(sources, o.Source); at >= 0 && i < len(p); i++ {
					gradient[at] += p[i] * o.Logit(i)
				}
			}
		}
		for i, root := range roots {
			gradient[i] *= 2 * root
		}
		return loss + penalty
	}
	penalised(minimize(ctx, slices.Repeat([]float64{math.Sqrt(priorWeight)}, len(sources)), penalised, gradient))
	return prompt.Stack{Weights: bySource(sources, list)}, loss
}
