package promptfile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/app/versions/diff"
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/value"
)

// A style is how a file writes a text.
type style int

const (
	bare         style = iota // as it is
	escaped                   // in double quotes with backslashes, in JSON or YAML
	singleQuoted              // this and the next three are YAML's
	plain
	literal
	folded
)

// A place is where a text stands in a file, and how it is written there.
type place struct {
	value string
	// start is after any opening quote.
	start int
	style style
	// indent starts each further line.
	indent   string
	comments *comments
	// requote, if set, returns other ways to write a whole text, given where its last word ends. They are for one that its style cannot hold.
	requote func(text string, lastWord int) []textfile.Edit
}

var (
	escapedSpace = regexp.MustCompile(`^\\(?:[ntfr\s]|u00(?:20|0[9aAcCdD])|x(?:20|0[9aAcCdD]))`)
	escape       = regexp.MustCompile(`^\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|u....|U.{8}|x..|.)`)
	lineBreaks   = regexp.MustCompile(`\n+`)
)

// gap returns the length of the space or comment that raw starts with.
func (p place) gap(raw string) int {
	switch {
	case raw == "":
		return 0
	case strings.IndexByte(spaces, raw[0]) >= 0:
		return 1
	case raw[0] == '\\' && p.style == escaped:
		return len(escapedSpace.FindString(raw))
	}
	return p.comments.at(raw)
}

// letter returns the length of the character that raw starts with, as it is written.
func (p place) letter(raw string) int {
	switch {
	case p.style == escaped && strings.HasPrefix(raw, `\`):
		return len(escape.FindString(raw))
	case p.style == singleQuoted && strings.HasPrefix(raw, "''"):
		return 2
	}
	_, size := utf8.DecodeRuneInString(raw)
	return size
}

// edges returns the offsets in the file at which each word of the text starts and ends, in turn.
func (p place) edges(file string) (edges []int) {
	at := p.start
	for _, word := range fields(p.value) {
		for i := range word {
			for n := p.gap(file[at:]); n > 0; n = p.gap(file[at:]) {
				at += n
			}
			if i == 0 {
				edges = append(edges, at)
			}
			at += p.letter(file[at:])
		}
		edges = append(edges, at)
	}
	return edges
}

func fields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(spaces, r) })
}

// write returns a piece of text in the place's style. With ascii, it has escapes for all other characters, if the style has any.
func (p place) write(piece string, ascii bool) string {
	switch p.style {
	case bare:
		return piece
	case escaped:
		quoted := value.JSON(piece)
		var b strings.Builder
		for _, r := range quoted[1 : len(quoted)-1] {
			if r < utf8.RuneSelf || !ascii {
				b.WriteRune(r)
				continue
			}
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04x`, unit)
			}
		}
		return b.String()
	case singleQuoted:
		piece = strings.ReplaceAll(piece, "'", "''")
	case literal:
		return lineBreaks.ReplaceAllString(piece, "${0}"+p.indent)
	}
	return lineBreaks.ReplaceAllString(piece, "${0}\n"+p.indent) // the first line break reads as a space
}

var escapedLetter = regexp.MustCompile(`\\u(?:00[89a-fA-F]|0[1-9a-fA-F]|[1-9a-fA-F])`)

// ways returns the sets of edits that may give the message a new content, the smallest first.
func (m Message) ways(file, content string) (ways [][]textfile.Edit) {
	var edges []int
	var owners []place
	for _, p := range m.places {
		for _, edge := range p.edges(file) {
			edges, owners = append(edges, edge), append(owners, p)
		}
	}
	old := trim(m.Content)
	if len(edges) == 0 || len(edges) != 2*len(fields(old)) {
		return nil
	}
	ascii := len(file) == utf8.RuneCountInString(file) && escapedLetter.MatchString(file)
	var edits []textfile.Edit
	at, changing := 0, false // at counts the words and the spaces between them, and so is an index of edges
	for _, span := range diff.Spaced(old, content) {
		if span.Op != diff.Same && !changing {
			edits = append(edits, textfile.Edit{Start: edges[at], End: edges[at]})
		}
		if changing = span.Op != diff.Same; span.Op == diff.Added {
			edits[len(edits)-1].Text += owners[at].write(span.Text, ascii)
		} else if at += len(diff.WordOrSpace.FindAllStringIndex(span.Text, -1)); changing {
			edits[len(edits)-1].End = edges[at]
		}
	}
	first, last := m.places[0], edges[len(edges)-1]
	if first.style != plain || !strings.Contains(content, "\n") { // a block reads better than a plain text with empty lines
		ways = append(ways, edits)
	}
	if len(m.places) == 1 && first.requote != nil {
		for _, edit := range first.requote(strings.Replace(m.Content, old, content, 1), last) {
			ways = append(ways, []textfile.Edit{edit})
		}
	}
	return ways
}

// comments are those of a template language.
type comments struct{ next, inline, alone *regexp.Regexp }

// newComments takes the pattern of one comment, which starts with a brace.
func newComments(pattern string) *comments {
	pattern = `(?s:` + pattern + `)`
	return &comments{regexp.MustCompile(`^` + pattern), regexp.MustCompile(pattern), regexp.MustCompile(`(?m)^[ \t]*\x00[ \t]*\n|\x00`)}
}

// at returns the length of the comment that raw starts with, or 0.
func (c *comments) at(raw string) int {
	if c == nil || raw[0] != '{' {
		return 0
	}
	return len(c.next.FindString(raw))
}

// without takes the comments out of a text, and with each that stands alone, its line.
func (c *comments) without(text string) string {
	if c == nil {
		return text
	}
	return c.alone.ReplaceAllString(c.inline.ReplaceAllString(text, "\x00"), "")
}

var placeholder = regexp.MustCompile(`[\\$]?(?:\{\{\{ *([\pL\pM\pN_]+) *\}\}\}|\{\{ *([\pL\pM\pN_]+) *\}\}|\{([\pL\pM\pN_]+)\})`)

// respell writes each placeholder of a new text as the file spells it, since the user's own program fills no other form.
func (f *File) respell(text string) string {
	usual, known := map[string]string{}, map[string]bool{}
	for _, m := range placeholder.FindAllStringSubmatch(strings.Join(f.Contents(), "\n"), -1) {
		if name := m[1] + m[2] + m[3]; m[0][0] == '{' && usual[name] == "" {
			usual[name] = m[0]
		}
		known[m[0]] = true
	}
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		m := placeholder.FindStringSubmatch(match)
		if spelling := usual[m[1]+m[2]+m[3]]; spelling != "" && match[0] == '{' && !known[match] {
			return spelling
		}
		return match
	})
}
