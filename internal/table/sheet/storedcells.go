package sheet

import (
	"archive/zip"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"
)

// storedCells reads the types and styles of a sheet's cells, row by row. Excelize gives them
// only after it has loaded the whole sheet, which takes ten times the memory.
type storedCells struct {
	book     *excelize.File
	rows     *xml.Decoder
	row      storedRow // the last one read
	date1904 bool
	styles   map[int]*numberStyle
}

type storedRow struct {
	Line  int `xml:"r,attr"`
	Cells []struct {
		Name  string `xml:"r,attr"`
		Kind  string `xml:"t,attr"`
		Style int    `xml:"s,attr"`
	} `xml:"c"`
}

func newStoredCells(book *excelize.File, sheet io.Reader) *storedCells {
	props, _ := book.GetWorkbookProps() // the workbook has been read before
	s := &storedCells{book: book, rows: xml.NewDecoder(sheet), date1904: props.Date1904 != nil && *props.Date1904, styles: map[int]*numberStyle{}}
	s.rows.CharsetReader = charset.NewReaderLabel
	return s
}

// openSheet opens the part of a workbook that holds the sheet of that name.
func openSheet(src *io.SectionReader, name string) (io.ReadCloser, error) {
	archive, err := zip.NewReader(src, src.Size())
	if err != nil {
		return nil, err
	}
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

// addTo finds the numbers, dates and truth values among a record's raw cells, and writes them as people do. Records must come in order.
func (s *storedCells) addTo(rec *Record) error {
	for s.row.Line < rec.Line {
		token, err := s.rows.Token()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "row" {
			s.row = storedRow{Line: s.row.Line + 1} // a row need not give its number, nor a cell its name
			err = s.rows.DecodeElement(&s.row, &start)
		}
		if err != nil {
			return err
		}
	}
	rec.stored = map[int]any{}
	column := -1
	for _, cell := range s.row.Cells {
		column++
		if named, _, err := excelize.CellNameToCoordinates(cell.Name); err == nil {
			column = named - 1
		}
		if column >= len(rec.Cells) {
			continue
		}
		switch value, err := strconv.ParseFloat(strings.TrimSpace(rec.Cells[column]), 64); {
		case err == nil && cell.Kind == "b":
			rec.stored[column] = value != 0
		case err == nil && (cell.Kind == "" || cell.Kind == "n"):
			rec.stored[column] = number{value, s.style(cell.Style), s.date1904}
		default:
			continue
		}
		rec.Cells[column] = strings.ToUpper(fmt.Sprint(rec.stored[column]))
	}
	return nil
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
