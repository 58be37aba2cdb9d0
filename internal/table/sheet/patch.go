package sheet

import (
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
)

// ErrNotInPlace reports that changes cannot be made in a file's own form. It can still be written anew, with [Table.CreateLike].
var ErrNotInPlace = errors.New("the file cannot be changed in place")

// A Change gives some of a record's cells new values, by column. The values are those that [Writer.Write] takes.
type Change struct {
	Record
	To map[int]any
}

// A Place is where a file holds a cell that was taken from within another: a column, and a path in its JSON.
type Place struct {
	Column int
	Path   []string
}

// A cellEdit is a new value for a place in a record. It stands for the text was, where that is not all that the place holds.
type cellEdit struct {
	Place
	value any
	was   string
}

// A rowEdit holds the edits of one of the file's own records, in the order of their columns.
type rowEdit struct {
	Record
	cells []cellEdit
}

// A patcher writes a file of one format with edits. The header is the file's own, and then any new columns.
type patcher func(w io.Writer, path string, header []string, rows iter.Seq2[rowEdit, error]) error

// Patch writes a copy of t's file to path in which only the changed cells differ. Changes has every record, in order.
// Header is t's, and then the names of columns to add. Like [Create], Patch refuses to replace the files in keep.
func (t *Table) Patch(path string, header []string, changes iter.Seq2[Change, error], keep ...string) error {
	file := t
	if t.source != nil {
		file = t.source
		header = slices.Concat(file.Header, header[len(t.Header):])
	}
	if file.patch == nil || !file.sameFormat(path) {
		return ErrNotInPlace
	}
	w, err := createPartial(path, keep)
	if err != nil {
		return err
	}
	defer w.Discard()
	err = file.patch(w.buffer, path, header, func(yield func(rowEdit, error) bool) {
		for change, err := range changes {
			var row rowEdit
			if err == nil {
				row, err = t.locate(change)
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	})
	if err != nil {
		return w.failed(err)
	}
	return w.Commit()
}

// sameFormat reports whether path has the extension of t's file, or the usual one of its format.
func (t *Table) sameFormat(path string) bool {
	own, wanted := extension(t.Name), extension(path)
	if encoders[own] == nil || own == ".ndjson" {
		return wanted == own || wanted == t.usualExtension
	}
	return wanted == own
}

// locate finds where the file holds each cell of a change.
func (t *Table) locate(change Change) (rowEdit, error) {
	row := rowEdit{Record: change.Record}
	if t.source != nil {
		if change.From == nil {
			return row, ErrNotInPlace
		}
		row.Record = *change.From
	}
	for column, v := range change.To {
		edit := cellEdit{Place: Place{Column: column}, value: v}
		switch {
		case t.source == nil:
		case column >= len(t.Header):
			edit.Column += len(t.source.Header) - len(t.Header)
		case change.Places[column] == nil:
			return row, ErrNotInPlace
		default:
			edit.Place, edit.was = *change.Places[column], change.Cells[column]
		}
		row.cells = append(row.cells, edit)
	}
	slices.SortFunc(row.cells, func(a, b cellEdit) int { return a.Column - b.Column })
	return row, nil
}

// text returns the new text of the edit's column, in a format that has only text.
func (e cellEdit) text(rec Record) (string, error) {
	if len(e.Path) == 0 {
		return cellTexts([]any{e.value})[0], nil
	}
	return e.setIn(strings.TrimSpace(rec.Cells[e.Column]), e.Path)
}
