package dataset

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/prompttune/prompttune/internal/text/neardup"
)

// An assigner gives whole groups of rows to the sides of a split, stratum by stratum.
type assigner struct {
	*splitter
	strata []stratum
	// take holds, by a group's first row, how many of its rows are used. In a
	// sample that is only a share, so that one large group cannot fill a part.
	take []int32
}

// A stratum is the rows with one label, or with one set of fields. Each side gets its share of them.
type stratum struct {
	rows   int
	random int     // how many of the rows were picked at random
	groups []int32 // their first rows
}

func newAssigner(p *splitter, rate float64) *assigner {
	n := p.set.Len()
	a := &assigner{splitter: p, strata: make([]stratum, slices.Max(p.set.strata)+1), take: make([]int32, n)}
	for i, root := range p.groups.Near[:n] {
		if p.sides[root] != inTestFile {
			a.strata[p.set.strata[i]].rows++
			a.take[root]++
			if !p.set.isChosen(i) {
				a.strata[p.set.strata[i]].random++
			}
		}
	}
	// A group with several labels counts for the rarest, which needs it most.
	stratumOf := slices.Clone(p.set.strata)
	for i, root := range p.groups.Near[:n] {
		if a.strata[p.set.strata[i]].rows < a.strata[stratumOf[root]].rows {
			stratumOf[root] = p.set.strata[i]
		}
	}
	for i := range a.strata {
		a.strata[i].groups = make([]int32, 0, a.strata[i].rows)
	}
	for root, size := range a.take {
		if size > 0 {
			a.take[root] = int32(math.Ceil(float64(size) * rate))
			a.strata[stratumOf[root]].groups = append(a.strata[stratumOf[root]].groups, int32(root))
		}
	}
	return a
}

// pick returns groups that are on one of the given sides, in an order that
// depends only on their texts and the salt. Of very many it returns only the
// first, though more than are needed for rows.
func (a *assigner) pick(st stratum, rows float64, salt uint64, from ...side) []int32 {
	rank := func(root int32) uint64 { return neardup.Mix(a.groups.Keys[root] ^ salt) }
	free := 0
	for _, root := range st.groups {
		if slices.Contains(from, a.sides[root]) {
			free++
		}
	}
	cutoff := (4*rows + 100) / float64(free) * math.MaxUint64
	var picked []int32
	for _, root := range st.groups {
		if slices.Contains(from, a.sides[root]) && float64(rank(root)) <= cutoff {
			picked = append(picked, root)
		}
	}
	slices.SortFunc(picked, func(x, y int32) int { return cmp.Compare(rank(x), rank(y)) })
	return picked
}

// assignTest gives the test about so many rows: a share of each stratum's
// random rows, but never its last group. It returns the number of rows.
func (a *assigner) assignTest(rows float64) int {
	random := 0
	for i, root := range a.groups.Near[:a.set.Len()] {
		if a.set.isChosen(i) {
			a.sides[root] = seen
		} else {
			random++
		}
	}
	total, quota, share := 0, 0.0, min(1, rows/float64(max(random, 1)))
	for _, st := range a.strata {
		quota = min(max(quota, -0.5), 0.5) + share*float64(st.random) // carry a rounding error to the next stratum, but not missing rows
		left := len(st.groups)
		for _, root := range a.pick(st, quota, 0, unused) {
			if size := float64(a.take[root]); left > 1 && size <= 2*quota {
				a.sides[root] = test
				quota, total, left = quota-size, total+int(size), left-1
			}
		}
	}
	return total
}

func (a *assigner) cancelTest() {
	for root, side := range a.sides {
		if side == test {
			a.sides[root] = unused
		}
	}
}

// shortage says why the test got too few rows.
func (a *assigner) shortage() string {
	if slices.Contains(a.set.chosen, true) && len(a.set.by) > 0 {
		return "a test row must have been picked at random, and never learned from; raise --teacher-calls, or give --test a file"
	}
	if slices.Contains(a.set.chosen, true) {
		return "a test row must have been picked at random, and never learned from; label more with label --next N --random 1, or give --test a file"
	}
	if slices.Contains(a.sides[:a.set.Len()], seen) {
		return "this prompt has learned from the others before; add new rows, or give --test a file"
	}
	return "the others are duplicates, or the only row with their label; add different rows, or give --test a file"
}

// rareClassRows is how many rows a sample keeps of each class, if it has them.
const rareClassRows = 6

// assignRest divides a share of the remaining groups evenly between learning and validation.
// The first group of each stratum is learned from.
func (a *assigner) assignRest(share float64) {
	var total [test]int32
	floor := float64(max(1, min(rareClassRows, maxSearchRowsManyClasses/len(a.strata))))
	for _, st := range a.strata {
		quota := float64(st.rows)
		if share < 1 {
			for _, root := range st.groups {
				if a.sides[root] == test {
					quota -= float64(a.take[root])
				}
			}
			quota = max(math.Round(share*quota), floor)
		}
		var have [test]int32
		for _, root := range a.pick(st, quota, neardup.Mix(a.seed), unused, seen) {
			if share < 1 && float64(have[learn]+have[validation]) >= quota {
				break
			}
			to := learn
			if have[learn] > 0 && cmp.Or(have[validation]-have[learn], total[validation]-total[learn]) < 0 {
				to = validation
			}
			a.sides[root] = to
			have[to] += a.take[root]
			total[to] += a.take[root]
		}
	}
}

// parts returns the rows of each side.
func (a *assigner) parts() map[side][]int32 {
	parts := map[side][]int32{}
	for i, root := range a.groups.Near[:a.set.Len()] {
		if side := a.sides[root]; side >= learn && a.take[root] > 0 {
			a.take[root]--
			parts[side] = append(parts[side], int32(i))
		}
	}
	return parts
}

// interleave shuffles rows so that every prefix holds each stratum in proportion.
func (s *Set) interleave(rows []int32, seed uint64) []int32 {
	random := rand.New(rand.NewPCG(seed, 0))
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	sizes, placed := map[int32]float64{}, map[int32]float64{}
	for _, i := range rows {
		sizes[s.strata[i]]++
	}
	type spot struct {
		row int32
		at  float64
	}
	spots := make([]spot, len(rows))
	for n, i := range rows {
		spots[n] = spot{i, (placed[s.strata[i]] + 0.5) / sizes[s.strata[i]]}
		placed[s.strata[i]]++
	}
	slices.SortStableFunc(spots, func(a, b spot) int { return cmp.Compare(a.at, b.at) })
	for n, spot := range spots {
		rows[n] = spot.row
	}
	return rows
}
