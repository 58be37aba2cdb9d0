package labelling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	penalty = 0.5
	// biasSquare is the square of the constant feature whose weights are the biases.
	biasSquare = 0.1
)

// A ridge is a ridge regression from rows to a 1 or a 0 for each label. Unlike the tuner's
// logistic regression, it is solved in one step, which also tells what it would say of each row without that row's label.
type ridge struct {
	pool    *Pool
	labels  []string
	weights [][]float32 // by label
	biases  []float64
	leftOut map[int][]float64 // by row
}

// fit returns the regression on some labelled rows, or nil if they leave nothing to tell apart.
func (p *Pool) fit(answers Answers, rows []int) *ridge {
	rows = rows[:min(len(rows), mostLabelled)]
	r := &ridge{pool: p, leftOut: map[int][]float64{}}
	for _, row := range rows {
		r.labels = append(r.labels, answers[p.rows[row].Key].Labels...)
	}
	slices.Sort(r.labels)
	if r.labels = slices.Compact(r.labels); len(r.labels) < 2 {
		return nil
	}
	wanted, gram, dense := mat.NewDense(len(rows), len(r.labels), nil), mat.NewSymDense(len(rows), nil), make([]float32, p.features.size)
	for i, row := range rows {
		for _, label := range answers[p.rows[row].Key].Labels {
			wanted.Set(i, slices.Index(r.labels, label), 1)
		}
		clear(dense)
		p.features.vectors[row].addTo(dense, 1)
		for j, other := range rows[:i+1] {
			gram.SetSym(j, i, p.features.vectors[other].dot(dense)+biasSquare)
		}
		gram.SetSym(i, i, gram.At(i, i)+penalty)
	}
	var factors mat.Cholesky
	var inverse mat.SymDense
	if !factors.Factorize(gram) || factors.InverseTo(&inverse) != nil { // an embedding was not a number
		return nil
	}
	var duals mat.Dense
	duals.Mul(&inverse, wanted)
	r.biases = make([]float64, len(r.labels))
	for range r.labels {
		r.weights = append(r.weights, make([]float32, p.features.size))
	}
	for i, row := range rows {
		for label, dual := range duals.RawRowView(i) {
			p.features.vectors[row].addTo(r.weights[label], dual)
		}
		floats.AddScaled(r.biases, biasSquare, duals.RawRowView(i))
		r.leftOut[row] = floats.AddScaledTo(make([]float64, len(r.labels)), wanted.RawRowView(i), -1/inverse.At(i, i), duals.RawRowView(i))
	}
	return r
}

// guess returns a row's likeliest labels, from a fit that did not see the row, and the lead that they have.
func (r *ridge) guess(row int) Guess {
	scores := r.leftOut[row]
	if scores == nil {
		scores = slices.Clone(r.biases)
		for label, weights := range r.weights {
			scores[label] += r.pool.features.vectors[row].dot(weights)
		}
	}
	top := floats.MaxIdx(scores)
	if !r.pool.several {
		second := slices.Sorted(slices.Values(scores))[len(scores)-2]
		return Guess{[]string{r.labels[top]}, new(scores[top] - second)}
	}
	const leastScore = 0.25 // the penalty draws all scores towards 0, so a cut at a half would miss most labels
	cut, guess := max(leastScore, scores[top]/2), Guess{[]string{}, new(math.Inf(1))}
	for label, score := range scores {
		if *guess.Margin = min(*guess.Margin, math.Abs(score-cut)); score >= cut {
			guess.Labels = append(guess.Labels, r.labels[label])
		}
	}
	return guess
}
