// Package textfile turns the bytes of any file that the program reads into text.
package textfile

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// Fallback is the encoding that is assumed for a file that is not UTF-8.
const Fallback = "WINDOWS-1252"

var (
	// AccentedWord matches a word by which a person can tell whether [Fallback] is right.
	AccentedWord = regexp.MustCompile(`\w{0,20}[^[:ascii:]][^\s,;|"]{0,20}`)
	// ForeignWord matches what Russian, Greek or Chinese looks like when it is read so. No Western word has so many accents in a row.
	ForeignWord = regexp.MustCompile(`[^[:ascii:]]{4,20}`)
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
			name = Fallback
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
