package fit

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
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
const sharedWeight = 0.5

// mix turns the classes' parameters into their weights, and also the gradient by those weights into that by the parameters.
func mix(pair []float64) (own, other float64) {
	return pair[0] + sharedWeight*pair[1], pair[1] + sharedWeight*pair[0]
}

// solve lowers the log loss by AdaGrad (Duchi et al., 2011), a piece at a time. It needs a tenth of the passes
// over the words that L-BFGS does, and stopping after so few stands in for a penalty.
func (t listTagging) solve(ctx context.Context, train []int) (weights []float64) {
	const rate, firstSquares = 0.3, 0.3
	const leastEpochs, mostEpochs, enoughWords = 3, 20, 70_000
	var pieces []piece
	words := 1
	for _, row := range train {
		for _, p := range t.rows[row] {
			pieces, words = append(pieces, p), words+p.words()
		}
	}
	size := evidence.SpanClasses * (evidence.LongestSpan + len(t.features))
	weights, gradient, squares := make([]float64, size), make([]float64, size), slices.Repeat([]float64{firstSquares}, size)
	update := func(place int) {
		at := evidence.SpanClasses * place
		if gradient[at] == 0 && gradient[at+1] == 0 {
			return
		}
		own, other := mix(gradient[at:])
		squares[at], squares[at+1], gradient[at], gradient[at+1] = squares[at]+own*own, squares[at+1]+other*other, 0, 0
		own, other = mix([]float64{own / math.Sqrt(squares[at]), other / math.Sqrt(squares[at+1])})
		weights[at], weights[at+1] = weights[at]-rate*own, weights[at+1]-rate*other
	}
	var room listRoom
	random, epochs := rand.New(rand.NewPCG(uint64(len(pieces)), 1)), max(leastEpochs, min(mostEpochs, enoughWords/words))
	for epoch := range epochs {
		for _, i := range random.Perm(len(pieces)) {
			if !goesOn(ctx, epoch, epochs) {
				return weights
			}
			room.addGradient(pieces[i], weights, gradient)
			for length := range evidence.LongestSpan {
				update(length)
			}
			for _, feature := range pieces[i].features {
				update(evidence.LongestSpan + int(feature))
			}
		}
	}
	return weights
}

func (t listTagging) fit(ctx context.Context, train []int) ([]byte, error) {
	const head = evidence.LongestSpan * evidence.SpanClasses
	weights := t.solve(ctx, train)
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

// addGradient adds that of a piece's weighted log loss by the weights.
func (r *listRoom) addGradient(p piece, weights, gradient []float64) {
	const head = evidence.LongestSpan * evidence.SpanClasses
	for class := range r.scores {
		own, lengths := r.scores[class].score(p, weights[min(head+class, len(weights)):], evidence.SpanClasses), lengthsOf(weights, class)
		r.scores[class], r.spans[class] = own, evidence.Spans(r.spans[class][:0], own, lengths[:])
	}
	evidence.Marginals(r.spans, p.words(), negligibleLogOdds)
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
}
