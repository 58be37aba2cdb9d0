package fit

import (
	"context"
	"math"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"gonum.org/v1/gonum/floats"
)

// A tagging holds the words of rows, and where one field's value stands among them.
// A row whose value is neither absent nor a span teaches nothing.
type tagging struct {
	wordTable
	absent []bool
}

// Tagger returns the learner of a conditional logit model that picks each text's value among its spans.
func Tagger(ctx context.Context, texts, values []string) (Learner, error) {
	divide := func(row int, text Text) division { return division{text.SpansOf(values[row])} }
	table, err := tagger{divide: divide, features: evidence.WordFeatures}.table(ctx, texts)
	t := tagging{wordTable: table}
	for _, v := range values {
		t.absent = append(t.absent, v == "")
	}
	return t.fit, err
}

// The parameters are the lengths' weights, and then the features'.
func (t tagging) fit(ctx context.Context, train []int) ([]byte, error) {
	const strength, head = 0.2, evidence.LongestSpan
	start, gradient := make([]float64, head+len(t.features)), make([]float64, head+len(t.features))
	var room taggerRoom
	x := minimize(ctx, start, func(x []float64) float64 {
		floats.ScaleTo(gradient, strength, x)
		loss := floats.Dot(gradient, x) / 2
		for i := 0; i < len(train) && ctx.Err() == nil; i++ {
			loss += t.rowLoss(train[i], x, gradient, &room)
		}
		return loss
	}, gradient)
	var features []uint32
	var weights []float64
	negligible := floats.Norm(x[head:], math.Inf(1)) / 100
	for at, weight := range x[head:] {
		if math.Abs(weight) > negligible {
			features, weights = append(features, t.features[at]), append(weights, weight)
		}
	}
	return evidence.Pack(x[:head], features, weights, 1), context.Cause(ctx)
}

// A taggerRoom is memory that one row after another works in.
type taggerRoom struct {
	scores roleScores
	spans  []evidence.Span
	logits []float64
}

// rowLoss returns a row's log loss, and adds to its gradient by the weights.
func (t tagging) rowLoss(row int, weights, gradient []float64, room *taggerRoom) (loss float64) {
	const head = evidence.LongestSpan
	spans, logits := room.spans[:0], room.logits[:0]
	var right, ends []int // the places of the right spans, and where each piece's spans end
	for _, p := range t.rows[row] {
		room.scores = room.scores.score(p, weights[head:], 1)
		spans = evidence.Spans(spans, room.scores, weights[:head])
		stands := math.Log(p.weight)
		for _, span := range spans[len(logits):] {
			if slices.Contains(p.right[evidence.OwnField], evidence.Span{From: span.From, To: span.To}) {
				right = append(right, len(logits))
			}
			logits = append(logits, span.Score+stands)
		}
		ends = append(ends, len(spans))
	}
	if logits = append(logits, 0); t.absent[row] { // the last is for "absent"
		right = []int{len(spans)}
	}
	if room.spans, room.logits = spans, logits; right == nil {
		return 0
	}
	wanted := make([]float64, len(right))
	for i, place := range right {
		wanted[i] = logits[place]
	}
	loss = softmax(logits) - softmax(wanted)
	for i, place := range right {
		logits[place] -= wanted[i]
	}
	for i := range spans {
		spans[i].Score = logits[i]
	}
	from := 0
	for i, p := range t.rows[row] {
		room.scores[:p.words()].addGradient(p, spans[from:ends[i]], gradient[:head], gradient[head:], 1)
		from = ends[i]
	}
	return loss
}
