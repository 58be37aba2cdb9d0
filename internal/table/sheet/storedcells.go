package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"
)

// storedCells reads the numbers, dates and truth values of a sheet, row by row.
// Excelize gives a cell's type and style only after it has loaded the whole sheet.
type storedCells struct {
	book     *excelize.File
	ownsBook bool
	part     io.ReadCloser
	rows     *xml.Decoder
	line     int          // of the last row read
	cells    []storedCell // of that row
	date1904 bool
	styles   map[int]*numberStyle
}

type storedCell struct {
	column, style int
	kind, value   string
}

// openStoredCells reads from book, or if that is nil, from one that it opens itself.
func (t *Table) openStoredCells(src *io.SectionReader, book *excelize.File, sheet string) (*storedCells, error) {
	archive, err := zip.NewReader(src, src.Size())
	if err != nil {
		return nil, t.damaged(err)
	}
	s := &storedCells{book: book, ownsBook: book == nil, styles: map[int]*numberStyle{}}
	if s.part, err = openSheet(archive, sheet); err != nil {
		return nil, t.damaged(err)
	}
	if s.ownsBook {
		if s.book, err = t.unpack(src); err != nil {
			return nil, errors.Join(err, s.part.Close())
		}
	}
	props, _ := s.book.GetWorkbookProps() // the workbook has been read before
	s.rows, s.date1904 = xml.NewDecoder(s.part), props.Date1904 != nil && *props.Date1904
	s.rows.CharsetReader = charset.NewReaderLabel
	return s, nil
}

// openSheet opens the part of an archive that holds the sheet of that name.
func openSheet(archive *zip.Reader, name string) (io.ReadCloser, error) {
	var listed struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
		Links []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	folder, slashed := "", strings.NewReplacer(`\`, "/").Replace
	for _, part := range archive.File {
		switch strings.ToLower(path.Base(slashed(part.Name))) {
		case "workbook.xml":
			folder = path.Dir(slashed(part.Name))
		case "workbook.xml.rels":
		default:
			continue
		}
		data, err := fs.ReadFile(archive, slashed(part.Name))
		if err == nil {
			err = xml.Unmarshal(data, &listed)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, sheet := range listed.Sheets {
		for _, link := range listed.Links {
			if sheet.Name != name || link.ID != sheet.ID {
				continue
			}
			target, absolute := strings.CutPrefix(slashed(link.Target), "/")
			if !absolute {
				target = path.Join(folder, target)
			}
			if i := slices.IndexFunc(archive.File, func(part *zip.File) bool { return strings.EqualFold(slashed(part.Name), target) }); i >= 0 {
				return archive.File[i].Open()
			}
		}
	}
	return nil, fs.ErrNotExist
}

// visit gives each number, date and truth value in the first columns of a line. Lines must be asked for in order.
func (s *storedCells) visit(line, columns int, use func(column int, v any)) error {
	for s.line < line {
		if err := s.readRow(); err != nil {
			return err
		}
	}
	for _, cell := range s.cells {
		value, notNumber := strconv.ParseFloat(cell.value, 64)
		switch {
		case s.line > line || cell.column < 0 || cell.column >= columns || notNumber != nil:
		case cell.kind == "b":
			use(cell.column, value != 0)
		case cell.kind == "" || cell.kind == "n":
			use(cell.column, number{value, s.style(cell.style), s.date1904})
		}
	}
	return nil
}

func (s *storedCells) readRow() error {
	s.line, s.cells = s.line+1, s.cells[:0]
	cell, inValue := storedCell{column: -1}, false
	for {
		token, err := s.rows.RawToken()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			attribute := func(name string) string {
				if i := slices.IndexFunc(token.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
					return token.Attr[i].Value
				}
				return ""
			}
			if inValue = token.Name.Local == "v"; token.Name.Local == "row" && attribute("r") != "" {
				s.line, _ = strconv.Atoi(attribute("r")) // the row's texts cannot be read either
			} else if token.Name.Local == "c" {
				cell = storedCell{column: cell.column + 1, kind: attribute("t")}
				cell.style, _ = strconv.Atoi(attribute("s")) // the default is 0
				if column, _, err := excelize.CellNameToCoordinates(attribute("r")); err == nil {
					cell.column = column - 1
				}
			}
		case xml.CharData:
			if inValue {
				cell.value = strings.TrimSpace(string(token))
				s.cells = append(s.cells, cell)
			}
		case xml.EndElement:
			if inValue = false; token.Name.Local == "row" {
				return nil
			}
		}
	}
}

// numberCell returns n as a cell of book. Styles holds the IDs that book has for earlier numbers' styles.
func numberCell(book *excelize.File, styles map[*numberStyle]int, n number) excelize.Cell {
	if _, ok := styles[n.style]; !ok {
		id, _ := book.NewStyle(&n.style.Style) // a format that cannot be made leaves the value as it is
		styles[n.style] = id
		_ = book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &n.date1904}) // a new book has them
	}
	return excelize.Cell{StyleID: styles[n.style], Value: n.value}
}

// style returns the number format of a style, always as the same pointer.
func (s *storedCells) style(id int) *numberStyle {
	if s.styles[id] == nil {
		s.styles[id] = new(numberStyle)
		if style, err := s.book.GetStyle(id); err == nil {
			s.styles[id] = newNumberStyle(style.NumFmt, style.CustomNumFmt)
		}
	}
	return s.styles[id]
}

// close releases s, which may be nil. Nothing was written, so nothing can fail.
func (s *storedCells) close() {
	if s != nil {
		if _ = s.part.Close(); s.ownsBook {
			_ = s.book.Close()
		}
	}
}
