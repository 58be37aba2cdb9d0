package sheet

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"strings"

	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/textfile"
)

// A dialect says how lines divide into cells.
type dialect struct {
	sep   string // empty for one column
	plain bool   // quotes are text
}

// delimited returns the records of a text. One with quotes is read by encoding/csv.
// A line that has none, or that encoding/csv refuses, is split at its separators.
func (t *Table) delimited(text textfile.File, d dialect) Records {
	return func(yield func(Record, error) bool) {
		lines := &lineQueue{scanner: newLineScanner(text.Reader())}
		reader := csv.NewReader(lines)
		reader.Comma, reader.FieldsPerRecord = []rune(cmp.Or(d.sep, "\uffff"))[0], -1 // U+FFFF is no character
		for line, offset := 1, 0; lines.has(0); {
			first := strings.TrimLeft(lines.ahead[0], "\ufeff\x1a") // joined files keep their byte order marks, and DOS ends a file with ^Z
			rec := Record{Line: line, raw: first, offset: offset + len(lines.ahead[0]) - len(first)}
			lines.ahead[0] = first
			var err error
			if len(first) > MaxRowSize {
				err = t.tooLong(line)
			} else if d.plain || !strings.Contains(first, `"`) || !d.readCSV(&rec, reader, lines) {
				err = t.splitLine(&rec, d, lines.size)
				lines.used = 1
			}
			for i, cell := range rec.Cells {
				rec.Cells[i] = unescapeFormula(cell)
			}
			if !yield(rec, err) || err != nil {
				return
			}
			line, offset = line+lines.used, rec.offset+len(rec.raw)
			lines.ahead, lines.used, lines.size = lines.ahead[lines.used:], 0, 0
		}
		if err := lines.scanner.Err(); err != nil {
			yield(Record{}, t.cannotRead(err))
		}
	}
}

// readCSV fills in a record, and reports whether it keeps the rules of CSV.
func (d dialect) readCSV(rec *Record, reader *csv.Reader, lines *lineQueue) bool {
	cells, err := reader.Read()
	if err != nil || lines.size > MaxRowSize {
		return false
	}
	rec.Cells, rec.raw, rec.written = cells, strings.Join(lines.ahead[:lines.used], ""), make([]string, len(cells))
	firstLine, _ := reader.FieldPos(0)
	end, at, lineStart := len(strings.TrimRight(rec.raw, "\r\n")), lines.used, len(rec.raw)
	for i := len(cells) - 1; i >= 0; i-- {
		line, column := reader.FieldPos(i)
		for ; at > line-firstLine; at-- {
			lineStart -= len(lines.ahead[at-1])
		}
		start := lineStart + column - 1
		if rec.written[i] = rec.raw[start:end]; strings.Contains(rec.written[i], "\r") { // encoding/csv has made it a line feed
			cells[i] = strings.ReplaceAll(rec.raw[start+1:end-1], `""`, `"`)
		}
		end = start - len(d.sep)
	}
	return true
}

var (
	// looselyQuoted matches a quoted cell that may have spaces around it, or \" for a quote, as Spark and MySQL write it.
	looselyQuoted  = regexp.MustCompile(`^ *"((?:""|\\"|[^"])*)" *`)
	unescapeQuotes = strings.NewReplacer(`""`, `"`, `\"`, `"`)
)

// splitLine fills in a record from its one line. Searched is how many bytes encoding/csv read to find the record's end.
func (t *Table) splitLine(rec *Record, d dialect, searched int) error {
	for rest, more := strings.TrimRight(rec.raw, "\r\n"), true; more && len(rec.Cells) <= MaxColumns; { // the table refuses a wider record
		endsAt := func(n int) bool { return blank(rest[n:]) || d.sep != "" && strings.HasPrefix(rest[n:], d.sep) }
		cell, start := rest, strings.TrimLeft(rest, " ")
		if d.sep != "" {
			cell, _, _ = strings.Cut(rest, d.sep)
		}
		written := cell
		if n := pyliteral.Len(start); n > 0 && endsAt(len(rest)-len(start)+n) { // JSON that was pasted in without quotes
			cell, written = start[:n], rest[:len(rest)-len(start)+n]
		} else if !d.plain && strings.HasPrefix(start, `"`) {
			switch m := looselyQuoted.FindStringSubmatch(rest); {
			case m != nil && endsAt(len(m[0])):
				cell, written = unescapeQuotes.Replace(m[1]), m[0]
				rec.StrayQuote = rec.StrayQuote || strings.Contains(m[1], `\"`)
			case searched > MaxCellSize:
				return t.Errorf(rec.Line, "a quote opens a cell that is not closed within the limit of %d MiB: close the quote, or shorten the cell", MaxCellSize>>20)
			case m == nil:
				return t.Errorf(rec.Line, "a quote opens a cell and is never closed, or another quote in the row is out of place: close it or remove it, or pass --quotes plain if quotes are ordinary text in this file")
			case strings.HasSuffix(cell, `"`) && strings.Count(cell, `"`)%2 == 1:
				return t.Errorf(rec.Line, `a quoted cell has a quote inside it: write that quote twice, as in "He said ""no""", or pass --quotes plain if quotes are ordinary text in this file`)
			default:
				rec.StrayQuote = true
			}
		}
		rec.Cells, rec.written = append(rec.Cells, cell), append(rec.written, written)
		rest, more = strings.CutPrefix(rest[len(written):], d.sep)
		more = more && d.sep != ""
	}
	return nil
}

// A lineQueue hands encoding/csv one line at a time, so that it never reads past a record. It keeps
// those lines as they were written, and ends each with a line feed, the only end that encoding/csv knows.
type lineQueue struct {
	scanner *bufio.Scanner
	ahead   []string // from the start of the current record on
	used    int      // how many of them were handed on
	size    int      // of those, in bytes
	pending strings.Reader
}

func (q *lineQueue) has(i int) bool {
	if i == len(q.ahead) && q.scanner.Scan() {
		q.ahead = append(q.ahead, q.scanner.Text())
	}
	return i < len(q.ahead)
}

func (q *lineQueue) Read(p []byte) (int, error) {
	if q.pending.Len() == 0 {
		if q.size > MaxRowSize || !q.has(q.used) {
			return 0, io.EOF
		}
		q.pending.Reset(strings.TrimRight(q.ahead[q.used], "\r\n") + "\n")
		q.used, q.size = q.used+1, q.size+len(q.ahead[q.used])
	}
	return q.pending.Read(p)
}
