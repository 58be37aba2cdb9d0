package sheet

import (
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
)

// A delimitedPatch gathers the edits of a delimited file.
type delimitedPatch struct {
	dialect
	table *Table
	// joiner is the separator, also for a file of one column that gets more.
	joiner string
	width  int  // of the new header
	grows  bool // every row gets more cells
	edits  []textfile.Edit
}

func (t *Table) patchDelimited(text textfile.File, d dialect) patcher {
	return func(w io.Writer, path string, header []string, rows iter.Seq2[rowEdit, error]) error {
		p := &delimitedPatch{dialect: d, table: t, joiner: cmp.Or(d.sep, ","), width: len(header), grows: len(header) > len(t.Header)}
		if d.sep == "" && extension(path) == ".tsv" {
			p.joiner = "\t"
		}
		if err := p.header(header); err != nil {
			return err
		}
		for row, err := range rows {
			if err == nil && (len(row.cells) > 0 || p.grows) {
				err = p.row(row)
			}
			if err != nil {
				return err
			}
		}
		slices.SortStableFunc(p.edits, func(a, b textfile.Edit) int { return a.Start - b.Start })
		return text.Splice(w, p.edits)
	}
}

// header writes new names into the header and its repeats. A file with no header gets one, if it gets new columns.
func (p *delimitedPatch) header(names []string) error {
	t := p.table
	if slices.Equal(names, t.Header) || filled(t.Header) == 0 && !p.grows {
		return nil
	} else if filled(t.Header) == 0 {
		first, cells := t.Head[0], make([]string, len(names))
		for i, name := range names {
			cells[i] = p.quote(name, false)
		}
		end := cmp.Or(first.raw[len(strings.TrimRight(first.raw, "\r\n")):], "\n")
		p.edits = append(p.edits, textfile.Edit{Start: first.offset, End: first.offset, Text: strings.Join(cells, p.joiner) + end})
		return nil
	}
	for rec, err := range t.raw {
		if err != nil {
			return err
		} else if rec.Line < t.headerLine || !sameCells(rec.Cells, t.Header[t.unnamedFirst:]) {
			continue
		}
		row := rowEdit{Record: rec}
		row.written = append(make([]string, t.unnamedFirst), rec.written...)
		for i, name := range names {
			if name != "" && (i >= len(t.Header) || name != t.Header[i]) {
				row.cells = append(row.cells, cellEdit{Place: Place{Column: i}, value: name})
			}
		}
		if err := p.row(row); err != nil {
			return err
		}
	}
	return nil
}

func (p *delimitedPatch) row(row rowEdit) error {
	line := strings.TrimRight(row.raw, "\r\n")
	cells := slices.Clone(row.written)
	allQuoted := len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return !blank(cell) && !p.isQuoted(cell) })
	// A text that holds the separator needs its quotes, now that the cells after it change.
	if at := row.joinedAt; row.joined > 0 {
		cells = slices.Replace(cells, at, at+row.joined+1, p.quote(row.Cells[at], false))
	} else if p.sep == "" && p.grows && !p.isQuoted(cells[0]) {
		cells[0] = p.quote(cells[0], false)
	}
	for len(cells) < p.width && (p.grows || len(cells) <= row.cells[len(row.cells)-1].Column) {
		cells = append(cells, "")
	}
	for _, edit := range row.cells {
		text, err := edit.text(row.Record)
		if err != nil {
			return err
		}
		old := cells[edit.Column]
		indent := old[:len(old)-len(strings.TrimLeft(old, " "))]
		if p.table.Spaced && edit.Column > 0 && text != "" {
			indent = cmp.Or(indent, " ")
		}
		cells[edit.Column] = indent + p.quote(escapeFormula(text), p.isQuoted(old) || blank(old) && allQuoted && text != "")
	}
	if p.plain && p.sep != "" && slices.ContainsFunc(cells, func(cell string) bool { return strings.ContainsAny(cell, p.sep+"\r\n") }) {
		return ErrNotInPlace
	}
	p.edits = append(p.edits, textfile.Edit{Start: row.offset, End: row.offset + len(line), Text: strings.Join(cells, p.joiner)})
	return nil
}

func (p *delimitedPatch) isQuoted(cell string) bool {
	cell = strings.Trim(cell, " ")
	return !p.plain && len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"'
}

func (p *delimitedPatch) quote(text string, always bool) string {
	if p.plain && p.sep != "" || !always && !strings.ContainsAny(text, p.joiner+"\"\r\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}
