package embed

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// A Vector is an embedding as a server writes it.
type Vector []number

// A number refuses null, which llama-server writes for NaN and a float32 would read as zero.
type number float32

func (n *number) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseFloat(string(data), 32)
	*n = number(value)
	return err
}

// ErrNotVectors is the temporary failure of a response that cannot be read as embeddings.
var ErrNotVectors = errors.New("the response is not a list of embeddings, or holds a value that is not a number")

// Units scales the vectors that a server gave for so many texts to unit length. One that is all zeros stays so.
func Units(vectors []Vector, texts int) ([][]float32, error) {
	if len(vectors) != texts {
		return nil, fmt.Errorf("the response holds %d embeddings for %d texts", len(vectors), texts)
	}
	units := make([][]float32, len(vectors))
	for i, vector := range vectors {
		squares := 0.0
		for _, value := range vector {
			squares += float64(value) * float64(value)
		}
		if len(vector) == 0 {
			return nil, errors.New("the response holds an embedding that is empty")
		}
		length := cmp.Or(math.Sqrt(squares), 1)
		units[i] = make([]float32, len(vector))
		for j, value := range vector {
			units[i][j] = float32(float64(value) / length)
		}
	}
	return units, nil
}
