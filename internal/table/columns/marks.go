package columns

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/value"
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

// markColumns returns the columns of marks, if there are several, and most rows have one mark or some have more.
func (c *chooser) markColumns(candidates []column) []column {
	marks := filter(candidates, func(col column) bool {
		return !slices.ContainsFunc(col.values, func(cell string) bool { _, ok := Mark(cell); return !ok })
	})
	var rowsWith [3]int // no mark, one, and more
	for _, rec := range c.table.Head {
		if isTotal(rec.Cells) {
			continue
		}
		count := 0
		for _, col := range marks {
			if set, _ := Mark(rec.Cells[col.index]); set {
				count++
			}
		}
		rowsWith[min(count, 2)]++
	}
	// Beside a column that could hold the labels, marks are more likely notes.
	otherLabels := len(filter(candidates, column.categorical)) > len(filter(marks, column.categorical))
	otherLabels = otherLabels || slices.ContainsFunc(marks, func(col column) bool { return slices.Contains(vagueNames, col.name) })
	if len(marks) < 2 || rowsWith[1] <= rowsWith[0] && rowsWith[2] == 0 && !c.req.Several || otherLabels && !c.req.Several && rowsWith[0]+rowsWith[2] > 0 {
		return nil
	}
	return marks
}

// askedMarks takes a column for each label, if the label column is a list of them.
func (c *chooser) askedMarks() bool {
	var found []int
	for name := range strings.SplitSeq(c.req.Label, ",") {
		i, err := c.find(strings.TrimSpace(name), labelFlag)
		if err != nil || slices.Contains(found, i) {
			return false
		}
		found = append(found, i)
	}
	if len(found) < 2 || c.req.Kind != Unknown && c.req.Kind != Labels {
		return false
	}
	c.Answers, c.Kind = found, Labels
	return true
}

// OneHot returns the names that are set in an object whose members are all true, false, 1 or 0.
func OneHot(cell string) (set []string, ok bool) {
	object, err := pyliteral.JSON(strings.TrimSpace(cell))
	members := sheet.Members([]byte(object))
	for _, m := range members {
		switch value.FromJSON(m.Value) {
		case "true", "1":
			set = append(set, m.Name)
		case "false", "0":
		default:
			return nil, false
		}
	}
	return set, err == nil && len(members) > 0
}

// allOneHot reports whether a column's objects are labels, and not fields that are true or false.
func allOneHot(table *sheet.Table, column int) bool {
	marked, unmarked := map[string]bool{}, 0
	for _, rec := range table.Head {
		set, ok := OneHot(rec.Cells[column])
		switch {
		case strings.TrimSpace(rec.Cells[column]) == "":
		case !ok || len(set) > 1:
			return false
		case len(set) == 0:
			unmarked++
		default:
			marked[set[0]] = true
		}
	}
	return len(marked) > 1 && 4*unmarked < len(table.Head)
}
