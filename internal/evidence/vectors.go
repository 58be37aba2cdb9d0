package evidence

import (
	"encoding/binary"
	"slices"
)

// PackVectors returns some embeddings, all of one length, in the form that [OpenVectors] reads.
func PackVectors(vectors [][]float32) []byte { return packVectors(nil, vectors) }

func packVectors(numbers []float64, vectors [][]float32) []byte {
	var features []uint32
	var cells []float64
	for i := 0; len(vectors) > 0 && i < len(vectors[0]); i++ {
		features = append(features, uint32(i))
		for _, vector := range vectors {
			cells = append(cells, float64(vector[i]))
		}
	}
	return Pack(numbers, features, cells, len(vectors))
}

// OpenVectors returns the function that gives an embedding's cosine with each of so many packed ones.
func OpenVectors(packed []byte, count int) (func(embedding []float32) []float64, error) {
	t, err := unpack(packed, count, 0)
	return func(embedding []float32) []float64 { return t.times(denseVector(Row{Embedding: embedding})) }, err
}

// A Scope says whether a row is near any of those that a source was fitted on.
type Scope int

// The scopes. Only a source that holds its rows' embeddings checks.
const (
	Unchecked Scope = iota
	InScope
	OutOfScope
)

// PackFamiliar returns rows' embeddings in the form that [Source.Within] reads. A row is
// out of scope if its cosine with the nearest of them is below the floor.
func PackFamiliar(vectors [][]float32, floor float64) []byte {
	return packVectors([]float64{floor}, vectors)
}

// Within returns a source whose opinions also have a [Scope]. With nothing packed, it is s itself.
func (s Source) Within(familiar []byte) (Source, error) {
	if len(familiar) == 0 {
		return s, nil
	}
	if len(familiar) < 8 {
		return nil, errDamaged
	}
	t, err := unpack(familiar, int(binary.LittleEndian.Uint32(familiar[4:])), 1)
	if err != nil || len(t.scales) == 0 {
		return nil, errDamaged
	}
	return func(row Row) Opinion {
		o := s(row)
		if o.Scope = InScope; slices.Max(t.times(denseVector(row))) < t.Numbers[0] {
			o.Scope = OutOfScope
		}
		return o
	}, nil
}
