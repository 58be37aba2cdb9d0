package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/xuri/excelize/v2"
)

// An encoder writes one format. Its row function takes the header as row 0. Its
// end function completes the file if whole is set, and releases the encoder either way.
type encoder struct {
	row func(n int, cells []any) error
	end func(whole bool) error
}

var encoders = map[string]func(io.Writer) encoder{
	".csv":    func(w io.Writer) encoder { return delimitedEncoder(w, ',') },
	".tsv":    func(w io.Writer) encoder { return delimitedEncoder(w, '\t') },
	".jsonl":  func(w io.Writer) encoder { return jsonEncoder(w, "", "\n", "\n", "") },
	".ndjson": func(w io.Writer) encoder { return jsonEncoder(w, "", "\n", "\n", "") },
	".json":   func(w io.Writer) encoder { return jsonEncoder(w, "[\n", ",\n", "\n]\n", "[]\n") },
	".xlsx":   workbookEncoder,
}

func delimitedEncoder(w io.Writer, separator rune) encoder {
	out := csv.NewWriter(w)
	out.Comma = separator
	row := func(_ int, cells []any) error {
		texts := cellTexts(cells)
		for i, text := range texts {
			texts[i] = escapeFormula(text)
		}
		return out.Write(texts)
	}
	return encoder{row, func(bool) error { out.Flush(); return out.Error() }}
}

// jsonEncoder writes an object on each line, with its members in the columns' order.
func jsonEncoder(w io.Writer, before, between, after, empty string) encoder {
	var names []string
	last := empty
	row := func(n int, cells []any) error {
		if n == 0 {
			names = Unique(cellTexts(cells))
			return nil
		}
		pairs := make([]string, len(cells))
		for i, cell := range cells {
			pairs[i] = value.JSON(names[i]) + ":" + value.JSON(cell)
		}
		_, err := io.WriteString(w, before+"{"+strings.Join(pairs, ",")+"}")
		before, last = between, after
		return err
	}
	return encoder{row, func(bool) error { _, err := io.WriteString(w, last); return err }}
}

// workbookEncoder writes texts as strings, which a spreadsheet never runs.
func workbookEncoder(w io.Writer) encoder {
	book := excelize.NewFile()
	stream, _ := book.NewStreamWriter(book.GetSheetName(0)) // a new book has that sheet
	styles := map[*numberStyle]int{}
	row := func(n int, cells []any) error {
		first, err := excelize.CoordinatesToCellName(1, n+1)
		if err != nil {
			return Errorf("a workbook holds at most %d rows: write .csv or .jsonl", excelize.TotalRows)
		}
		row := make([]any, len(cells))
		for i, text := range cellTexts(cells) {
			if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
				return Errorf("row %d has a text longer than the %d characters that a workbook's cell holds: write .csv or .jsonl", n+1, excelize.TotalCellChars)
			}
			row[i] = text
			switch cell := cells[i].(type) {
			case nil, int, float64, bool:
				row[i] = cell
			case number:
				row[i] = numberCell(book, styles, cell)
			}
		}
		return stream.SetRow(first, row)
	}
	return encoder{row, func(whole bool) error {
		if !whole {
			return book.Close()
		}
		return errors.Join(stream.Flush(), book.Write(w), book.Close())
	}}
}

// cellTexts returns cells for a format that has only text.
func cellTexts(cells []any) []string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if s, ok := cell.(string); ok {
			texts[i] = s
		} else if s := value.JSON(cell); s != "null" {
			texts[i] = s
		}
	}
	return texts
}
