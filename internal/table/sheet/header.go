package sheet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// titleLines is how far down a header is looked for.
const titleLines = 30

// findHeader sets the header and its line. It looks below the line that is set already.
func (t *Table) findHeader(opts Options) error {
	top, err := take(t.raw, headSize)
	if err != nil {
		return err
	}
	top = slices.DeleteFunc(top, func(rec Record) bool { return rec.Line <= t.headerLine || isRule(rec.Cells) })
	if len(top) == 0 {
		return Errorf("%s is empty: it needs a header and a row for each text", t.Name)
	}
	for _, sep := range separators {
		if t.Separator == "" && opts.Separator == "" && width(top[0].Cells) == 1 && countKnown(strings.Split(top[0].Cells[0], sep), opts.Known) > 1 {
			return t.Errorf(top[0].Line, "the whole row is in one cell: split it at %q (in Excel, with Text to Columns) and save the file again", sep)
		}
	}
	var at int
	switch {
	case opts.NoHeader:
		at = -1
	case opts.HeaderLine != 0:
		if at = slices.IndexFunc(top, func(rec Record) bool { return rec.Line == opts.HeaderLine }); at < 0 {
			return Errorf("%s has no header on line %d: check --header-line", t.Name, opts.HeaderLine)
		}
	default:
		at = t.guessHeader(top, opts)
	}
	if at < 0 {
		t.Header = make([]string, commonWidth(top))
		t.Format += ", no header"
		return nil
	}
	t.Header, t.headerLine = top[at].Cells, top[at].Line
	t.Spaced = t.Separator != "" && len(t.Header) > 1 && strings.HasPrefix(t.Header[1], " ") && strings.HasPrefix(t.Header[len(t.Header)-1], " ")
	t.widen(top[at+1:])
	if at > 0 {
		t.Format += fmt.Sprintf(", header on line %d", t.headerLine)
	}
	return nil
}

// guessHeader returns the index of the header among the first records, or -1.
func (t *Table) guessHeader(top []Record, opts Options) int {
	full := commonWidth(top)
	first := slices.IndexFunc(top, func(rec Record) bool { return width(rec.Cells) >= full && filled(rec.Cells) >= min(full, 2) })
	best, most := -1, 0
	for i, rec := range top[:min(len(top), titleLines)] {
		names := min(countKnown(rec.Cells, opts.Known), 2)
		isTitle := i < first && (len(rec.Cells) < full || top[i+1].Line > rec.Line+1 && !isData(top, first))
		if names == 1 && (isTitle || i > max(first, 0)+1 || isData(top, i) || opts.labelled(rec.Cells)) {
			continue // one name may also be a label, such as "question"
		}
		if names > most && nameLike(rec.Cells) {
			best, most = i, names
		}
	}
	if best >= 0 {
		unknownPhrase := func(cell string) bool { return isPhrase(cell) && !opts.Known(cell) }
		if most == 1 && slices.ContainsFunc(top[best].Cells, unknownPhrase) && !namesTexts(top, best, opts.Known) {
			t.warnOfHeader(top[best].Line)
		}
		return best
	}
	first = max(first, 0)
	if full == 1 && !startsWithName(top) || isData(top, first) || opts.labelled(top[first].Cells) || isShortText(top[first:]) || !nameLike(top[first].Cells) && !isSurvey(top[first:]) {
		if first > 0 && first < 4 && top[first].Line > top[first-1].Line+1 { // a title stands apart
			t.headerLine = top[first-1].Line
		}
		t.warnf("line %d does not look like a header and was read as a row; if it is one, pass --header-line %[1]d", top[first].Line)
		return -1
	}
	// A title with a separator in it is as wide as a header, but stands apart from it.
	if next := first + 1; next < len(top) && top[next].Line > top[first].Line+1 && nameLike(top[next].Cells) && !isData(top, next) && hasCategories(top[next+1:]) {
		first = next
	}
	if !nameLike(top[first].Cells) || first > 0 || full == 1 || slices.ContainsFunc(top[first].Cells, isPhrase) || !hasCategories(top[first+1:]) {
		t.warnOfHeader(top[first].Line)
	}
	return first
}

func (t *Table) warnOfHeader(line int) {
	t.warnf("line %d was read as the header; if it is not, pass --header-line or --no-header", line)
}

// labelled reports whether one cell is a known label, and no other names a column.
// A line with several labels heads a column for each.
func (o Options) labelled(cells []string) bool {
	others := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool {
		return slices.ContainsFunc(o.Labels, func(label string) bool { return strings.EqualFold(label, strings.TrimSpace(cell)) })
	})
	return len(others) == len(cells)-1 && countKnown(others, o.Known) == 0
}

// isPhrase reports whether a cell has several words, and is not written as a title.
func isPhrase(cell string) bool {
	words := strings.Fields(cell)
	return len(words) > 1 && !strings.ContainsFunc(words[len(words)-1], unicode.IsUpper)
}

// isShortText reports whether a first record has a few words where the next has
// a text not much longer, and no column of categories shows it up as a header.
func isShortText(top []Record) bool {
	for col, cell := range top[0].Cells {
		words := len(strings.Fields(cell))
		if words > 2 && isPhrase(cell) && len(top) > 1 && col < len(top[1].Cells) && isPhrase(top[1].Cells[col]) && len(strings.Fields(top[1].Cells[col])) <= 2*words {
			return !hasCategories(top[1:])
		}
	}
	return false
}

// namesTexts reports whether record i has a known name above a sentence, where a label would not stand.
func namesTexts(top []Record, i int, known func(string) bool) bool {
	for col, cell := range top[i].Cells {
		if i+1 < len(top) && col < len(top[i+1].Cells) && known(cell) && isPhrase(top[i+1].Cells[col]) {
			return true
		}
	}
	return false
}

// isSurvey reports whether a first record of sentences holds a form's questions, above their answers.
func isSurvey(top []Record) bool {
	return hasCategories(top[1:]) && (len(top) > 10 || !slices.ContainsFunc(top[0].Cells, func(cell string) bool { return !strings.Contains(cell, " ") }))
}

// widen adds unnamed columns to a header that is shorter than nearly all rows: one
// in front for the row numbers that R writes, or else at the end.
func (t *Table) widen(rows []Record) {
	full, alike := commonWidth(rows), 0
	numbered := full == len(t.Header)+1
	for _, rec := range rows {
		if width(rec.Cells) == full && !slices.ContainsFunc(rec.Cells[1:], func(cell string) bool { return strings.HasPrefix(cell, " ") }) {
			alike++
		}
		numbered = numbered && strings.Trim(rec.Cells[0], "0123456789") == ""
	}
	if t.Separator == "" || full <= len(t.Header) || alike < 2 || 10*alike < 9*len(rows) {
		return
	}
	at, where := len(t.Header), "last"
	if numbered {
		at, where, t.unnamedFirst = 0, "first", 1
	}
	t.Header = slices.Insert(t.Header, at, make([]string, full-len(t.Header))...)
	t.warnf("the rows have more cells than the header on line %d, so the %s column has no name; if that is wrong, fix the header", t.headerLine, where)
}

// startsWithName reports whether a single column starts with a word or two, and goes on with sentences.
func startsWithName(top []Record) bool {
	short := func(rec Record) bool { return len(strings.Fields(rec.Cells[0])) <= 2 }
	return len(top) > 1 && short(top[0]) && !strings.ContainsAny(top[0].Cells[0], ".!?") && !slices.ContainsFunc(top[1:min(len(top), 20)], short)
}

// commonWidth returns the width that most records have, the greater of two.
func commonWidth(records []Record) int {
	counts, best := map[int]int{}, 0
	for _, rec := range records {
		w := width(rec.Cells)
		if counts[w]++; counts[w] > counts[best] || counts[w] == counts[best] && w > best {
			best = w
		}
	}
	return best
}

func countKnown(cells []string, known func(string) bool) int {
	seen := map[string]bool{}
	for _, cell := range cells {
		if len(cell) < 200 && known(cell) {
			seen[strings.ToLower(cell)] = true
		}
	}
	return len(seen)
}

// nameLike reports whether most cells could be the names of columns, and not sentences.
func nameLike(cells []string) bool {
	sentences := 0
	for _, cell := range cells {
		if len(strings.Fields(cell)) > 4 || len(cell) > 60 {
			sentences++
		}
	}
	return 2*sentences < filled(cells)
}

// isData reports whether record i is like those below it: a cell comes again in
// its column, or is a number or an object.
func isData(top []Record, i int) bool {
	cells := top[i].Cells
	if len(cells) > 1 && slices.Equal(cells[len(cells)-2:], []string{"0", "1"}) && nameLike(cells) && filled(cells) == 2 {
		return false // what pandas calls columns without names
	}
	for col, cell := range cells {
		cell = strings.TrimSpace(cell)
		if _, err := strconv.ParseFloat(cell, 64); err == nil || strings.HasPrefix(cell, "{") {
			return true
		}
		for _, other := range top[i+1:] {
			if cell != "" && col < len(other.Cells) && strings.EqualFold(cell, strings.TrimSpace(other.Cells[col])) && !sameCells(cells, other.Cells) {
				return true
			}
		}
	}
	return false
}

// hasCategories reports whether some column has only values that come again, so
// that one which does not stands out.
func hasCategories(records []Record) bool {
	for col := range commonWidth(records) {
		counts, once := map[string]int{}, 0
		for _, rec := range records {
			if col < len(rec.Cells) && !blank(rec.Cells[col]) {
				counts[strings.ToLower(strings.TrimSpace(rec.Cells[col]))]++
			}
		}
		for _, count := range counts {
			if count == 1 {
				once++
			}
		}
		if len(counts) > 0 && 20*once <= len(records) {
			return true
		}
	}
	return false
}
