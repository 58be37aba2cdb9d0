package diff

import (
	"regexp"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// An Op says which of two texts a [Span] is in.
type Op string

// The kinds of span.
const (
	Same    Op = "same"
	Removed Op = "removed"
	Added   Op = "added"
)

// A Span is a run of whole words. The spans that are not Added spell the first
// text, and those that are not Removed the second.
type Span struct {
	Op   Op     `json:"op"`
	Text string `json:"text"`
}

// token is a character of a script without spaces, a word, or any other character.
var token = regexp.MustCompile(`(?s)[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\pM*|(?:[^\PL\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\pM\pN_'])+|\r\n|.`)

// Words compares two texts word by word.
func Words(from, to string) []Span { return compare(from, to, token) }

// WordOrSpace matches a run of space, or all that lies between two such runs.
var WordOrSpace = regexp.MustCompile(`\s+|\S+`)

// Spaced compares two texts in the pieces that [WordOrSpace] matches.
func Spaced(from, to string) []Span { return compare(from, to, WordOrSpace) }

func compare(from, to string, token *regexp.Regexp) []Span {
	vocabulary := vocabulary{token: token}
	a, b := vocabulary.encode(from), vocabulary.encode(to)
	ops := map[diffmatchpatch.Operation]Op{diffmatchpatch.DiffEqual: Same, diffmatchpatch.DiffDelete: Removed, diffmatchpatch.DiffInsert: Added}
	var spans []Span
	for _, d := range diffmatchpatch.New().DiffMainRunes(a, b, false) {
		spans = append(spans, Span{ops[d.Type], vocabulary.decode(d.Text)})
	}
	return joinChanges(spans)
}

// joinChanges makes one change of those that only a space divides, so that a
// rewritten phrase reads as a phrase.
func joinChanges(spans []Span) []Span {
	joined := []Span{}
	var removed, added strings.Builder
	flush := func() {
		for _, span := range []Span{{Removed, removed.String()}, {Added, added.String()}} {
			if span.Text != "" {
				joined = append(joined, span)
			}
		}
		removed.Reset()
		added.Reset()
	}
	for i, span := range spans {
		if span.Op == Same && (span.Text != " " || i == 0 || i == len(spans)-1) {
			flush()
			joined = append(joined, span)
			continue
		}
		if span.Op != Added {
			removed.WriteString(span.Text)
		}
		if span.Op != Removed {
			added.WriteString(span.Text)
		}
	}
	flush()
	return joined
}

// A vocabulary gives each token a rune, because the library compares runes.
type vocabulary struct {
	token  *regexp.Regexp
	runes  map[string]rune
	tokens []string
}

// firstRune lies past the surrogates, which a string cannot hold, and U+FFFD.
const firstRune = 0x10000

func (v *vocabulary) encode(text string) []rune {
	if v.runes == nil {
		v.runes = map[string]rune{}
	}
	var runes []rune
	for _, t := range v.token.FindAllString(text, -1) {
		if _, ok := v.runes[t]; !ok {
			v.runes[t] = firstRune + rune(len(v.tokens))
			v.tokens = append(v.tokens, t)
		}
		runes = append(runes, v.runes[t])
	}
	return runes
}

func (v *vocabulary) decode(runes string) string {
	var b strings.Builder
	for _, r := range runes {
		b.WriteString(v.tokens[r-firstRune])
	}
	return b.String()
}
