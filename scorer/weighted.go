package scorer

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Part is one scorer of a [Weighted] mean.
type Part struct {
	Scorer Scorer
	// Weight is relative to the other parts'. Zero means 1.
	Weight float64
}

// Weighted returns a Scorer that gives the weighted mean of its parts' scores,
// and the feedback of all of them. A case that any part leaves unscored is
// unscored. The result is an [Explainer] if any part is.
func Weighted(parts ...Part) Scorer {
	mean := weighted(slices.Clone(parts))
	for i := range mean {
		if mean[i].Weight == 0 {
			mean[i].Weight = 1
		}
	}
	if slices.ContainsFunc(parts, func(p Part) bool { _, ok := p.Scorer.(Explainer); return ok }) {
		return explainingWeighted{mean}
	}
	return mean
}

type weighted []Part

func (w weighted) Score(ctx context.Context, c Case) (Result, error) {
	if len(w) == 0 || slices.ContainsFunc(w, func(p Part) bool { return !(p.Weight > 0) || math.IsInf(p.Weight, 0) }) {
		return Result{}, fmt.Errorf("%w: a weighted mean needs at least one part, and weights above 0", ErrSettings)
	}
	var sum, weights float64
	var feedback []string
	for _, part := range w {
		result, err := part.Scorer.Score(ctx, c)
		if err != nil || result.Unscored {
			return result, err
		}
		sum += part.Weight * result.Score
		weights += part.Weight
		feedback = append(feedback, result.Feedback)
	}
	return Result{Score: sum / weights, Feedback: joinFeedback(feedback...)}, nil
}

type explainingWeighted struct{ weighted }

func (w explainingWeighted) Explain(ctx context.Context, c Case) (string, error) {
	var reasons []string
	for _, part := range w.weighted {
		reason, err := explain(ctx, part.Scorer, c)
		if err != nil {
			return "", err
		}
		reasons = append(reasons, reason)
	}
	return joinFeedback(reasons...), nil
}

func explain(ctx context.Context, s Scorer, c Case) (string, error) {
	if explainer, ok := s.(Explainer); ok {
		return explainer.Explain(ctx, c)
	}
	result, err := s.Score(ctx, c)
	return result.Feedback, err
}

func joinFeedback(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}
