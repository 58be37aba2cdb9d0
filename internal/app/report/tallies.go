package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/tuner"
)

// A Tally is how one label, or the items of one field, fared on some rows.
type Tally struct {
	Name string
	tuner.Count
	// MissedRows lack something that they want, and ExtraRows have something that they do not.
	MissedRows, ExtraRows Places
}

// Missed counts what was wanted and not given.
func (t Tally) Missed() int { return t.Wanted - t.Right }

// Extra counts what was given and not wanted.
func (t Tally) Extra() int { return t.Given - t.Right }

// Precision returns the share of what was given that is right.
func (t Tally) Precision() float64 { return float64(t.Right) / float64(max(t.Given, 1)) }

// Recall returns the share of what was wanted that was given.
func (t Tally) Recall() float64 { return float64(t.Right) / float64(max(t.Wanted, 1)) }

// F1 returns the harmonic mean of precision and recall.
func (t Tally) F1() float64 { return float64(2*t.Right) / float64(max(t.Wanted+t.Given, 1)) }

// tallies adds up the outcomes' counts, for each name that was wanted or given. Those with the most mistakes come first.
func tallies(outcomes []tuner.Outcome) []Tally {
	byName := map[string]Tally{}
	for i, o := range outcomes {
		for name, c := range o.Counts {
			t := byName[name]
			t.Name, t.Count = name, tuner.Count{Right: t.Right + c.Right, Wanted: t.Wanted + c.Wanted, Given: t.Given + c.Given}
			if c.Right < c.Wanted {
				t.MissedRows = append(t.MissedRows, i)
			}
			if c.Right < c.Given {
				t.ExtraRows = append(t.ExtraRows, i)
			}
			if t.Wanted+t.Given > 0 {
				byName[name] = t
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Tally) int {
		return cmp.Or(b.Missed()+b.Extra()-a.Missed()-a.Extra(), cmp.Compare(a.Name, b.Name))
	})
}
