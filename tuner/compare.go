package tuner

import (
	"slices"

	"github.com/prompttune/prompttune/internal/stats"
)

// Compare tests whether the prompt that gave after is better on a metric than the
// one that gave before. Both hold the same rows in the same order. The test swaps
// the two sides row by row; for rows that are right or wrong it is McNemar's exact test.
func Compare(t Task, metric string, before, after []Outcome) Comparison {
	return objective{task: t, name: metric}.pair(before, after).compare()
}

// A pairing is two prompts' outcomes on the rows that both have a score for.
type pairing struct {
	objective
	before, after []Outcome
	// gains holds each row's gain, if the objective is a mean over rows.
	gains    []float64
	gain, se float64
}

// bothScored returns two prompts' outcomes on the rows that both have a score for.
func bothScored(first, second []Outcome) (before, after []Outcome) {
	for i := range min(len(first), len(second)) {
		if !first[i].Unscored && !second[i].Unscored {
			before, after = append(before, first[i]), append(after, second[i])
		}
	}
	return before, after
}

func (o objective) pair(before, after []Outcome) pairing {
	p := pairing{objective: o}
	if p.before, p.after = bothScored(before, after); len(p.before) == 0 {
		return p
	}
	from, meanBefore := o.rowScores(p.before)
	to, meanAfter := o.rowScores(p.after)
	if meanBefore && meanAfter {
		for i := range to {
			p.gains = append(p.gains, to[i]-from[i])
		}
		p.gain, p.se = stats.MeanSE(p.gains)
		return p
	}
	p.gain = o.score(p.after) - o.score(p.before)
	p.se = stats.SD(stats.Bootstrap(len(p.before), 200, func(rows []int) float64 {
		return o.score(pick(p.after, rows)) - o.score(pick(p.before, rows))
	}))
	return p
}

func (p pairing) compare() Comparison {
	if len(p.before) == 0 {
		return Comparison{Verdict: Unmeasured}
	}
	c := Comparison{Verdict: Inconclusive, Gain: p.gain}
	for i, after := range p.after {
		switch gain := after.Score - p.before[i].Score; {
		case gain > stats.Tiny:
			c.Fixed++
		case gain < -stats.Tiny:
			c.Broken++
		}
	}
	switch {
	case p.pValue() > 0.05:
		c.RowsToSettle = stats.RowsToSettle(p.gain, p.se, len(p.before))
	case p.gain > 0:
		c.Verdict = Better
	default:
		c.Verdict = Worse
	}
	return c
}

func (p pairing) pValue() float64 {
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
		return p.score(after) - p.score(before)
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
