// Package pyliteral reads values that are JSON, or what Python prints for the same data.
package pyliteral

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
)

// Nesting follows the brackets and strings of a value, byte by byte.
type Nesting struct {
	// Depth counts the open brackets.
	Depth   int
	quote   byte
	escaped bool
}

// Step takes the next byte.
func (n *Nesting) Step(b byte) {
	switch {
	case n.escaped:
		n.escaped = false
	case n.quote != 0:
		if n.escaped = b == '\\'; b == n.quote {
			n.quote = 0
		}
	case b == '"' || b == '\'':
		n.quote = b
	case b == '{' || b == '[':
		n.Depth++
	case b == '}' || b == ']':
		n.Depth--
	}
}

// InString reports whether a string is open.
func (n *Nesting) InString() bool { return n.quote != 0 }

// Open reports whether a string or a bracket is open.
func (n *Nesting) Open() bool { return n.InString() || n.Depth > 0 }

// Depth returns how deep the brackets of s go.
func Depth(s string) int {
	var n Nesting
	deepest := 0
	for i := range len(s) {
		n.Step(s[i])
		deepest = max(deepest, n.Depth)
	}
	return deepest
}

// Len returns the length of the object, or the list of strings or objects, that
// s starts with, or zero if there is none.
func Len(s string) int {
	if s == "" || s[0] != '{' && s[0] != '[' || strings.IndexAny(strings.TrimLeft(s[1:], " "), `"'{`) != 0 {
		return 0
	}
	var n Nesting
	for i := range len(s) {
		if n.Step(s[i]); !n.Open() {
			if _, err := JSON(s[:i+1]); err != nil {
				return 0
			}
			return i + 1
		}
	}
	return 0
}

const (
	stringPattern = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`
	// NumPy prints its scalars as calls: np.int64(2).
	numpyPattern = `np\.\w+\((` + stringPattern + `|[^()]*)\)`
)

var (
	token  = regexp.MustCompile(`(?s)` + numpyPattern + `|u?(?:` + stringPattern + `)|\b(?:np\.)?(?:True|False|None|NaN|nan)_?\b|-?\bInfinity\b|<NA>|,\s*[}\])]|[()]`)
	number = regexp.MustCompile(`(?s)` + stringPattern + `|[{,]\s*-?\d+\s*:`)
)

// JSON returns s as JSON. It takes single quotes, True, False, None, NaN, Infinity,
// tuples, trailing commas and numbers as keys.
func JSON(s string) (string, error) {
	if json.Valid([]byte(s)) {
		return s, nil
	}
	s = number.ReplaceAllStringFunc(s, func(match string) string {
		if match[0] != '{' && match[0] != ',' {
			return match
		}
		return match[:1] + `"` + strings.TrimSpace(match[1:len(match)-1]) + `":`
	})
	s = token.ReplaceAllStringFunc(s, translate)
	return s, json.Unmarshal([]byte(s), new(json.RawMessage))
}

// spacedItems matches a list as NumPy prints it, with no commas: ['a' 'b'], [1. 0.] or [ True False].
var (
	numpyItem   = regexp.MustCompile(stringPattern + `|-?\d+(?:\.\d*)?(?:e[-+]\d+)?|True|False|None|nan`)
	spacedItems = regexp.MustCompile(`^\[\s*(?:(?:` + numpyItem.String() + `)\s+)+(?:` + numpyItem.String() + `)\s*\]$`)
)

// List returns the items of s as JSON, if it is a list.
func List(s string) (items []json.RawMessage, ok bool) {
	if s = strings.TrimSpace(s); !strings.HasPrefix(s, "[") || !strings.HasSuffix(s, "]") {
		return nil, false
	}
	text, err := JSON(s)
	if err != nil && spacedItems.MatchString(s) {
		found := numpyItem.FindAllString(s, -1)
		for i, item := range found {
			if item[0] != '"' && item[0] != '\'' { // 1. and 1.e+03
				found[i] = strings.TrimSuffix(strings.Replace(item, ".e", "e", 1), ".")
			}
		}
		text, _ = JSON("[" + strings.Join(found, ",") + "]")
	}
	if json.Unmarshal([]byte(text), &items) != nil {
		return nil, false
	}
	return items, true
}

var words = map[string]string{"True": "true", "False": "false", "None": "null", "NaN": "null", "nan": "null", "<NA>": "null", "Infinity": `"Infinity"`, "-Infinity": `"-Infinity"`, "(": "[", ")": "]"}

func translate(tok string) string {
	if word, ok := words[strings.TrimSuffix(strings.TrimPrefix(tok, "np."), "_")]; ok {
		return word
	}
	switch tok = strings.TrimPrefix(tok, "u"); {
	case strings.HasPrefix(tok, "np."):
		return translate(tok[strings.IndexByte(tok, '(')+1 : len(tok)-1])
	case strings.HasPrefix(tok, ","):
		return translate(tok[len(tok)-1:])
	case len(tok) > 1 && (tok[0] == '\'' || tok[0] == '"') && !json.Valid([]byte(tok)):
		return value.JSON(unescape(tok[1 : len(tok)-1]))
	}
	return tok
}

// unescape reads Python's escapes, which are Go's except that \xe9 is a
// character and that an unknown one is text.
func unescape(s string) string {
	var b strings.Builder
	for s != "" {
		r, _, rest, err := strconv.UnquoteChar(s, 0)
		switch {
		case strings.HasPrefix(s, `\'`) || strings.HasPrefix(s, `\"`):
			r, rest = rune(s[1]), s[2:]
		case err != nil:
			r, rest = rune(s[0]), s[1:]
		}
		b.WriteRune(r)
		s = rest
	}
	return b.String()
}
