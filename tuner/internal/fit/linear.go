package fit

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A Line is a linear regression.
type Line struct {
	Weights []float64
	Bias    float64
	// Spread is the standard deviation of its errors on new rows.
	Spread float64
}

// At returns the line's value for a row.
func (l Line) At(x []float64) float64 {
	y := l.Bias
	for i, w := range l.Weights {
		y += w * x[i]
	}
	return y
}

// Linear fits a ridge regression on a few features; there must be at least one row. Least squares draws every estimate to the
// mean, so the ends of a scale are seldom given. With stretch, the estimates vary as much as y does, which is best for kappa.
func Linear(x [][]float64, y []float64, stretch bool) Line {
	const ridge, mostStretch = 2, 2 // the ridge counts as so many rows that show no effect
	n, k := len(x), len(x[0])
	z, means, sds := mat.NewDense(n, k, nil), make([]float64, k), make([]float64, k)
	for j := range k {
		column := make([]float64, n)
		for i := range x {
			column[i] = x[i][j]
		}
		if means[j], sds[j] = stat.PopMeanStdDev(column, nil); !(sds[j] > 1e-9) {
			sds[j] = math.Inf(1)
		}
		for i := range x {
			z.Set(i, j, (column[i]-means[j])/sds[j])
		}
	}
	var gram mat.Dense
	var moments, w, fitted mat.VecDense
	gram.Mul(z.T(), z)
	for j := range k {
		gram.Set(j, j, gram.At(j, j)+ridge)
	}
	moments.MulVec(z.T(), mat.NewVecDense(n, y))
	_ = w.SolveVec(&gram, &moments) // the ridge keeps it regular
	fitted.MulVec(z, &w)
	mean, sd := stat.PopMeanStdDev(y, nil)
	scale := 1.0
	if own := stat.PopStdDev(fitted.RawVector().Data, nil); stretch && own > 0 {
		scale = min(mostStretch, sd/own)
	}
	l := Line{Weights: make([]float64, k), Bias: mean}
	for j := range k {
		l.Weights[j] = scale * w.AtVec(j) / sds[j]
		l.Bias -= l.Weights[j] * means[j]
	}
	for i := range x {
		l.Spread += math.Pow(y[i]-l.At(x[i]), 2) / float64(max(1, n-k-1))
	}
	l.Spread = math.Sqrt(l.Spread)
	return l
}
