package columns

import (
	"slices"
	"strings"
)

// Mark reads a cell of a column that stands for one label.
func Mark(cell string) (set, ok bool) {
	switch strings.ToLower(strings.TrimSpace(cell)) {
	case "1", "1.0", "true", "yes", "y", "x", "✓":
		return true, true
	case "0", "0.0", "false", "no", "n", "":
		return false, true
	}
	return false, false
}

// oneHot returns the columns of marks, if there are several and most rows that
// have a mark have just one. The rows with more are refused when they are read.
func (c *chooser) oneHot(candidates []column) []column {
	marks := filter(candidates, func(col column) bool {
		return !slices.ContainsFunc(col.values, func(cell string) bool { _, ok := Mark(cell); return !ok })
	})
	var rowsWith [3]int // no mark, one, and more
	for _, rec := range c.table.Head {
		count := 0
		for _, col := range marks {
			if set, _ := Mark(rec.Cells[col.index]); set {
				count++
			}
		}
		rowsWith[min(count, 2)]++
	}
	// Beside a column that could hold the labels, marks are more likely notes.
	rival := len(filter(candidates, column.categorical)) > len(filter(marks, column.categorical))
	if len(marks) < 2 || rowsWith[1] <= rowsWith[2] || rival && rowsWith[1] < len(c.table.Head) {
		return nil
	}
	return marks
}
