package promptfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/value"
	"gopkg.in/yaml.v3"
)

// A node is a value of JSON or YAML, with its offset in the file.
type node struct {
	at int
	// An object has a key for each of its items. A value that has no items has its JSON in scalar, and if it is a text, a place.
	isObject, isFlow bool
	keys             []string
	items            []*node
	scalar           string
	text             *place
}

// get follows a path of keys and positions. It returns nil if that leads nowhere.
func (n *node) get(path ...string) *node {
	if n == nil || len(path) == 0 {
		return n
	}
	at, err := strconv.Atoi(path[0])
	if n.isObject {
		at, err = slices.Index(n.keys, path[0]), nil
	}
	if err != nil || at < 0 || at >= len(n.items) || n.items[at].scalar == "null" {
		return nil
	}
	return n.items[at].get(path[1:]...)
}

func (n *node) isList() bool { return n != nil && !n.isObject && n.scalar == "" }

// json keeps the order of an object's keys.
func (n *node) json() json.RawMessage {
	if n.scalar != "" {
		return json.RawMessage(n.scalar)
	}
	items := make([]string, len(n.items))
	for i, item := range n.items {
		if items[i] = string(item.json()); n.isObject {
			items[i] = value.JSON(n.keys[i]) + ":" + items[i]
		}
	}
	if n.isObject {
		return json.RawMessage("{" + strings.Join(items, ",") + "}")
	}
	return json.RawMessage("[" + strings.Join(items, ",") + "]")
}

// readJSON reads a whole file, and names the line of a fault.
func (f *File) readJSON() (*node, error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(f.text), new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", f.lineAt(int(syntax.Offset)), syntax)
	}
	dec := json.NewDecoder(strings.NewReader(f.text))
	dec.UseNumber()
	var read func() *node
	read = func() *node {
		n := &node{at: len(f.text) - len(strings.TrimLeft(f.text[dec.InputOffset():], spaces+",:")), isFlow: true}
		token, _ := dec.Token() // the text is valid
		if text, ok := token.(string); ok {
			n.text = &place{value: text, start: n.at + 1, style: escaped}
		}
		if _, nests := token.(json.Delim); !nests {
			n.scalar = value.JSON(token)
			return n
		}
		for n.isObject = token == json.Delim('{'); dec.More(); n.items = append(n.items, read()) {
			if n.isObject {
				n.keys = append(n.keys, read().text.value)
			}
		}
		_, _ = dec.Token()
		return n
	}
	return read(), nil
}

var (
	yamlLineEnd = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	yamlTags    = regexp.MustCompile(`^(?:[&!]\S*\s+)*`)
	blockIndent = regexp.MustCompile(`^[^\n]*\n(?: *\r?\n)*( *)`)
)

// readYAML reads the file's text up to an offset.
func (f *File) readYAML(end int) (*node, error) {
	var document yaml.Node
	err := yaml.Unmarshal([]byte(f.text[:end]), &document)
	if err == nil {
		err = document.Decode(new(any)) // it refuses aliases that never end
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid YAML (put quotes around a text that holds a colon or starts with a brace): %.200s", strings.TrimPrefix(err.Error(), "yaml: "))
	} else if len(document.Content) == 0 {
		return &node{isObject: true}, nil
	}
	lines := []int{0, 0}
	for _, at := range yamlLineEnd.FindAllStringIndex(f.text[:end], -1) {
		lines = append(lines, at[1])
	}
	var read func(y, parent *yaml.Node) *node
	read = func(y, parent *yaml.Node) *node {
		y = cmp.Or(y.Alias, y)
		n := &node{at: lines[min(y.Line, len(lines)-1)], isObject: y.Kind == yaml.MappingNode, isFlow: y.Style&yaml.FlowStyle != 0}
		for range y.Column - 1 {
			_, size := utf8.DecodeRuneInString(f.text[n.at:])
			n.at += size
		}
		for i, item := range y.Content {
			if n.isObject && i%2 == 0 {
				n.keys = append(n.keys, item.Value)
			} else {
				n.items = append(n.items, read(item, y))
			}
		}
		var v any
		if y.Kind == yaml.ScalarNode && y.Decode(&v) == nil && (v == nil || v == true || v == false) {
			n.scalar = value.JSON(v)
		} else if y.Kind == yaml.ScalarNode && y.Tag != "!!str" && json.Valid([]byte(y.Value)) {
			n.scalar = y.Value
		} else if y.Kind == yaml.ScalarNode {
			n.scalar = value.JSON(y.Value)
		}
		if y.Kind == yaml.ScalarNode && v != nil {
			n.text = f.yamlPlace(y, n.at+len(yamlTags.FindString(f.text[n.at:])), strings.Repeat(" ", parent.Column+1))
		}
		return n
	}
	return read(document.Content[0], &document), nil
}

func (f *File) yamlPlace(y *yaml.Node, at int, indent string) *place {
	p, quote := &place{value: y.Value, start: at, style: plain, indent: indent}, ""
	switch head := blockIndent.FindStringSubmatch(f.text[at:min(len(f.text), at+4096)]); {
	case y.Style&yaml.DoubleQuotedStyle != 0:
		p.start, p.style, quote = at+1, escaped, `"`
	case y.Style&yaml.SingleQuotedStyle != 0:
		p.start, p.style, quote = at+1, singleQuoted, "'"
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && head != nil:
		if p.start, p.style, p.indent = at+len(head[0]), literal, head[1]; y.Style&yaml.FoldedStyle != 0 {
			p.style = folded
		}
	}
	p.requote = func(text string, end int) []textfile.Edit {
		end += strings.Index(f.text[end:], quote) + len(quote)
		header := "|-\n"
		if strings.HasSuffix(text, "\n") {
			header = "|\n"
		}
		ways := []textfile.Edit{
			{Start: at, End: end, Text: header + p.indent + place{style: literal, indent: p.indent}.write(trim(text), false)},
			{Start: at, End: end, Text: value.JSON(text)},
		}
		if !strings.Contains(trim(text), "\n") {
			slices.Reverse(ways)
		}
		return ways
	}
	return p
}
