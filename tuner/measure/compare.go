package measure

import (
	"slices"

	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/tuner/internal/lists"
)

// A Verdict says how one prompt compares with another on held-out rows.
type Verdict string

// The verdicts. Better and Worse need a paired two-sided test at 5%.
const (
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Inconclusive Verdict = "inconclusive"
	Unmeasured   Verdict = "unmeasured" // no rows were held out
)

// A Comparison is a paired test of two prompts on the same rows.
type Comparison struct {
	Verdict Verdict `json:"verdict"`
	Gain    float64 `json:"gain"`
	// Higher and Lower count the rows whose score rose and fell.
	Higher int `json:"higher"`
	Lower  int `json:"lower"`
	// Fixed counts those of them that were wrong and are now right, and Broken the reverse.
	Fixed  int `json:"fixed"`
	Broken int `json:"broken"`
	// RowsToSettle is about how many rows would show a gain of this size, if the
	// verdict is inconclusive. It is zero where there is no difference to show.
	RowsToSettle int `json:"rows_to_settle,omitempty"`
}

// A Pairing is two prompts' outcomes on the rows that both have a score for.
type Pairing struct {
	Objective
	before, after []Outcome
	// gains holds each row's gain, if the objective is a mean over rows.
	gains []float64
	// Gain is the second score less the first, and SE its standard error.
	Gain, SE float64
}

// BothScored returns two prompts' outcomes on the rows that both have a score for.
func BothScored(first, second []Outcome) (before, after []Outcome) {
	for i := range min(len(first), len(second)) {
		if !first[i].Unscored && !second[i].Unscored {
			before, after = append(before, first[i]), append(after, second[i])
		}
	}
	return before, after
}

// Pair sets the outcomes of two prompts on the same rows, in the same order, side by side.
func (o Objective) Pair(before, after []Outcome) Pairing {
	p := Pairing{Objective: o}
	if p.before, p.after = BothScored(before, after); len(p.before) == 0 {
		return p
	}
	from, meanBefore := o.rowScores(p.before)
	to, meanAfter := o.rowScores(p.after)
	if meanBefore && meanAfter {
		for i := range to {
			p.gains = append(p.gains, to[i]-from[i])
		}
		p.Gain, p.SE = stats.MeanSE(p.gains)
		return p
	}
	p.Gain = o.Score(p.after) - o.Score(p.before)
	p.SE = stats.SD(stats.Bootstrap(len(p.before), 200, func(rows []int) float64 {
		return o.Score(lists.Pick(p.after, rows)) - o.Score(lists.Pick(p.before, rows))
	}))
	return p
}

// Compare tests whether the gain is more than chance. It swaps the two sides row by row;
// for rows that are right or wrong that is McNemar's exact test.
func (p Pairing) Compare() Comparison {
	if len(p.before) == 0 {
		return Comparison{Verdict: Unmeasured}
	}
	c := Comparison{Verdict: Inconclusive, Gain: p.Gain}
	for i, after := range p.after {
		switch before := p.before[i]; {
		case after.Score > before.Score+stats.Tiny:
			c.Higher++
			if before.wrong() && !after.wrong() {
				c.Fixed++
			}
		case after.Score < before.Score-stats.Tiny:
			c.Lower++
			if !before.wrong() && after.wrong() {
				c.Broken++
			}
		}
	}
	switch {
	case p.pValue() > 0.05:
		c.RowsToSettle = stats.RowsToSettle(p.Gain, p.SE, len(p.before))
	case p.Gain > 0:
		c.Verdict = Better
	default:
		c.Verdict = Worse
	}
	return c
}

func (p Pairing) pValue() float64 {
	if p.gains != nil {
		return meanPValue(slices.DeleteFunc(slices.Clone(p.gains), func(g float64) bool { return g == 0 }))
	}
	var differ []int
	for i, after := range p.after {
		if before := p.before[i]; before.Score != after.Score || before.Answer.Label != after.Answer.Label || before.Answer.Text != after.Answer.Text && after.Answer.Label == "" {
			differ = append(differ, i)
		}
	}
	before, after := slices.Clone(p.before), slices.Clone(p.after)
	return stats.SwapTest(len(differ), func(swapped []bool) float64 {
		for j, i := range differ {
			if before[i], after[i] = p.before[i], p.after[i]; swapped[j] {
				before[i], after[i] = after[i], before[i]
			}
		}
		return p.Score(after) - p.Score(before)
	})
}

// meanPValue tests the sum of the rows' gains, none of which is zero.
func meanPValue(gains []float64) float64 {
	var wins, losses int
	for _, gain := range gains {
		switch gain {
		case 1:
			wins++
		case -1:
			losses++
		}
	}
	if wins+losses == len(gains) {
		return stats.SignTest(wins, losses)
	}
	return stats.SwapTest(len(gains), func(swapped []bool) float64 {
		var sum float64
		for i, gain := range gains {
			if swapped[i] {
				gain = -gain
			}
			sum += gain
		}
		return sum
	})
}

func (o Outcome) wrong() bool { return o.Mistake != "" || o.Score == 0 }
