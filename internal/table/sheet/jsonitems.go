package sheet

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/textfile"
)

// An item is one valid value of a JSON Lines file, or of a file that is one array.
type item struct {
	line int
	raw  json.RawMessage
	// written is the value as the file has it, at offset in its text. It is empty for a row that was put together from columns.
	written string
	offset  int
}

type items = iter.Seq2[item, error]

// An itemScanner cuts a stream into values. It stands in for json.Decoder, which
// neither knows lines nor limits a value's size and depth, and refuses the NaN that Python writes.
type itemScanner struct {
	table  *Table
	r      *bufio.Reader
	line   int
	offset int
}

func (t *Table) items(text textfile.File) items {
	return func(yield func(item, error) bool) {
		s := itemScanner{t, bufio.NewReader(text.Reader()), 1, 0}
		inArray := s.skip() == '[' && !s.listPerLine()
		if inArray {
			_, _ = s.read() // it was peeked at
		}
		for last := 0; ; {
			next := s.skip()
			if inArray && next == ']' {
				_, _ = s.read()
				if next, inArray = s.skip(), false; next != 0 {
					yield(item{}, t.Errorf(s.line, "there is more after the array's end: put all rows in one array, or an object on each line"))
					return
				}
			}
			if next == 0 {
				if inArray {
					yield(item{}, t.Errorf(s.line, "the array is never closed, so the file may be cut short: export it again"))
				}
				return
			}
			it := item{line: max(s.line, last+1), offset: s.offset} // the items of a file on one line are numbered
			var err error
			if it.raw, it.written, err = s.value(); !yield(it, err) || err != nil {
				return
			}
			last = it.line
		}
	}
}

// listPerLine reports whether the first line is a whole list, and another follows.
func (s *itemScanner) listPerLine() bool {
	start, _ := s.r.Peek(s.r.Size())
	first, rest, _ := bytes.Cut(start, []byte("\n"))
	return json.Valid(first) && bytes.HasPrefix(bytes.TrimSpace(rest), []byte("["))
}

// skip passes what stands between values, comments and code fences too, and returns the next byte, or zero at the end.
func (s *itemScanner) skip() byte {
	for comment := false; ; {
		next, err := s.r.Peek(1)
		if err != nil {
			return 0
		}
		b := next[0]
		comment = b == '#' || b == '/' || b == '`' || comment && b != '\n' && b != '\r'
		if !comment && bytes.IndexByte([]byte(" \t\r\n,\x00\x1a\xef\xbb\xbf"), b) < 0 {
			return b
		}
		_, _ = s.read() // it was peeked at
	}
}

func (s *itemScanner) read() (byte, error) {
	b, err := s.r.ReadByte()
	s.offset++
	if b == '\r' {
		if next, _ := s.r.Peek(1); len(next) == 1 && next[0] != '\n' {
			s.line++
		}
	}
	if b == '\n' {
		s.line++
	}
	return b, err
}

// value reads an object, a list or a string, and returns it as JSON and as it is written.
func (s *itemScanner) value() (json.RawMessage, string, error) {
	var (
		raw   []byte
		nest  pyliteral.Nesting
		start = s.line
	)
	for len(raw) == 0 || nest.Open() {
		b, err := s.read()
		if errors.Is(err, io.EOF) || b == '\n' && nest.InString() {
			return nil, "", s.table.Errorf(start, "the JSON that starts here lacks a closing quote or bracket: fix it or remove it")
		}
		if err != nil {
			return nil, "", s.table.cannotRead(err)
		}
		raw = append(raw, b)
		if nest.Step(b); nest.Depth > MaxNesting {
			return nil, "", s.table.Errorf(s.line, "the JSON is nested deeper than the limit of %d levels: flatten it", MaxNesting)
		}
		if len(raw) > MaxRowSize {
			return nil, "", s.table.Errorf(start, "the JSON that starts here is not closed within the limit of %d MiB for a row: fix it, or save the rows as JSON Lines", MaxRowSize>>20)
		}
	}
	if len(raw) == 1 {
		return nil, "", s.table.Errorf(start, "this is not a JSON object: each row must be one, as in {\"text\": \"...\", \"label\": \"...\"}")
	}
	written := string(raw)
	converted, err := pyliteral.JSON(written)
	if err != nil {
		return nil, "", s.table.Errorf(start, "the JSON that starts here is not valid (%w): fix it or remove it", err)
	}
	return json.RawMessage(converted), written, nil
}
