package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
)

// An offsetUnit is what the offsets of spans count: it gives the number of them in a character.
type offsetUnit struct {
	name string
	size func(rune) int
}

// Python counts characters, JavaScript and Java UTF-16 units, and Go and Rust bytes.
var offsetUnits = []offsetUnit{{"characters", func(rune) int { return 1 }}, {"UTF-16 units", utf16.RuneLen}, {"bytes", utf8.RuneLen}}

// cut returns the piece of text between two offsets, or "" if they lie outside it or within a character.
// It reports whether an offset lies within a word.
func (u offsetUnit) cut(text string, start, end int) (piece string, cutsWord bool) {
	from, to, offset, before := -1, -1, 0, ' '
	for i, r := range text + " " {
		switch offset {
		case start:
			from = i
		case end:
			to = i
		}
		cutsWord = cutsWord || (offset == start || offset == end) && words.Joined(before, r)
		if offset, before = offset+u.size(r), r; offset > end {
			break
		}
	}
	if from < 0 || to < 0 {
		return "", false
	}
	return text[from:to], cutsWord
}

// findUnit returns the unit in which most spans are whole words. It warns if two do equally well and give different texts.
func findUnit(s *Set, table *sheet.Table, answers, texts int) offsetUnit {
	faults, differ := make([]int, len(offsetUnits)), make([]sheet.Lines, len(offsetUnits))
	for rec, err := range table.Records() {
		if err != nil { // it comes again when the rows are read
			break
		}
		if utf8.RuneCountInString(rec.Cells[texts]) == len(rec.Cells[texts]) {
			continue
		}
		spans, _ := spansIn(rec.Cells[answers])
		for i, unit := range offsetUnits {
			differs := false
			for _, span := range spans {
				piece, cutsWord := unit.cut(rec.Cells[texts], span.Start, span.End)
				usual, _ := offsetUnits[0].cut(rec.Cells[texts], span.Start, span.End)
				differs = differs || piece != usual && span.Text == ""
				if piece == "" || span.Text != "" && piece != span.Text || span.Text == "" && (cutsWord || piece != strings.Trim(piece, " \t\n,，。")) {
					faults[i]++
				}
			}
			differ[i].AddIf(differs, rec.Line)
		}
	}
	best := slices.Index(faults, slices.Min(faults))
	if 2*faults[best] >= faults[0] { // a few misplaced spans are not enough to prefer another unit
		best = 0
	}
	if best > 0 {
		s.warnf("the spans' offsets were read as %s, since as characters they would cut words", offsetUnits[best].name)
	} else if faults[1] == faults[0] {
		s.warnOf(differ[1], "found %s where an emoji or a rare character comes before a span; offsets were read as characters, so if the tool counts UTF-16 units, give each span its \"text\"")
	}
	return offsetUnits[best]
}

func spansIn(cell string) (spans []columns.Span, ok bool) {
	items, ok := pyliteral.List(cell)
	spans = make([]columns.Span, len(items))
	for i := 0; ok && i < len(items); i++ {
		spans[i], ok = columns.SpanOf(items[i])
	}
	return spans, ok
}

// spansAsFields returns a list of spans as an object, with the pieces of the text for each type.
// It reports whether some offset lies within a word, as when they were counted in another text.
func spansAsFields(cell, text string, unit offsetUnit) (object string, cutsWord bool, err error) {
	spans, ok := spansIn(cell)
	if !ok {
		return "", false, fmt.Errorf(`the answer %s is not a list of spans like the others: write it as [[start, end, "type"]], or [] for none`, quote(cell))
	}
	slices.SortStableFunc(spans, func(a, b columns.Span) int { return cmp.Compare(a.Start, b.Start) })
	pieces, size, seen := map[string][]string{}, 0, map[[2]string]bool{}
	for _, span := range spans {
		if span.Text == "" {
			var cuts bool
			if span.Text, cuts = unit.cut(text, span.Start, span.End); span.Text == "" {
				return "", false, fmt.Errorf("the span from %d to %d is not within the text's %d characters: fix it, or name the text that it counts in with --content-column", span.Start, span.End, utf8.RuneCountInString(text))
			}
			cutsWord = cutsWord || cuts
		}
		if size += len(span.Text); size > sheet.MaxCellSize {
			return "", false, fmt.Errorf("the spans together are larger than the limit of %d MiB: remove some", sheet.MaxCellSize>>20)
		}
		if piece := strings.TrimSpace(span.Text); !seen[[2]string{span.Label, piece}] {
			seen[[2]string{span.Label, piece}] = true
			pieces[span.Label] = append(pieces[span.Label], piece)
		}
	}
	return value.JSON(pieces), cutsWord, nil
}
