package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/text/textfile"
)

// countLines also checks that the lines are text. If the encoding is a guess, it shows a word
// that is not ASCII, and refuses the guess if most such lines cannot be in a Western language.
func (t *Table) countLines(text textfile.File, guessed bool) error {
	var accented, foreign, foreignLine int
	var example string
	lines := newLineScanner(text.Reader())
	for lines.Scan() {
		switch t.Lines++; {
		case t.Lines > MaxLines:
			return Errorf("%s has more than the limit of %d million lines: split it, or use a sample of it", t.Name, MaxLines/1_000_000)
		case bytes.Count(lines.Bytes(), []byte{0}) > 1+len(lines.Bytes())/50:
			return t.Errorf(t.Lines, "this is binary data, not text: save the table as CSV, JSON Lines or .xlsx, or pass --encoding utf-16le, utf-16be or utf-32 if it is such text")
		case !utf8.Valid(lines.Bytes()):
			return t.Errorf(t.Lines, "the text is not UTF-8, as the rest of the file is: fix the line, or if the whole file is in another encoding, name that with --encoding")
		case guessed && utf8.RuneCount(lines.Bytes()) < len(lines.Bytes()):
			if word := textfile.ForeignWord.Find(lines.Bytes()); word != nil {
				foreign, foreignLine, example = foreign+1, cmp.Or(foreignLine, t.Lines), cmp.Or(example, string(word))
			}
			if accented++; accented > 1 {
				continue
			}
			t.warnf("the file is not UTF-8 and was read as Windows-1252, so line %d has %q; if that is wrong, name the encoding with --encoding (such as utf-8, windows-1251, shift_jis or macintosh)",
				t.Lines, textfile.AccentedWord.Find(lines.Bytes()))
		}
	}
	if err := lines.Err(); err != nil {
		return t.cannotRead(err)
	}
	if foreign > 2 && 2*foreign > accented {
		return t.Errorf(foreignLine, "the file is not UTF-8, and as Windows-1252 it has words such as %q: save it as UTF-8, or name its encoding with --encoding (such as windows-1251, gbk or shift_jis)", example)
	}
	return nil
}

// newLineScanner returns a scanner of lines with their ends: LF, CRLF or CR. A
// line longer than a row may be comes in pieces, cut between characters.
func newLineScanner(r io.Reader) *bufio.Scanner {
	s := bufio.NewScanner(r)
	s.Buffer(make([]byte, 64<<10), 2*MaxRowSize)
	searched := 0 // so that a long line is not searched again after each read
	s.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n := lineLength(data, searched, atEOF)
		if n == 0 {
			searched = max(len(data)-1, 0)
			return 0, nil, nil
		}
		searched = 0
		return n, data[:n], nil
	})
	return s
}

// lineLength returns that of the first line, which does not end before from, or zero if more data is needed.
func lineLength(data []byte, from int, atEOF bool) int {
	end := from
	for end < len(data) && data[end] != '\n' && data[end] != '\r' {
		end++
	}
	switch rest := data[end:]; {
	case bytes.HasPrefix(rest, []byte("\r\n")):
		return end + 2
	case len(rest) > 1 || len(rest) == 1 && rest[0] == '\n':
		return end + 1
	case atEOF:
		return len(data)
	case len(data) > MaxRowSize+utf8.UTFMax:
		for end = len(data) - 1; end > MaxRowSize+1 && !utf8.RuneStart(data[end]); {
			end--
		}
		return end
	}
	return 0
}
