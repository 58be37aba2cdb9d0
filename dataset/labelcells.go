package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/value"
)

// A labelParser finds the labels in a cell.
type labelParser struct {
	// vectors reports that lists hold a 1 or a 0 for each label, whose name is its position.
	vectors bool
	// separator holds the forms of what joins labels, unless they are one of the known labels as they stand.
	separator string
	known     []string
}

func newLabelParser(table *sheet.Table, column int, opts Options) labelParser {
	p := labelParser{vectors: allVectors(table, column), known: slices.Concat(opts.Like.Labels, opts.Classes)}
	if opts.Task != Multilabel {
		return p
	}
	cells := map[string]bool{}
	for rec, err := range table.Records() {
		if err != nil || len(cells) > maxLabels { // the error comes again when the rows are read
			break
		}
		cells[strings.Clone(rec.Cells[column])] = true
	}
	p.separator = findJoining(slices.Sorted(maps.Keys(cells)), p.known).separator
	return p
}

// parse takes a list, an object of marks, labels that are joined, or one label.
func (p labelParser) parse(cell string) (labels []string, err error) {
	cell = columns.Unquoted(cell)
	trimmed := strings.TrimSpace(cell)
	noLabel := func() error {
		return fmt.Errorf("%s is no label: pass --task extraction, or name another column with --label-column", quote(trimmed))
	}
	if items, ok := pyliteral.List(trimmed); ok {
		for i, item := range items {
			switch text := value.FromJSON(item); {
			case item[0] == '[' || item[0] == '{':
				return nil, noLabel()
			case !p.vectors:
				labels = append(labels, text)
			case text == "1" || text == "true":
				labels = append(labels, strconv.Itoa(i))
			case text != "0" && text != "false":
				return nil, fmt.Errorf("the other rows' labels are lists of ones and zeros, and %s is not: correct it, or empty the cell", quote(trimmed))
			}
		}
		return labels, nil
	}
	switch {
	case strings.HasPrefix(trimmed, "{") && pyliteral.Len(trimmed) == len(trimmed):
		if labels, ok := columns.OneHot(trimmed); ok {
			return labels, nil
		} else if object, _ := pyliteral.JSON(trimmed); len(sheet.Members([]byte(object))) == 1 {
			only, _ := sheet.CellOf(sheet.Members([]byte(object))[0].Value)
			return p.parse(only)
		}
		return nil, noLabel()
	case strings.ContainsAny(trimmed, "\r\n"):
		return nil, fmt.Errorf("the label %s runs over several lines: close its quote, or pass --task judged if the answers are free text", quote(trimmed))
	case p.separator != "":
		return splitLabels(cell, p.separator, p.known), nil
	}
	return []string{cell}, nil
}

// splitLabels cuts a cell at each separator that is not inside a known label.
func splitLabels(cell, separator string, known []string) (labels []string) {
	pieces := cutAfter(columns.Unquoted(cell), separator)
	join := func(n int) string {
		return strings.TrimSpace(strings.TrimRight(strings.Join(pieces[:n], ""), separator))
	}
	for len(pieces) > 0 {
		n := 1
		for _, label := range known {
			if !strings.ContainsAny(label, separator) {
				continue
			} else if m := len(cutAfter(label, separator)); m > n && m <= len(pieces) && labelKey(join(m)) == labelKey(label) {
				n = m
			}
		}
		if label := join(n); label != "" {
			labels = append(labels, columns.Unquoted(label))
		}
		pieces = pieces[n:]
	}
	return labels
}

// cutAfter cuts a text after each of some characters.
func cutAfter(text, characters string) (pieces []string) {
	start := 0
	for i, r := range text {
		if end := i + utf8.RuneLen(r); strings.ContainsRune(characters, r) {
			pieces, start = append(pieces, text[start:end]), end
		}
	}
	return append(pieces, text[start:])
}

// A joining says whether cells hold several labels joined by a separator, as "bug|billing" does.
type joining struct {
	separator string // the likeliest, or empty if no cell has one between two pieces
	sure      bool
	example   string // such a cell, if it is likely enough for a warning
}

// findJoining looks for pieces that behave as labels do: they also stand alone, or in
// different places. "Austin, TX" and "Support|Login" do not. Among lists, a cell is joined only if that is sure.
func findJoining(cells, known []string) (best joining) {
	amongLists, known := false, slices.Clone(known)
	cells = slices.DeleteFunc(slices.Clone(cells), func(cell string) bool {
		items, ok := pyliteral.List(cell)
		for _, item := range items {
			known, amongLists = append(known, value.FromJSON(item)), true
		}
		return ok
	})
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	for _, separator := range columns.LabelSeparators {
		switch j := joinedBy(cells, separator, known); {
		case j.sure:
			return j
		case best.separator == "" && !amongLists:
			best = j
		}
	}
	return best
}

func joinedBy(cells []string, separator string, known []string) joining {
	type use struct {
		cells, place int
		isLabel      bool // it also stands alone, or in another place
	}
	uses := map[string]*use{}
	for _, label := range known {
		uses[labelKey(label)] = &use{isLabel: true}
	}
	var joined []string
	for _, cell := range cells {
		labels := splitLabels(cell, separator, known)
		if len(labels) > 1 && !strings.HasPrefix(strings.TrimSpace(cell), "{") {
			joined = append(joined, cell)
		}
		for i, label := range labels {
			key := labelKey(label)
			if uses[key] == nil {
				uses[key] = &use{place: i}
			}
			u := uses[key]
			u.cells, u.isLabel = u.cells+1, u.isLabel || len(labels) == 1 || u.place != i
		}
	}
	if len(joined) == 0 {
		return joining{}
	}
	j, allLabels := joining{separator: separator}, 0
	for _, cell := range joined {
		labels := splitLabels(cell, separator, known)
		if !slices.ContainsFunc(labels, func(label string) bool { return !uses[labelKey(label)].isLabel }) {
			allLabels, j.example = allLabels+1, cell
		}
		if j.example == "" && (separator[0] == '|' || slices.ContainsFunc(labels, func(label string) bool { return uses[labelKey(label)].cells > 1 })) {
			j.example = cell
		}
	}
	j.sure = 2*allLabels > len(joined) || allLabels > 0 && separator[0] == '|' && 5*allLabels > len(joined)
	return j
}

// allVectors reports whether a column's cells are lists of one length, of nothing but marks and missing values.
func allVectors(table *sheet.Table, column int) bool {
	length, ascending := 0, true
	for _, rec := range table.Head {
		items, ok := pyliteral.List(rec.Cells[column])
		if strings.TrimSpace(rec.Cells[column]) == "" {
			continue
		}
		if !ok || len(items) < 2 || length != 0 && len(items) != length {
			return false
		}
		for _, item := range items {
			if text := value.FromJSON(item); !slices.Contains([]string{"0", "1", "true", "false", ""}, text) && !missingValue.MatchString(text) {
				return false
			}
		}
		length, ascending = len(items), ascending && len(items) == 2 && value.FromJSON(items[0]) < value.FromJSON(items[1])
	}
	return !ascending // [0, 1] alone may be two labels
}
