package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"gonum.org/v1/gonum/mathext"
)

// A Known is a labelled row's embedding.
type Known struct {
	Vector  []float32
	Classes []int
	// Group is shared by near-duplicates.
	Group int
}

func (k Known) sharesAClass(other Known) bool {
	return len(k.Classes)+len(other.Classes) == 0 || slices.ContainsFunc(k.Classes, func(c int) bool { return slices.Contains(other.Classes, c) })
}

// Familiar returns the packed vectors of some of the rows, and the cosine with the nearest of them below which a text
// is out of scope. It returns nil if near rows share a class no more often than any two do: the vectors then say
// nothing about the task, and so nothing about what lies outside it.
func Familiar(ctx context.Context, rows []Known) ([]byte, error) {
	// mostNumbers bounds both the stored bytes and the work for each answer.
	const mostRows, mostNumbers, mostProbes = 1500, 600_000, 600
	// outside is the share of the rows themselves that lie below the floor.
	const outside = 0.06
	if rows = slices.DeleteFunc(slices.Clone(rows), func(k Known) bool { return len(k.Vector) == 0 }); len(rows) == 0 {
		return nil, nil
	}
	kept := eachClassInTurn(rows, min(mostRows, mostNumbers/len(rows[0].Vector)))
	vectors := make([][]float32, len(kept))
	for i, k := range kept {
		vectors[i] = k.Vector
	}
	cosines, err := evidence.OpenVectors(evidence.PackVectors(vectors), len(vectors))
	if err != nil {
		return nil, err
	}
	var likeness []float64
	var agreeing, byChance, variance float64
	for i, probes := 0, min(mostProbes, len(rows)); i < probes && goesOn(ctx, i, probes); i++ {
		row, nearest, best := rows[i*len(rows)/probes], -1, math.Inf(-1)
		var others, alike float64
		for at, cosine := range cosines(row.Vector) {
			if kept[at].Group == row.Group {
				continue
			}
			if others++; row.sharesAClass(kept[at]) {
				alike++
			}
			if cosine > best {
				nearest, best = at, cosine
			}
		}
		if nearest < 0 {
			continue
		}
		if likeness = append(likeness, best); row.sharesAClass(kept[nearest]) {
			agreeing++
		}
		byChance, variance = byChance+alike/others, variance+alike/others*(1-alike/others)
	}
	if ctx.Err() != nil || agreeing <= byChance+3*math.Sqrt(variance) {
		return nil, context.Cause(ctx)
	}
	floor, _ := floorOf(likeness, outside)
	return evidence.PackFamiliar(vectors, floor), nil
}

// eachClassInTurn returns up to n of the rows, so that a rare class keeps its own.
func eachClassInTurn(rows []Known, n int) []Known {
	order, turn, taken := make([]int, len(rows)), make([]int, len(rows)), map[int]int{}
	for i, row := range rows {
		order[i] = i
		class := -1
		if len(row.Classes) > 0 {
			class = slices.MinFunc(row.Classes, func(a, b int) int { return taken[a] - taken[b] })
		}
		turn[i] = taken[class]
		taken[class]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(turn[a], turn[b]) })
	return lists.Pick(rows, order[:min(n, len(order))])
}

// floorOf returns the likeness below which a share of the rows lie, and that of most rows. The floor
// is lower where rows are so alike that any change to one would put it below.
func floorOf(likeness []float64, share float64) (floor, usual float64) {
	const leastGap = 0.3
	slices.Sort(likeness)
	usual = likeness[len(likeness)/2]
	// The Harrell-Davis quantile averages the values around that share, so on few rows it varies less than any one of them.
	n := float64(len(likeness))
	below := func(i int) float64 { return mathext.RegIncBeta(share*(n+1), (1-share)*(n+1), float64(i)/n) }
	for i, value := range likeness {
		floor += value * (below(i+1) - below(i))
	}
	return min(floor, usual-leastGap*min(usual, 1-usual)), usual
}
