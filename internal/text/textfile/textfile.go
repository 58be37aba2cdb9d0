// Package textfile turns the bytes of any file that the program reads into text.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// A File is text in some encoding.
type File struct {
	// Encoding is its name, in upper case.
	Encoding string

	src *io.SectionReader
	enc encoding.Encoding
}

// Open takes the encoding from a byte order mark, or else from name. With
// neither, the file is UTF-8 if it is valid or only damaged, and else Windows-1252.
//
// Left to choose between those two, x/net's charset judges by 1,024 bytes and obeys
// HTML tags, and the chardet ports take UTF-8 with few accents for Latin-1.
func Open(src *io.SectionReader, name string) (File, error) {
	switch enc, _ := charset.Lookup(name); {
	case name == "":
		name = "utf-8"
		if _, err := io.Copy(io.Discard, transform.NewReader(io.NewSectionReader(src, 0, src.Size()), encoding.UTF8Validator)); err != nil && !isDamagedUTF8(src) {
			name = "windows-1252"
		}
	case strings.EqualFold(name, "utf-32"): // which the web's list of encodings lacks
		return File{"UTF-32", src, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)}, nil
	case enc == nil:
		return File{}, fmt.Errorf("there is no encoding %q: give --encoding a name such as utf-8, windows-1251, shift_jis, gbk or macintosh", name)
	}
	mark := make([]byte, 3)
	_, _ = src.ReadAt(mark, 0) // an error comes again when the text is read
	enc, name, _ := charset.DetermineEncoding(mark, fmt.Sprintf("text/plain; charset=%q", name))
	if name == "utf-8" {
		enc = encoding.Nop // its decoder would hide invalid bytes
	}
	return File{strings.ToUpper(name), src, enc}, nil
}

// isDamagedUTF8 reports whether a file with invalid bytes was UTF-8 all the same: it has as many characters
// in that encoding as invalid bytes, or a whole line in it. Read as Windows-1252, each of those would be garbled.
func isDamagedUTF8(src *io.SectionReader) bool {
	var valid, invalid int
	hasLetter, broken := false, false // of the line
	for r := bufio.NewReader(io.NewSectionReader(src, 0, src.Size())); ; {
		c, size, err := r.ReadRune()
		switch {
		case err != nil || c == '\n' || c == '\r':
			if whole := hasLetter && !broken; whole || err != nil {
				return whole || valid >= invalid
			}
			hasLetter, broken = false, false
		case c == 0:
			return false
		case c == utf8.RuneError && size == 1:
			invalid, broken = invalid+1, true
		case c >= 0x180 && c < 0x370 || c >= 0x700 && c < 0x800: // in Windows-1252 these are likelier: É” or ß“
		case size > 1:
			valid, hasLetter = valid+1, hasLetter || unicode.IsLetter(c)
		}
	}
}

// Reader returns the text from its start, in UTF-8 and without a byte order mark.
func (f File) Reader() io.Reader {
	return transform.NewReader(io.NewSectionReader(f.src, 0, f.src.Size()), f.decoder())
}

func (f File) decoder() transform.Transformer {
	if f.Encoding == "UTF-32" { // whose mark starts as that of UTF-16 does
		return f.enc.NewDecoder()
	}
	return xunicode.BOMOverride(f.enc.NewDecoder())
}

// Decode returns the text of a small file. Windows line ends become line feeds.
func Decode(data []byte) (string, error) {
	f, _ := Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), "") // only a name can be wrong
	text, err := io.ReadAll(f.Reader())
	if err != nil || bytes.Contains(text, []byte{0}) {
		return "", errors.New("it is not a text file")
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) {
			return "", fmt.Errorf("line %d is not UTF-8, as the rest of the file is: fix the line, or save the file again as UTF-8", i+1)
		}
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}
