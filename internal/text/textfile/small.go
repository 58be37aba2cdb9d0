package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

func openSmall(data []byte) File {
	f, _ := Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), "") // only a name can be wrong
	return f
}

// Decode returns the text of a small file. Windows line ends become line feeds.
func Decode(data []byte) (string, error) {
	f := openSmall(data)
	text, err := io.ReadAll(f.Reader())
	if err != nil || bytes.Contains(text, []byte{0}) {
		return "", errors.New("it is not a text file")
	}
	if word := ForeignWord.Find(text); f.Encoding == Fallback && bytes.ContainsFunc(word, unicode.IsLetter) {
		return "", fmt.Errorf("it is not UTF-8, and as Windows-1252 it has words such as %q: save it as UTF-8", word)
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) {
			return "", fmt.Errorf("line %d is not UTF-8, as the rest of the file is: fix the line, or save the file again as UTF-8", i+1)
		}
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

// Guessed returns a word of a small file that rests on [Fallback], or "" if the file's encoding is certain.
func Guessed(data []byte) string {
	if openSmall(data).Encoding != Fallback {
		return ""
	}
	return AccentedWord.FindString(Text(data))
}

// Text returns what [File.Reader] gives for a small file. Its line ends are as they were.
func Text(data []byte) string {
	text, _ := io.ReadAll(openSmall(data).Reader()) // a decoder replaces what it cannot read
	return string(text)
}

// Edited is [File.Splice] for a small file. The edits are to its [Text].
func Edited(data []byte, edits []Edit) []byte {
	if len(edits) == 0 {
		return data
	}
	var b bytes.Buffer
	_ = openSmall(data).Splice(&b, edits) // memory cannot fail
	return b.Bytes()
}
