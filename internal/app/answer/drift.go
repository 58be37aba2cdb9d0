package answer

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/answer/bulk"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/tuner"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Drift sets a version's answers to new rows beside those that it gave to its test rows.
type Drift struct {
	Now  catalog.Answers `json:"now"`
	Test catalog.Answers `json:"test"`
	// LabelsDiffer and ConfidenceDiffers mark a difference of more than chance.
	LabelsDiffer      bool `json:"labels_differ"`
	ConfidenceDiffers bool `json:"confidence_differs"`
}

// driftLevel is that of each of the two tests, so that together they are wrong at most one time in twenty.
const driftLevel = 0.025

// Summarize sums up outcomes. It is nil if none has a label.
func Summarize(outcomes []tuner.Outcome) *catalog.Answers {
	summary := bulk.Summary{Labels: map[string]int{}}
	for _, o := range outcomes {
		summary.Add(o.Answer)
	}
	return summary.Answers()
}

// findDrift returns nil unless there are answers on both sides.
func findDrift(v catalog.Version, now *catalog.Answers) *Drift {
	score := v.Score()
	if now == nil || score == nil || score.Answers == nil {
		return nil
	}
	test := *score.Answers
	return &Drift{*now, test, labelsPValue(now.Labels, test.Labels) <= driftLevel, confidencePValue(*now, test) <= driftLevel}
}

// LabelledRows counts the rows that got a label.
func LabelledRows(labels map[string]int) (n int) {
	for _, count := range labels {
		n += count
	}
	return n
}

// labelsPValue is a permutation test of Pearson's chi-squared, which also holds for rare labels.
func labelsPValue(a, b map[string]int) float64 {
	if LabelledRows(a) > LabelledRows(b) {
		a, b = b, a
	}
	both := maps.Clone(b)
	for label, count := range a {
		both[label] += count
	}
	var pool []int32
	var observed, totals []int
	for i, label := range slices.Sorted(maps.Keys(both)) {
		pool, observed, totals = append(pool, slices.Repeat([]int32{int32(i)}, both[label])...), append(observed, a[label]), append(totals, both[label])
	}
	n := LabelledRows(a)
	distance := func(counts []int) (sum float64) {
		for i, count := range counts {
			expected := float64(totals[i]) * float64(n) / float64(len(pool))
			sum += (float64(count) - expected) * (float64(count) - expected) / expected
		}
		return sum
	}
	const draws = 1999
	random, threshold, asFar := rand.New(rand.NewPCG(1, 2)), distance(observed)-stats.Tiny, 1.0
	for range draws {
		counts := make([]int, len(totals))
		for i := range n {
			j := i + random.IntN(len(pool)-i)
			pool[i], pool[j] = pool[j], pool[i]
			counts[pool[i]]++
		}
		if distance(counts) >= threshold {
			asFar++
		}
	}
	return asFar / (draws + 1)
}

// confidencePValue is Student's t-test of the two means.
func confidencePValue(a, b catalog.Answers) float64 {
	n, m, gap := float64(LabelledRows(a.Labels)), float64(LabelledRows(b.Labels)), math.Abs(a.Confidence-b.Confidence)
	if a.Confidence == 0 || b.Confidence == 0 || n+m < 3 || gap < stats.Tiny {
		return 1
	}
	variance := (n*a.ConfidenceSD*a.ConfidenceSD + m*b.ConfidenceSD*b.ConfidenceSD) / (n + m - 2)
	t := gap / math.Sqrt(max(variance, stats.Tiny*stats.Tiny)*(1/n+1/m))
	return 2 * distuv.StudentsT{Sigma: 1, Nu: n + m - 2}.Survival(t)
}
