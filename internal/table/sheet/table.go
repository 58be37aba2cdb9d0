// Package sheet reads and writes tables of text: delimited files, JSON,
// workbooks and Parquet. It streams both ways, and knows nothing of what the columns mean.
package sheet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/traffic"
	"github.com/prompttune/prompttune/llm"
)

// The limits of what is read.
const (
	MaxFileSize = 1 << 30
	MaxLines    = 20_000_000
	MaxCellSize = 1 << 20
	MaxRowSize  = 8 << 20
	MaxColumns  = 2000
	MaxNesting  = 32
	// MaxUnpacked limits a workbook's parts together, and the cells of a workbook or a Parquet file, however often a value repeats.
	MaxUnpacked = 512 << 20
)

// headSize is how many records are looked at to work out a file's layout.
const headSize = 1000

// ErrData marks an error as the fault of a file, or of the options for reading it.
var ErrData = errors.New("bad data")

// Errorf returns an error that matches [ErrData].
func Errorf(format string, args ...any) error { return errkind.Errorf(ErrData, format, args...) }

// Options settle what a file leaves open. The zero value works.
type Options struct {
	Sheet     string
	Separator string
	Encoding  string
	// Quotes is "csv" or "plain".
	Quotes     string
	HeaderLine int
	NoHeader   bool
	// Known reports whether a cell is a likely name for a column.
	Known func(cell string) bool
	// Labels are values that rows are known to hold, so a line with one is no header.
	Labels []string
}

// A Record is one row of a file.
type Record struct {
	// Line is where the record starts. No two records of a table share one.
	Line int
	// Cells has a cell for each column. A delimited file's record may have more.
	Cells []string
	// JSON marks the cells that were not strings in a JSON file. Such a cell holds
	// JSON, or nothing for null. It is nil for other formats.
	JSON []bool
	// Short reports that cells were missing, and StrayQuote that a quote broke the rules of CSV.
	Short, StrayQuote bool
	// Unanswered reports that the tool which wrote the row has no answer for it, so empty cells do not mean "none".
	Unanswered bool
	// Turns holds, by column, the messages of each cell that is a conversation as one text, and Tools the JSON of the tools that it was offered.
	Turns map[int][]llm.Message
	Tools string
	// From is the file's own record, if this one was made from it, and Places says where that holds each cell.
	// Both are nil where a change cannot be written back.
	From   *Record
	Places []*Place

	raw              string      // as a text file has it
	written          []string    // the cells of a delimited file's raw, with their quotes and padding
	offset           int         // of raw in the file's text
	stored           map[int]any // a workbook's numbers, dates and truth values, by column
	joinedAt, joined int         // see Join
}

// Join returns the record with the cell at an index and n more after it as one cell.
func (r Record) Join(at, n int, separator string) Record {
	r.Cells = slices.Concat(r.Cells[:at], []string{strings.Join(r.Cells[at:at+n+1], separator)}, r.Cells[at+n+1:])
	r.joinedAt, r.joined = at, n
	return r
}

// Values returns n cells for a [Writer], with the types that they had in a JSON file.
func (r Record) Values(n int) []any {
	values := make([]any, n)
	for i, cell := range r.Cells {
		switch {
		case i >= len(r.JSON) || !r.JSON[i]:
			values[i] = cell
		case cell != "":
			values[i] = json.RawMessage(cell)
		}
	}
	return values
}

// Records is a sequence that ends with its first error.
type Records = iter.Seq2[Record, error]

// A Table is a file whose layout has been worked out.
type Table struct {
	Name string
	// Format describes how the file is read, for people.
	Format string
	// Separator is that of a delimited file with several columns, or empty.
	Separator string
	// Spaced reports that a space follows each separator, and is no part of a cell.
	Spaced bool
	// Header holds the columns' names as written, and "" for a column without one.
	Header []string
	// Head holds the first records.
	Head []Record
	// Warnings name the guesses that could be wrong.
	Warnings []string
	// Size is the file's, in bytes, and Lines the number of its lines where known.
	Size, Lines int
	// System is the system message that the rows share, where it is to be the starting prompt.
	System string
	// Traffic is set if the rows are an app's requests and replies.
	Traffic *traffic.Form
	// Metadata holds a Parquet file's keys and values.
	Metadata map[string]string

	raw        Records // from the top of the file
	headerLine int     // zero if no record is a header
	fromExcel  bool    // the file is a workbook, or text that is not plain UTF-8

	unnamedFirst int // the columns that stand before the header's first name

	patch          patcher // nil if the format cannot be changed in place
	usualExtension string  // of the format
	source         *Table  // the file's own table, if this one was made from it
}

// Read works out the layout of a file. The table reads from src whenever its records are asked for.
func Read(src *io.SectionReader, name string, opts Options) (*Table, error) {
	if src.Size() > MaxFileSize {
		return nil, tooLarge(name)
	}
	if opts.Known == nil {
		opts.Known = func(string) bool { return false }
	}
	t := &Table{Name: name, Size: int(src.Size())}
	if err := t.open(src, opts); err != nil {
		return nil, err
	}
	return t, t.readHead()
}

// FromRecords returns the table of records that are in memory, the header first.
func FromRecords(name string, records [][]string) (*Table, error) {
	t := &Table{Name: name, Format: name, Header: records[0], Lines: len(records), headerLine: 1}
	t.raw = func(yield func(Record, error) bool) {
		for i, cells := range records {
			if !yield(Record{Line: i + 1, Cells: cells}, nil) {
				return
			}
		}
	}
	return t, t.readHead()
}

// WithRecords returns a table of the same file with other columns and records.
func (t *Table) WithRecords(header []string, records Records) (*Table, error) {
	made := *t
	made.Header, made.raw, made.headerLine, made.Separator, made.Spaced = header, records, 0, "", false
	made.source = t
	return &made, made.readHead()
}

// unsupported lists the starts of files that are taken for tables but cannot be read.
var unsupported = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "an old or password-protected Excel file: save it as .xlsx without a password, or as CSV"},
	{"\x1f\x8b", "compressed with gzip: unpack it first"},
	{"%PDF-", "a PDF file: export the table as CSV"},
	{"SQLite format 3\x00", "a SQLite database: export the table as CSV"},
	{`{\rtf`, "rich text: save it as plain text"},
	{"<!doctype html", "a web page, not a table: download the file itself, or export it as CSV"},
	{"<html", "a web page, not a table: download the file itself, or export it as CSV"},
	{"<?xml", "XML: save it as CSV or .xlsx"},
}

func (t *Table) open(src *io.SectionReader, opts Options) error {
	start := make([]byte, 16)
	n, err := src.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return t.cannotRead(err)
	}
	start = start[:n]
	for _, kind := range unsupported {
		if bytes.HasPrefix(start, []byte(kind.magic)) || kind.magic[0] == '<' && bytes.HasPrefix(bytes.ToLower(start), []byte(kind.magic)) {
			return Errorf("%s is %s", t.Name, kind.advice)
		}
	}
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) {
		return t.openWorkbook(src, opts)
	}
	if bytes.HasPrefix(start, []byte("PAR1\x15")) {
		return t.openParquet(src)
	}
	text, err := textfile.Open(src, opts.Encoding)
	if err != nil {
		return Errorf("%w", err)
	}
	if err := t.countLines(text, opts.Encoding == "" && text.Encoding == textfile.Fallback); err != nil {
		return err
	}
	t.fromExcel = text.Encoding != "UTF-8" || bytes.HasPrefix(start, []byte("\ufeff"))
	if t.isJSON(text) {
		return t.openJSON(text, opts)
	}
	return t.openDelimited(text, opts)
}

func (t *Table) readHead() (err error) {
	if len(t.Header) > MaxColumns {
		return t.tooWide(max(t.headerLine, 1))
	}
	if t.Head, err = take(t.Records(), headSize); err != nil {
		return err
	}
	if len(t.Head) == 0 {
		return Errorf("%s has a header but no rows", t.Name)
	}
	return nil
}

// Records returns the records below the header, without empty ones and repeats of the header.
func (t *Table) Records() Records {
	return func(yield func(Record, error) bool) {
		for rec, err := range t.raw {
			if err == nil {
				err = t.checkSize(rec)
			}
			if err != nil {
				yield(Record{}, err)
				return
			}
			if rec.Line <= t.headerLine || filled(rec.Cells) == 0 || t.Separator != "" && isRule(rec.Cells) || t.headerLine > 0 && sameCells(rec.Cells, t.Header) {
				continue
			}
			if !yield(t.fit(rec), nil) {
				return
			}
		}
	}
}

// fit pads a record to the header's width, and drops empty cells beyond it.
func (t *Table) fit(rec Record) Record {
	if missing := len(t.Header) - len(rec.Cells); missing > 0 {
		rec.Short = t.Separator != "" && filled(t.Header[len(rec.Cells):]) > 0
		rec.Cells = append(rec.Cells, make([]string, missing)...)
	}
	rec.Cells = rec.Cells[:max(len(t.Header), width(rec.Cells))]
	for i := 1; t.Spaced && i < len(rec.Cells) && len(rec.Cells) == len(t.Header); i++ {
		rec.Cells[i] = strings.TrimPrefix(rec.Cells[i], " ")
	}
	return rec
}

func (t *Table) checkSize(rec Record) error {
	if len(rec.Cells) > MaxColumns {
		return t.tooWide(rec.Line)
	}
	if slices.ContainsFunc(rec.Cells, func(cell string) bool { return len(cell) > MaxCellSize }) {
		return t.Errorf(rec.Line, "a cell is larger than the limit of %d MiB: shorten it or remove the row", MaxCellSize>>20)
	}
	return nil
}

// Errorf returns an error about one line, which matches [ErrData].
func (t *Table) Errorf(line int, format string, args ...any) error {
	return Errorf("%s, line %d: %w", t.Name, line, fmt.Errorf(format, args...))
}

func (t *Table) warnf(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}

func (t *Table) cannotRead(err error) error { return Errorf("cannot read %s: %w", t.Name, err) }

func (t *Table) unpacksTooFar() error {
	return Errorf("%s unpacks to more than the limit of %d MiB: use a sample of it, or save it as CSV or JSON Lines", t.Name, MaxUnpacked>>20)
}

func (t *Table) tooWide(line int) error {
	return t.Errorf(line, "there are more columns than the limit of %d: remove those that are not needed", MaxColumns)
}

func (t *Table) tooLong(line int) error {
	return t.Errorf(line, "the row is larger than the limit of %d MiB: shorten it or remove it", MaxRowSize>>20)
}

func tooLarge(name string) error {
	return Errorf("%s is larger than the limit of %d GiB: split it, or use a sample of it", name, MaxFileSize>>30)
}

func extension(name string) string { return strings.ToLower(filepath.Ext(name)) }
