package columns

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
)

// A column is what the first records show of one column.
type column struct {
	index    int
	name     string // folded
	role     Role
	values   []string
	distinct int
	length   int // the mean, in bytes
	// These count values.
	numbers, objects, lists, prose int
}

func profile(t *sheet.Table, roles Roles) []column {
	columns := make([]column, len(t.Header))
	head := slices.DeleteFunc(slices.Clone(t.Head), func(rec sheet.Record) bool { return isTotal(rec.Cells) })
	for i := range columns {
		var values []string
		for _, rec := range head {
			if cell := strings.TrimSpace(rec.Cells[i]); cell != "" && (len(rec.Cells) <= len(columns) || i == 0) {
				values = append(values, Unquoted(cell))
			}
		}
		columns[i] = profileOf(i, Fold(customField.ReplaceAllString(strings.TrimSpace(t.Header[i]), "$1$2")), values)
		columns[i].role = roles[Title(t, i)]
	}
	return columns
}

// customField matches what helpdesks write around a name: "Category [list]", "Custom field (Category)".
var customField = regexp.MustCompile(`^(?:(.+) \[\w+\]|Custom field \((.+)\))$`)

func profileOf(index int, name string, values []string) column {
	c := column{index: index, name: name, values: values}
	seen := map[string]bool{}
	for _, cell := range values {
		c.length += len(cell)
		seen[strings.ToLower(cell)] = true
		switch _, isList := pyliteral.List(cell); {
		case isList:
			c.lists++
		case !strings.ContainsFunc(cell, unicode.IsLetter) && strings.ContainsFunc(cell, unicode.IsDigit):
			c.numbers++
		case cell[0] == '{':
			c.objects++
		case strings.ContainsFunc(cell, func(r rune) bool { return r == ' ' || r >= 0xe00 }): // or a script without spaces
			c.prose++
		}
	}
	c.distinct, c.length = len(seen), c.length/max(len(values), 1)
	return c
}

func (c column) mostly(count int) bool { return 2*count > len(c.values) }

// categorical reports whether the values are short and come again.
func (c column) categorical() bool {
	n := len(c.values)
	return n > 0 && c.length <= 60 && (2*c.distinct <= n || n < 20 && c.distinct < n && c.length <= 24)
}

// holds reports whether most of the values are among labels, in any case.
func (c column) holds(labels []string) bool {
	found := 0
	for _, v := range c.values {
		if slices.ContainsFunc(labels, func(label string) bool {
			return strings.EqualFold(label, v) || slices.ContainsFunc(itemsOf(v), func(item string) bool { return strings.EqualFold(label, item) })
		}) {
			found++
		}
	}
	return c.mostly(found)
}

func (c column) text() bool { return c.mostly(c.prose) && !c.categorical() }

// metadata reports whether a column is empty, or numbers or dates the rows. An id that stands in the text may be a field.
func (c *chooser) metadata(col column) bool {
	if len(col.values) == 0 || slices.Contains(otherNames, col.name) {
		return true
	}
	unique := col.distinct == len(col.values) && len(col.values) > 2
	_, err := strconv.Atoi(col.values[0])
	return unique && (strings.HasSuffix(col.name, "id") && !col.foundIn(c.table, c.Inputs) || col.name == "" && err == nil)
}

// foundIn reports whether most of the column's values, or of their items, stand in the text of their row.
func (c column) foundIn(t *sheet.Table, inputs []int) bool {
	found, all := 0, 0
	for _, rec := range t.Head {
		values := []string{rec.Cells[c.index]}
		if c.mostly(c.lists) {
			values = itemsOf(values[0])
		}
		for _, v := range values {
			if v = strings.TrimSuffix(strings.TrimSpace(v), ".0"); v == "" {
				continue
			}
			all++
			if slices.ContainsFunc(inputs, func(i int) bool {
				return strings.Contains(strings.ToLower(rec.Cells[i]), strings.ToLower(v)) || len(v) > 3 && fieldtype.SpelledIn(rec.Cells[i], v)
			}) {
				found++
			}
		}
	}
	return 2*found > all && (c.length > 1 || c.distinct > 2)
}
