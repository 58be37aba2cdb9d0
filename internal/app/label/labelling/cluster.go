package labelling

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// clusters groups the rows by spherical k-means. Each cluster lists its rows, the most typical first.
func (s space) clusters(k int, random *rand.Rand) [][]int {
	const rounds = 8
	centres := s.seeds(k, random)
	var clusters [][]int
	likeness := make([]float64, len(s.vectors))
	for range rounds {
		before := clusters
		clusters = make([][]int, len(centres))
		for row, v := range s.vectors {
			nearest := 0
			for c, centre := range centres {
				if dot := v.dot(centre); c == 0 || dot > likeness[row] {
					nearest, likeness[row] = c, dot
				}
			}
			clusters[nearest] = append(clusters[nearest], row)
		}
		if slices.EqualFunc(before, clusters, slices.Equal) {
			break
		}
		for c, rows := range clusters {
			clear(centres[c])
			for _, row := range rows {
				s.vectors[row].addTo(centres[c], 1)
			}
			scale(centres[c], 1)
		}
	}
	for _, rows := range clusters {
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(likeness[b], likeness[a]) })
	}
	return clusters
}

// seeds draws the first centres, each likely to be far from the others (k-means++; Arthur and Vassilvitskii, 2007).
func (s space) seeds(k int, random *rand.Rand) (centres [][]float32) {
	distances := slices.Repeat([]float64{2}, len(s.vectors))
	for range k {
		drawn, soonest := 0, math.Inf(1)
		for row, distance := range distances {
			if wait := random.ExpFloat64() / distance; wait < soonest {
				drawn, soonest = row, wait
			}
		}
		centre := make([]float32, s.size)
		s.vectors[drawn].addTo(centre, 1)
		for row, v := range s.vectors {
			distances[row] = min(distances[row], max(0, 1-v.dot(centre)))
		}
		centres, distances[drawn] = append(centres, centre), 0
	}
	return centres
}

// typical returns up to most free rows, from clusters for n more labels. Each is the most typical of the largest cluster
// that has the fewest labels so far (Hacohen et al., 2022).
func (p *Pool) typical(n, most int, labelled, free []int) (picked []int) {
	const mostClusters = 100
	clusters := p.topics.clusters(min(len(labelled)+n, mostClusters, len(p.rows)), rand.New(rand.NewPCG(p.seed, uint64(len(labelled)))))
	slices.SortStableFunc(clusters, func(a, b []int) int { return len(b) - len(a) })
	type place struct{ row, turn int }
	var places []place
	for _, rows := range clusters {
		turn := 0
		for _, row := range rows {
			if _, ok := slices.BinarySearch(labelled, row); ok {
				turn++
			}
		}
		for _, row := range rows {
			if _, ok := slices.BinarySearch(free, row); ok {
				places, turn = append(places, place{row, turn}), turn+1
			}
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return a.turn - b.turn })
	for _, place := range places[:min(most, len(places))] {
		picked = append(picked, place.row)
	}
	return picked
}
