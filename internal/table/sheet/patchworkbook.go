package sheet

import (
	"errors"
	"io"
	"iter"
	"strconv"

	"github.com/xuri/excelize/v2"
)

func (t *Table) patchWorkbook(src *io.SectionReader, name string) patcher {
	return func(w io.Writer, _ string, header []string, rows iter.Seq2[rowEdit, error]) error {
		book, err := t.unpack(src)
		if err != nil {
			return err
		}
		defer book.Close()
		p := workbookPatch{book: book, sheet: name}
		if err := p.header(t, header); err != nil {
			return err
		}
		for row, err := range rows {
			for i := 0; err == nil && i < len(row.cells); i++ {
				var text string
				if text, err = row.cells[i].text(row.Record); err == nil {
					err = p.set(row.Line+p.moved, row.cells[i].Column, text)
				}
			}
			if err != nil {
				return err
			}
		}
		return book.Write(w)
	}
}

// A workbookPatch changes cells of one sheet. They keep their formats.
type workbookPatch struct {
	book  *excelize.File
	sheet string
	moved int // how far a new header has pushed the rows down
}

// header writes new names into the header and its repeats. A sheet with no header gets one, if it gets new columns.
func (p *workbookPatch) header(t *Table, names []string) (err error) {
	var lines []int
	if filled(t.Header) == 0 && len(names) > len(t.Header) {
		lines, p.moved, err = []int{t.Head[0].Line}, 1, p.book.InsertRows(p.sheet, t.Head[0].Line, 1)
	} else if filled(t.Header) > 0 && filled(names) > filled(t.Header) {
		for rec, err := range t.raw {
			if err != nil {
				return err
			} else if rec.Line >= t.headerLine && sameCells(rec.Cells, t.Header) {
				lines = append(lines, rec.Line)
			}
		}
	}
	for _, line := range lines {
		for i, name := range names {
			if i >= len(t.Header) {
				style, _ := p.book.GetCellStyle(p.sheet, cellName(line, len(t.Header)-1)) // a cell that has none has style 0
				err = errors.Join(err, p.book.SetCellStyle(p.sheet, cellName(line, i), cellName(line, i), style), p.set(line, i, name))
			} else if name != t.Header[i] {
				err = errors.Join(err, p.set(line, i, name))
			}
		}
	}
	return err
}

// set writes a number as a number and a truth value as one, unless the cell holds a text.
func (p *workbookPatch) set(line, column int, text string) error {
	cell := cellName(line, column)
	kind, err := p.book.GetCellType(p.sheet, cell)
	number, _ := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return err
	case text == "":
		return p.book.SetCellValue(p.sheet, cell, nil)
	case kind == excelize.CellTypeBool && (text == "TRUE" || text == "FALSE"):
		return p.book.SetCellBool(p.sheet, cell, text == "TRUE")
	case (kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber) && scalarKind(text) == "number" && plainNumber(number) == text:
		return p.book.SetCellValue(p.sheet, cell, number)
	}
	return p.book.SetCellStr(p.sheet, cell, text)
}

func cellName(line, column int) string {
	name, _ := excelize.CoordinatesToCellName(column+1, line) // a bad name fails where it is used
	return name
}
