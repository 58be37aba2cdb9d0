package evidence

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sort"
)

// A Table holds fitted weights: a row of them for each feature, and a few more
// numbers. It reads its packed form in place, so a stored prompt needs no loading.
//
// Packed, it is little-endian: the counts of rows, columns and numbers (uint32);
// the numbers and each column's scale (float32); the features in rising order
// (uint32); and the cells, row by row (int8, in units of the column's scale).
type Table struct {
	Numbers []float64

	scales          []float64
	features, cells []byte
}

// Pack returns the packed table of some features, in rising order, and their rows of cells.
func Pack(numbers []float64, features []uint32, cells []float64, columns int) []byte {
	scales := make([]float64, columns)
	for i, cell := range cells {
		scales[i%columns] = max(scales[i%columns], math.Abs(cell)/math.MaxInt8)
	}
	var data []byte
	for _, count := range []int{len(features), columns, len(numbers)} {
		data = binary.LittleEndian.AppendUint32(data, uint32(count))
	}
	for _, number := range slices.Concat(numbers, scales) {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(number)))
	}
	for _, feature := range features {
		data = binary.LittleEndian.AppendUint32(data, feature)
	}
	for i, cell := range cells {
		data = append(data, byte(int8(math.Round(cell/cmp.Or(scales[i%columns], 1)))))
	}
	return data
}

var errDamaged = errors.New("its weights are damaged")

// unpack reads a packed table that must have so many columns and numbers.
func unpack(data []byte, columns, numbers int) (Table, error) {
	const header = 3
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(data[4*i:]) }
	if len(data) < 4*header || int64(word(1)) != int64(columns) || int64(word(2)) != int64(numbers) {
		return Table{}, errDamaged
	}
	start := 4 * (header + numbers + columns)
	if int64(len(data)) != int64(start)+int64(word(0))*int64(4+columns) {
		return Table{}, errDamaged
	}
	floats := make([]float64, numbers+columns)
	for i := range floats {
		if floats[i] = float64(math.Float32frombits(word(header + i))); math.IsNaN(floats[i]) || math.IsInf(floats[i], 0) {
			return Table{}, errDamaged
		}
	}
	end := start + 4*int(word(0))
	return Table{Numbers: floats[:numbers], scales: floats[numbers:], features: data[start:end], cells: data[end:]}, nil
}

// row returns a feature's cells, or nil if it has none.
func (t Table) row(feature uint32) []byte {
	at, found := sort.Find(len(t.features)/4, func(i int) int {
		return cmp.Compare(feature, binary.LittleEndian.Uint32(t.features[4*i:]))
	})
	if !found {
		return nil
	}
	return t.cells[at*len(t.scales):][:len(t.scales)]
}

// hashedRow is [Table.row] for features that are hashes. They are spread evenly, so a feature's value tells about where it is.
func (t *Table) hashedRow(feature uint32) []byte {
	n := int64(len(t.features) / 4)
	if n == 0 {
		return nil
	}
	at, featureAt := int64(feature)*n>>32, func(i int64) uint32 { return binary.LittleEndian.Uint32(t.features[4*i:]) }
	for range 2 {
		at = max(0, min(n-1, at+(int64(feature)-int64(featureAt(at)))*n>>32))
	}
	for at > 0 && featureAt(at) > feature {
		at--
	}
	for at < n-1 && featureAt(at) < feature {
		at++
	}
	if featureAt(at) != feature {
		return nil
	}
	return t.cells[at*int64(len(t.scales)):][:len(t.scales)]
}

// sum is [Table.times] for a tagger: its features all have the value 1, and it has few columns.
func (t *Table) sum(features []uint32) (sums [SpanClasses]float64) {
	for _, feature := range features {
		for column, cell := range t.hashedRow(feature) {
			sums[column] += cellValues[cell]
		}
	}
	for column, scale := range t.scales {
		sums[column] *= scale
	}
	return sums
}

// cellValues holds each cell's byte as a number, which is quicker to look up than to convert.
var cellValues = func() (values [256]float64) {
	for cell := range values {
		values[cell] = float64(int8(cell))
	}
	return values
}()

// times returns, for each column, the sum of a vector's values times their weights.
func (t Table) times(v Vector) []float64 {
	sums := make([]float64, len(t.scales))
	for i, feature := range v.Features {
		row, value := t.row(feature), float64(v.Values[i])
		sums := sums[:len(row)]
		for column, cell := range row {
			sums[column] += value * cellValues[cell]
		}
	}
	for column, scale := range t.scales {
		sums[column] *= scale
	}
	return sums
}
