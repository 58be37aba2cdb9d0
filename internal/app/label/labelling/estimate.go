package labelling

import (
	"slices"

	"github.com/prompttune/prompttune/internal/stats"
)

// An Estimate is the score of the pool's own guesses on the labelled rows that
// were picked at random. No row is guessed by a fit that saw its label.
type Estimate struct {
	// Labels counts the labelled rows that were fitted on, and Rows those that were scored.
	Labels int `json:"labels"`
	Rows   int `json:"rows"`
	// Score is the accuracy, or where a row has several labels, the mean of each row's F1.
	Score    float64    `json:"score"`
	Interval [2]float64 `json:"interval"`
}

// Curve returns up to so many estimates, all on the same rows, from ever more of the
// labels. The order lists keys as they were labelled; any others count as labelled first.
func (p *Pool) Curve(answers Answers, order []string, points int) (curve []Estimate) {
	const leastRows = 5
	labelled, turns := p.labelled(answers), map[string]int{}
	for i, key := range order {
		turns[key] = i + 1
	}
	slices.SortStableFunc(labelled, func(a, b int) int { return turns[p.rows[a].Key] - turns[p.rows[b].Key] })
	random := slices.DeleteFunc(slices.Clone(labelled), func(row int) bool { return answers[p.rows[row].Key].Pick != Random })
	if len(random) < leastRows {
		return nil
	}
	points = min(points, len(labelled)/leastRows)
	for point := 1; point <= points; point++ {
		n := len(labelled) * point / points
		own := p.fit(answers, labelled[:n])
		if own == nil {
			continue
		}
		var sum float64
		for _, row := range random {
			sum += overlap(own.guess(row).Labels, answers[p.rows[row].Key].Labels)
		}
		score := sum / float64(len(random))
		curve = append(curve, Estimate{n, len(random), score, stats.Wilson(score, len(random))})
	}
	return curve
}

// overlap returns the F1 of two sets of labels.
func overlap(a, b []string) float64 {
	if len(a)+len(b) == 0 {
		return 1
	}
	shared := slices.DeleteFunc(slices.Clone(a), func(label string) bool { return !slices.Contains(b, label) })
	return 2 * float64(len(shared)) / float64(len(a)+len(b))
}
