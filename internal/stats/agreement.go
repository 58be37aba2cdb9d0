package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Kappa returns Cohen's kappa with quadratic weights: 1 where two lists are equal, and 0 where
// they are no closer than if one were shuffled. It is 0 if either does not vary.
func Kappa(a, b []float64) float64 {
	if len(a) == 0 {
		return 0
	}
	meanA, varianceA := stat.PopMeanVariance(a, nil)
	meanB, varianceB := stat.PopMeanVariance(b, nil)
	var observed float64
	for i := range a {
		observed += (a[i] - b[i]) * (a[i] - b[i]) / float64(len(a))
	}
	if !(min(varianceA, varianceB) > Tiny*Tiny) {
		return 0
	}
	return 1 - observed/(varianceA+varianceB+(meanA-meanB)*(meanA-meanB))
}

// Spearman returns the correlation of two lists' ranks, or 0 if either does not vary.
func Spearman(a, b []float64) float64 {
	if r := stat.Correlation(ranks(a), ranks(b), nil); len(a) > 1 && !math.IsNaN(r) {
		return r
	}
	return 0
}

// ranks gives equal values the mean of their ranks.
func ranks(values []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, v := range values {
		first, _ := slices.BinarySearch(sorted, v)
		after, _ := slices.BinarySearchFunc(sorted, v, func(x, v float64) int { return cmp.Or(cmp.Compare(x, v), -1) })
		ranks[i] = float64(first+after) / 2
	}
	return ranks
}
