package sheet

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// text is a file's bytes with their encoding.
type text struct {
	src  *io.SectionReader
	skip int64 // the byte order mark
	enc  encoding.Encoding
	name string
}

// open returns the text from its start, in UTF-8.
func (x text) open() io.Reader {
	r := io.NewSectionReader(x.src, x.skip, x.src.Size()-x.skip)
	if x.enc == encoding.Nop {
		return r
	}
	return x.enc.NewDecoder().Reader(r)
}

var marks = []struct {
	mark, name string
	enc        encoding.Encoding
}{
	{"\xef\xbb\xbf", "UTF-8", encoding.Nop},
	{"\xff\xfe\x00\x00", "UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", "UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", "UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", "UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// decode finds a file's encoding: the one that it declares, the one named,
// UTF-8 if it is valid, or else the one in which Excel saves Western text.
func (t *Table) decode(src *io.SectionReader, named string) (text, error) {
	x := text{src: src, enc: encoding.Nop, name: "UTF-8"}
	start, _ := io.ReadAll(io.LimitReader(x.open(), 4096)) // the survey meets any error again
	for _, m := range marks {
		if bytes.HasPrefix(start, []byte(m.mark)) {
			x.skip, x.enc, x.name = int64(len(m.mark)), m.enc, m.name
			return x, t.survey(&x, false)
		}
	}
	if named != "" {
		enc, err := htmlindex.Get(named)
		if err != nil {
			return x, Errorf("there is no encoding %q: give --encoding a name such as utf-8, windows-1251, shift_jis, gbk or macintosh", named)
		}
		if enc != unicode.UTF8 {
			x.enc, x.name = enc, named
		}
	} else if order, ok := unmarkedUTF16(start); ok {
		x.enc, x.name = unicode.UTF16(order, unicode.IgnoreBOM), "UTF-16"
	}
	return x, t.survey(&x, named == "")
}

// unmarkedUTF16 recognises UTF-16 by the zero halves of its ASCII characters.
func unmarkedUTF16(start []byte) (unicode.Endianness, bool) {
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	more, fewer := max(zeros[0], zeros[1]), min(zeros[0], zeros[1])
	return zeros[1] > zeros[0], more > len(start)/8 && more > 8*fewer
}

// survey counts the lines, and checks that they are text in the encoding. If
// they are not and mayGuess is set, it moves x to Windows-1252 where that is likely.
func (t *Table) survey(x *text, mayGuess bool) error {
	var (
		firstBad, high, inRuns int
		sample                 []byte
		someUTF8               bool
	)
	lines := newLineScanner(x.open())
	for lines.Scan() {
		t.Lines++
		line := lines.Bytes()
		if bytes.Count(line, []byte{0}) > 1+len(line)/50 {
			return t.Errorf(t.Lines, "this is binary data, not text: save the table as CSV, JSON Lines or .xlsx")
		}
		if utf8.Valid(line) {
			someUTF8 = someUTF8 || utf8.RuneCount(line) < len(line)
			continue
		}
		if firstBad == 0 {
			firstBad, sample = t.Lines, firstInvalidWord(line)
		}
		for i, b := range line {
			if b >= utf8.RuneSelf {
				high++
				if i > 0 && line[i-1] >= utf8.RuneSelf {
					inRuns++
				}
			}
		}
	}
	switch {
	case lines.Err() != nil:
		return t.scanError(t.Lines+1, lines.Err())
	case firstBad == 0:
		return nil
	case !mayGuess || inRuns > 4 && 3*inRuns > high: // Western accents stand alone, and other scripts run on
		return t.Errorf(firstBad, "the text is not UTF-8: save the file as UTF-8, or name its encoding with --encoding (such as windows-1251, shift_jis or gbk)")
	case someUTF8:
		return t.Errorf(firstBad, "%q is not UTF-8, though other lines are: mend the line, or name one encoding for the whole file with --encoding", sample)
	}
	x.enc, x.name = charmap.Windows1252, "Windows-1252"
	sample, _ = x.enc.NewDecoder().Bytes(sample) // every byte has a meaning
	t.warnf("the file is not UTF-8 and was read as Windows-1252, so line %d has %q; if that is wrong, name the encoding with --encoding", firstBad, sample)
	return nil
}

func firstInvalidWord(line []byte) []byte {
	for word := range bytes.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;|\"", r) }) {
		if !utf8.Valid(word) {
			return bytes.Clone(word[:min(len(word), 40)])
		}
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

func (t *Table) scanError(line int, err error) error {
	return t.Errorf(line, "cannot read on: %w", err)
}
