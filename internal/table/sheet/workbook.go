package sheet

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

func (t *Table) openWorkbook(src *io.SectionReader, opts Options) error {
	if err := t.checkArchive(src); err != nil {
		return err
	}
	name, err := t.chooseSheet(src, opts)
	if err != nil {
		return err
	}
	t.Format, t.fromExcel = fmt.Sprintf("workbook, sheet %q", name), true
	t.patch, t.usualExtension = t.patchWorkbook(src, name), ".xlsx"
	t.raw = func(yield func(Record, error) bool) {
		book, err := t.unpack(src)
		if err != nil {
			yield(Record{}, err)
			return
		}
		defer book.Close()
		t.sheetRecords(src, book, name)(yield)
	}
	if err := t.findHeader(opts); err != nil {
		return err
	}
	// A sheet's cells know their column, so one beyond the header is in a column without a name.
	for rec, err := range t.Records() {
		if err != nil {
			return err
		}
		t.Header = append(t.Header, make([]string, len(rec.Cells)-len(t.Header))...)
		t.Lines++
	}
	return nil
}

// checkArchive refuses, before anything is unpacked, an archive that is too large or no workbook.
func (t *Table) checkArchive(src *io.SectionReader) error {
	archive, err := zip.NewReader(src, src.Size())
	if err != nil {
		return t.damaged(err)
	}
	var size uint64
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, MaxUnpacked+1); size > MaxUnpacked {
			return t.unpacksTooFar()
		}
	}
	if !slices.ContainsFunc(archive.File, func(part *zip.File) bool { return strings.HasSuffix(strings.ToLower(part.Name), "workbook.xml") }) {
		return Errorf("%s is a zip archive, and not an .xlsx workbook: unpack it, or save the table as .xlsx or CSV", t.Name)
	}
	for _, part := range archive.File {
		name := strings.ToLower(part.Name)
		if part.UncompressedSize64 > MaxCellSize && (strings.Contains(name, "worksheets/") || strings.Contains(name, "sharedstrings")) {
			if err := t.checkCells(part); err != nil {
				return err
			}
		}
	}
	return nil
}

var cellTag = regexp.MustCompile(`^(?:\w+:)?(?:c|si|row)(?: r="(\w+)")?[ >/]`)

// checkCells refuses a part with a cell that is too large. The XML decoder would hold
// such a cell many times over, so this counts the text between tags as it streams by.
func (t *Table) checkCells(part *zip.File) error {
	r, err := part.Open()
	if err != nil {
		return t.damaged(err)
	}
	defer r.Close()
	where, size, atTag := "", 0, false
	for xml := bufio.NewReaderSize(r, 64<<10); ; {
		chunk, err := xml.ReadSlice('<')
		if atTag {
			tag, text, _ := bytes.Cut(chunk, []byte(">"))
			if m := cellTag.FindSubmatch(chunk[:min(len(chunk), len(tag)+1, 24)]); m != nil {
				where, size = string(m[1]), 0
			}
			chunk = text
		}
		// An escape such as &amp; is one character.
		if size += len(bytes.TrimSuffix(chunk, []byte("<"))) - 3*bytes.Count(chunk, []byte("&")); size > MaxCellSize {
			return Errorf("%s has a cell larger than the limit of %d MiB%s: shorten it or remove the row", t.Name, MaxCellSize>>20, strings.TrimSuffix(" at "+where, " at "))
		}
		switch atTag = err == nil; {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return t.damaged(err)
		}
	}
}

func (t *Table) unpack(src *io.SectionReader) (*excelize.File, error) {
	book, err := excelize.OpenReader(io.NewSectionReader(src, 0, src.Size()), excelize.Options{UnzipSizeLimit: MaxUnpacked})
	if err != nil {
		return nil, t.damaged(err)
	}
	return book, nil
}

func (t *Table) damaged(err error) error {
	return Errorf("%s is a damaged workbook (%w): save it again, or as CSV", t.Name, err)
}

// chooseSheet returns the sheet named, or else the visible one with the best header.
// Between equals, a table wins over a few lines of notes, and then the first.
func (t *Table) chooseSheet(src *io.SectionReader, opts Options) (string, error) {
	book, err := t.unpack(src)
	if err != nil {
		return "", err
	}
	defer book.Close()
	var candidates []string
	best, most := "", -1
	for _, name := range book.GetSheetList() {
		if opts.Sheet != "" && strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(opts.Sheet)) {
			return name, nil
		}
		top, _ := take(t.sheetRecords(src, book, name), titleLines) // a chart has no rows
		if visible, _ := book.GetSheetVisible(name); !visible || len(top) == 0 {
			continue
		}
		candidates = append(candidates, name)
		for _, rec := range top {
			if score := min(countKnown(rec.Cells, opts.Known), 2)*(titleLines+1) + len(top); score > most {
				best, most = name, score
			}
		}
	}
	switch {
	case opts.Sheet != "":
		return "", Errorf("%s has no sheet %q: give --sheet one of %q", t.Name, opts.Sheet, book.GetSheetList())
	case len(candidates) == 0:
		return "", Errorf("%s is empty: it needs a header and a row for each text", t.Name)
	case len(candidates) > 1:
		t.warnf("only sheet %q of %q was read; choose another with --sheet", best, candidates)
	}
	return best, nil
}

// sheetRecords returns the values that a sheet's cells hold, whatever their formats show of them.
func (t *Table) sheetRecords(src *io.SectionReader, book *excelize.File, name string) Records {
	return func(yield func(Record, error) bool) {
		part, err := openSheet(src, name)
		if err != nil {
			yield(Record{}, t.damaged(err))
			return
		}
		defer part.Close()
		stored := newStoredCells(book, part)
		rows, err := book.Rows(name)
		if err != nil {
			yield(Record{}, t.damaged(err))
			return
		}
		defer rows.Close()
		for line, size := 1, 0; err == nil && rows.Next(); line++ {
			rec := Record{Line: line}
			if rec.Cells, err = rows.Columns(excelize.Options{RawCellValue: true}); err == nil && slices.ContainsFunc(rec.Cells, isNumber) {
				err = stored.addTo(&rec)
			}
			for _, cell := range rec.Cells {
				size += len(cell)
			}
			if size > MaxUnpacked {
				yield(Record{}, t.unpacksTooFar())
				return
			} else if err == nil && !yield(rec, nil) {
				return
			}
		}
		if err == nil {
			err = rows.Error()
		}
		if err != nil {
			yield(Record{}, t.damaged(err))
		}
	}
}

func isNumber(cell string) bool {
	return cell != "" && strings.TrimLeft(cell, "0123456789+-.eE") == ""
}
