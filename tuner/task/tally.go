package task

import (
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/tuner/measure"
)

// A tally counts the rows that are wanted as one label, given it, and both.
type tally struct{ right, wanted, given float64 }

func (c tally) f1() float64 { return stats.Ratio(2*c.right, c.wanted+c.given) }

func (c tally) addTo(metrics measure.Metrics, prefix string) {
	metrics[prefix+"precision"], metrics[prefix+"recall"], metrics[prefix+"f1"] = stats.Ratio(c.right, c.given), stats.Ratio(c.right, c.wanted), c.f1()
}

// f1Interval is that of the Jaccard index, a plain share of which F1 is a rising function.
func (c tally) f1Interval() [2]float64 {
	j := stats.Share(c.right, c.wanted+c.given-c.right)
	return [2]float64{2 * j[0] / (1 + j[0]), 2 * j[1] / (1 + j[1])}
}

func tallyOf(c measure.Count) tally {
	return tally{float64(c.Right), float64(c.Wanted), float64(c.Given)}
}

func total(counts map[string]measure.Count) (all measure.Count) {
	for _, c := range counts {
		all = all.Plus(c)
	}
	return all
}

// rowF1 returns the F1 of one row's items. To give none where none are wanted is right.
func rowF1(counts map[string]measure.Count) float64 {
	if all := total(counts); !all.Exact() {
		return all.F1()
	}
	return 1
}

// sumCounts adds up the counts of the scored outcomes. Those that have none are counted anew.
func sumCounts(outcomes []measure.Outcome, count func(measure.Outcome) map[string]measure.Count) map[string]measure.Count {
	totals := map[string]measure.Count{}
	for _, o := range outcomes {
		if o.Unscored {
			continue
		}
		if o.Counts == nil {
			o.Counts = count(o)
		}
		for name, c := range o.Counts {
			totals[name] = totals[name].Plus(c)
		}
	}
	return totals
}

// wholeRows returns the share of the scored outcomes that are wholly right.
func wholeRows(outcomes []measure.Outcome) float64 {
	var whole, rows float64
	for _, o := range outcomes {
		if o.Unscored {
			continue
		}
		if rows++; o.Score == 1 {
			whole++
		}
	}
	return stats.Ratio(whole, rows)
}
