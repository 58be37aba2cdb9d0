package stats

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// promiseRisk is the chance that a threshold from [ErrorThreshold] breaks its promise.
const promiseRisk = 0.1

func shows(limit float64, wrong, answered int) bool {
	return distuv.Binomial{N: float64(answered), P: limit}.CDF(float64(wrong)) <= promiseRisk
}

// RowsToPromise returns the fewest rows among which so many wrong ones show an error rate to be within a limit.
func RowsToPromise(limit float64, wrong int) int {
	return wrong + 1 + sort.Search(math.MaxInt32, func(i int) bool { return shows(limit, wrong, wrong+1+i) })
}

// ErrorThreshold returns a confidence such that, nine times in ten, at most a share
// limit of the answers given from it are wrong. It reports false if the rows can
// show no such thing. Rows of no confidence are never answered.
//
// The method is Learn-then-Test (Angelopoulos et al., 2021): falling thresholds get
// a binomial test each, in an order that does not depend on the mistakes, up to the
// first that fails. They are those that answer just enough rows to allow one more
// mistake. The first answers a fifth of the rows, or up to two fifths if it takes that
// to allow a few mistakes: else one wrong label among the surest would end the search.
func ErrorThreshold(confidence []float64, wrong []bool, limit float64) (threshold float64, ok bool) {
	falling := slices.DeleteFunc(slices.Sorted(slices.Values(confidence)), func(c float64) bool { return c <= 0 })
	slices.Reverse(falling)
	if len(falling) == 0 {
		return 0, false
	}
	const few = 3
	first := max(len(falling)/5, min(2*len(falling)/5, RowsToPromise(limit, few)))
	for allowed := 0; ; allowed++ {
		if RowsToPromise(limit, allowed+1) <= first {
			continue
		}
		rows := min(RowsToPromise(limit, allowed), len(falling))
		answered, mistakes := 0, 0
		for i, c := range confidence {
			if c >= falling[rows-1] {
				if answered++; wrong[i] {
					mistakes++
				}
			}
		}
		if !shows(limit, mistakes, answered) {
			return threshold, ok
		}
		if threshold, ok = falling[rows-1], true; rows == len(falling) {
			return threshold, ok
		}
	}
}

// LowestPromise returns the lowest error rate above a limit for which [ErrorThreshold] finds a threshold:
// in tenths of a percent up to 1%, and in whole percents from there. It reports false if none up to 50% does.
func LowestPromise(confidence []float64, wrong []bool, limit float64) (rate float64, ok bool) {
	for permille := 1; permille <= 500; permille++ {
		if rate = float64(permille) / 1000; rate <= limit || permille > 10 && permille%10 != 0 {
			continue
		}
		if _, ok := ErrorThreshold(confidence, wrong, rate); ok {
			return rate, true
		}
	}
	return 0, false
}

// RowsForThreshold estimates how many rows [ErrorThreshold] would need for a limit, if they had the same share of
// mistakes at each confidence as these. It reports false if the surest rows are wrong too often for more rows to help.
func RowsForThreshold(confidence []float64, wrong []bool, limit float64) (rows int, ok bool) {
	order := make([]int, len(confidence))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(confidence[b], confidence[a]) })
	const mostGrowth, mostRows = 20, 100_000
	least := max(len(order)+1, RowsToPromise(limit, 0))
	for rows = least; len(order) > 0 && rows <= min(mostGrowth*least, mostRows); rows += rows/20 + 1 {
		moreConfidence, moreWrong := make([]float64, rows), make([]bool, rows)
		for i := range rows {
			row := order[i*len(order)/rows]
			moreConfidence[i], moreWrong[i] = confidence[row], wrong[row]
		}
		if _, ok := ErrorThreshold(moreConfidence, moreWrong, limit); ok {
			return rows, true
		}
	}
	return 0, false
}

// Ratio returns part divided by whole, or 0 if whole is 0.
func Ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
