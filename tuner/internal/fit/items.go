package fit

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/value"
	"gonum.org/v1/gonum/floats"
)

// A listTagging holds the words of rows, and their right division.
type listTagging struct{ wordTable }

// ItemTagger returns the learner of the tagger that finds the items of one field. Each text has the values of all fields.
func ItemTagger(ctx context.Context, texts []string, values []map[string]string, field string) (Learner, error) {
	divide := func(row int, text Text) division { return text.divide(values[row], field) }
	table, err := tagger{divide: divide, features: evidence.ItemFeatures, samplesValues: true}.table(ctx, texts)
	return listTagging{table}.fit, err
}

// divide finds values in the text. Of those that overlap, the longer stays, and of equals the field's own.
func (t Text) divide(values map[string]string, field string) (right division) {
	var all division
	for _, name := range slices.Sorted(maps.Keys(values)) {
		class := evidence.OtherField
		if name == field {
			class = evidence.OwnField
		}
		for _, item := range value.Items(values[name]) {
			all[class] = append(all[class], t.SpansOf(item)...)
		}
	}
	taken := make([]bool, len(t.words))
	for length := evidence.LongestSpan; length > 0; length-- {
		for class, spans := range all {
			for _, span := range spans {
				if span.To-span.From == length && !slices.Contains(taken[span.From:span.To], true) {
					right[class] = append(right[class], span)
					copy(taken[span.From:], slices.Repeat([]bool{true}, length))
				}
			}
		}
	}
	return right
}

// Each length and then each feature has a parameter for each class. A weight is its own parameter and a share of
// the other, since what marks the edges of one kind of value mostly does so for others too.
func (t listTagging) fit(ctx context.Context, train []int) ([]byte, error) {
	const strength, shared = 0.2, 0.5
	const head = evidence.LongestSpan * evidence.SpanClasses
	size := head + evidence.SpanClasses*len(t.features)
	weights, byWeight, gradient := make([]float64, size), make([]float64, size), make([]float64, size)
	mix := func(to, from []float64) {
		for i := range from {
			to[i] = from[i] + shared*from[i^1]
		}
	}
	var room listRoom
	x := minimize(ctx, make([]float64, size), func(x []float64) float64 {
		mix(weights, x)
		clear(byWeight)
		loss := strength * floats.Dot(x, x) / 2
		for i := 0; i < len(train) && ctx.Err() == nil; i++ {
			for _, p := range t.rows[train[i]] {
				loss += room.loss(p, weights, byWeight)
			}
		}
		mix(gradient, byWeight)
		floats.AddScaled(gradient, strength, x)
		return loss
	}, gradient)
	mix(weights, x)
	var features []uint32
	var cells []float64
	negligible := floats.Norm(weights[head:], math.Inf(1)) / 100
	for at, feature := range t.features {
		if pair := weights[head+evidence.SpanClasses*at:][:evidence.SpanClasses]; floats.Norm(pair, math.Inf(1)) > negligible {
			features, cells = append(features, feature), append(cells, pair...)
		}
	}
	own, other := lengthsOf(weights, evidence.OwnField), lengthsOf(weights, evidence.OtherField)
	return evidence.Pack(slices.Concat(own[:], other[:]), features, cells, evidence.SpanClasses), context.Cause(ctx)
}

func lengthsOf(weights []float64, class int) (lengths [evidence.LongestSpan]float64) {
	for i := range lengths {
		lengths[i] = weights[evidence.SpanClasses*i+class]
	}
	return lengths
}

// A listRoom is memory that one piece after another works in.
type listRoom struct {
	scores [evidence.SpanClasses]roleScores
	spans  [evidence.SpanClasses][]evidence.Span
}

// loss returns a piece's weighted log loss, and adds to its gradient by the weights.
func (r *listRoom) loss(p piece, weights, gradient []float64) (loss float64) {
	const head = evidence.LongestSpan * evidence.SpanClasses
	for class := range r.scores {
		own, lengths := r.scores[class].score(p, weights[min(head+class, len(weights)):], evidence.SpanClasses), lengthsOf(weights, class)
		r.scores[class], r.spans[class] = own, evidence.Spans(r.spans[class][:0], own, lengths[:])
		for _, span := range p.right[class] {
			loss -= lengths[span.To-span.From-1] + own[span.From][evidence.Start] + own[span.To-1][evidence.End]
			for _, word := range own[span.From:span.To] {
				loss -= word[evidence.Inside]
			}
		}
	}
	loss += evidence.Marginals(r.spans, p.words(), negligibleLogOdds)
	for class, spans := range r.spans {
		for _, span := range p.right[class] {
			spans = append(spans, evidence.Span{From: span.From, To: span.To, Score: -1})
		}
		for i := range spans {
			spans[i].Score *= p.weight
		}
		r.scores[class].addGradient(p, spans, gradient[class:], gradient[min(head+class, len(weights)):], evidence.SpanClasses)
		r.spans[class] = spans
	}
	return p.weight * loss
}
