package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An entry is a feature, by its place in a vocabulary, and its value in one row.
type entry struct {
	at    int32
	value float32
}

// A design holds rows' features as a regression sees them. A feature's value is
// less its mean if every row has it, and times its inverse document frequency.
// That makes one penalty suit words and any model's embeddings.
type design struct {
	features    []uint32
	mean, scale []float64
	// common marks the features that a fit has whatever their use, and limit is the most that it has in all.
	common []bool
	limit  int
	rows   [][]entry
	// want holds each row's classes. Unless a row can have several, it has exactly one.
	want    [][]int
	classes int
	several bool
}

// subset returns the design of some rows. Beyond the common features it has those
// whose presence depends most on those rows' classes, by the chi-squared statistic.
func (d design) subset(ctx context.Context, train []int) design {
	dependence, holders := make([]float64, len(d.features)), make([]float64, len(d.features))
	byClass, count := make([][]int, d.classes+1), make([]float64, len(d.features)) // the last is for rows with no class
	var members float64
	for _, row := range train {
		classes := d.want[row]
		if len(classes) == 0 {
			classes = []int{d.classes}
		}
		for _, class := range classes {
			byClass[class], members = append(byClass[class], row), members+1
		}
	}
	for _, rows := range byClass {
		clear(count)
		for _, row := range rows {
			for _, e := range d.rows[row] {
				dependence[e.at] += (2*count[e.at] + 1) * members / float64(len(rows)) // the count squared, over the class's share
				count[e.at]++
				holders[e.at]++
			}
		}
	}
	ranked := make([]int, len(d.features))
	for at := range ranked {
		if ranked[at], dependence[at] = at, dependence[at]/max(holders[at], 1)-holders[at]; d.common[at] {
			dependence[at] = math.Inf(1)
		}
	}
	slices.SortFunc(ranked, func(a, b int) int { return cmp.Or(cmp.Compare(dependence[b], dependence[a]), a-b) })
	kept := ranked[:min(d.limit, len(ranked))]
	slices.Sort(kept)
	sub, place := design{classes: d.classes, several: d.several}, make([]int32, len(d.features)) // from 1
	for i, at := range kept {
		place[at] = int32(i + 1)
		sub.features, sub.common = append(sub.features, d.features[at]), append(sub.common, d.common[at])
		sub.mean, sub.scale = append(sub.mean, d.mean[at]), append(sub.scale, d.scale[at])
	}
	var squares float64
	var entries []entry
	for i, row := range train {
		if ctx.Err() != nil {
			break
		}
		entries = entries[:0]
		for _, e := range d.rows[row] {
			if place[e.at] > 0 {
				entries = append(entries, entry{place[e.at] - 1, e.value})
			}
		}
		sub.rows, sub.want = append(sub.rows, slices.Clone(entries)), append(sub.want, d.want[row])
		squares += sub.squaredNorm(i) / float64(len(train))
	}
	floats.Scale(1/math.Sqrt(max(squares, 1e-4)), sub.scale)
	return sub
}

// vocabulary returns, in rising order, up to limit of the features that the most rows hold, and the place of each.
func vocabulary(holders map[uint32]int32, limit int) (features []uint32, index map[uint32]int32) {
	ranked := make([]uint64, 0, len(holders))
	for feature, count := range holders {
		ranked = append(ranked, uint64(count)<<32|uint64(feature))
	}
	slices.Sort(ranked)
	for _, r := range ranked[max(0, len(ranked)-limit):] {
		features = append(features, uint32(r))
	}
	slices.Sort(features)
	index = make(map[uint32]int32, len(features))
	for at, feature := range features {
		index[feature] = int32(at)
	}
	return features, index
}

func (d design) value(e entry) float64 { return (float64(e.value) - d.mean[e.at]) * d.scale[e.at] }

func (d design) squaredNorm(row int) (sum float64) {
	for _, e := range d.rows[row] {
		sum += d.value(e) * d.value(e)
	}
	return sum
}

// of returns a feature's part of a matrix that has a value for each feature and class.
func (d design) of(matrix []float64, at int32) []float64 {
	return matrix[int(at)*d.classes:][:d.classes]
}
