package labelling

import (
	"math"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/words"
)

// A vector holds some of a pool's features, by place.
type vector struct {
	at     []int32
	values []float32
}

func (v vector) dot(dense []float32) float64 {
	var sum float32
	for i, at := range v.at {
		sum += v.values[i] * dense[at]
	}
	return float64(sum)
}

func (v vector) addTo(dense []float32, weight float64) {
	for i, at := range v.at {
		dense[at] += float32(weight) * v.values[i]
	}
}

// scale gives values a length, unless all are zero.
func scale(values []float32, length float64) {
	var squares float64
	for _, v := range values {
		squares += float64(v) * float64(v)
	}
	for i := range values {
		values[i] *= float32(length / math.Sqrt(max(squares, 1e-12)))
	}
}

// A space holds a vector of unit length for each row.
type space struct {
	vectors []vector
	size    int // the number of features
}

// wordSpace weighs the features of the words source by their inverse document
// frequency, and leaves out those that only one row has.
func wordSpace(rows []Row) space {
	const mostBytes = 4000 // of a row: its start says what it is about
	features, holders := make([][]uint32, len(rows)), map[uint32]int{}
	for i, row := range rows {
		text := words.Join(row.Input)
		features[i] = evidence.Kinds[evidence.Words].Vector(evidence.Row{Text: text[:min(len(text), mostBytes)]}).Features
		for _, feature := range features[i] {
			holders[feature]++
		}
	}
	s, places := space{vectors: make([]vector, len(rows))}, map[uint32]int32{}
	for i := range rows {
		v := &s.vectors[i]
		for _, feature := range features[i] {
			if holders[feature] < 2 {
				continue
			}
			if _, ok := places[feature]; !ok {
				places[feature] = int32(len(places))
			}
			v.at, v.values = append(v.at, places[feature]), append(v.values, float32(math.Log(float64(1+len(rows))/float64(holders[feature]))))
		}
		scale(v.values, 1)
	}
	s.size = len(places)
	return s
}

// embeddingSpace takes out the embeddings' mean, which says what all the rows are about.
func embeddingSpace(embeddings [][]float32) space {
	s := space{size: len(embeddings[0])}
	mean, at := make([]float32, s.size), make([]int32, s.size)
	for j := range at {
		at[j] = int32(j)
	}
	for _, e := range embeddings {
		vector{at, e}.addTo(mean, -1/float64(len(embeddings)))
	}
	for _, e := range embeddings {
		values := append([]float32(nil), e...)
		vector{at, mean}.addTo(values, 1)
		scale(values, 1)
		s.vectors = append(s.vectors, vector{at, values})
	}
	return s
}

// join puts two spaces side by side, the second with a share of each vector's squared length.
func join(a, b space, share float64) space {
	s := space{size: a.size + b.size}
	for i, first := range a.vectors {
		v := vector{append([]int32(nil), first.at...), append(append([]float32(nil), first.values...), b.vectors[i].values...)}
		for _, at := range b.vectors[i].at {
			v.at = append(v.at, at+int32(a.size))
		}
		scale(v.values[:len(first.at)], math.Sqrt(1-share))
		scale(v.values[len(first.at):], math.Sqrt(share))
		s.vectors = append(s.vectors, v)
	}
	return s
}
