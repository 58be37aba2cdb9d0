package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Place is a part of a text, by byte offsets.
type Place struct{ Start, End int }

// Locator returns what finds where a phrase stands in a text, in any case and spacing, but not as a part of a word.
func Locator(text string) func(phrase string) []Place {
	haystack, offsets := squeeze(text)
	return func(phrase string) []Place { return locate(text, haystack, offsets, phrase) }
}

func locate(text, haystack string, offsets []int, phrase string) (places []Place) {
	needle, _ := squeeze(phrase)
	for from := 0; needle != ""; {
		i := strings.Index(haystack[from:], needle)
		if i < 0 {
			break
		}
		start, last := offsets[from+i], offsets[from+i+len(needle)-1]
		_, size := utf8.DecodeRuneInString(text[last:])
		if from += i + 1; !withinWord(text, start) && !withinWord(text, last+size) {
			places, from = append(places, Place{start, last + size}), from+len(needle)-1
		}
	}
	return places
}

// squeeze returns a text in lower case with no spaces, and for each byte of that, where its character starts in the text.
func squeeze(text string) (string, []int) {
	var squeezed []byte
	var offsets []int
	for i, r := range text {
		if !unicode.IsSpace(r) {
			squeezed = utf8.AppendRune(squeezed, unicode.ToLower(r))
		}
		for len(offsets) < len(squeezed) {
			offsets = append(offsets, i)
		}
	}
	return string(squeezed), offsets
}

func withinWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return Joined(before, after)
}

// Joined reports whether two characters belong to one word: both are letters of a script with spaces, or both digits.
func Joined(before, after rune) bool {
	spaced := func(r rune) bool { return unicode.IsLetter(r) && !Unspaced(r) && !unicode.Is(unicode.Hangul, r) }
	return spaced(before) && spaced(after) || unicode.IsDigit(before) && unicode.IsDigit(after)
}
