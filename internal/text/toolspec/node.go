package toolspec

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/value"
)

// A node is a value in a valid JSON text. The zero node is one that is not there.
type node struct {
	// name is the value's in its object, and start its offset in the whole text.
	name, text string
	start      int
}

func root(text string) node {
	trimmed := strings.TrimLeft(text, " \t\r\n")
	return node{text: strings.TrimRight(trimmed, " \t\r\n"), start: len(text) - len(trimmed)}
}

func (n node) isObject() bool { return strings.HasPrefix(n.text, "{") }

func (n node) isList() bool { return strings.HasPrefix(n.text, "[") }

// children returns an object's members or a list's items, in order.
func (n node) children() (all []node) {
	if !n.isObject() && !n.isList() {
		return nil
	}
	dec := json.NewDecoder(strings.NewReader(n.text))
	_, _ = dec.Token() // the bracket
	for dec.More() {
		var name string
		if n.isObject() {
			key, _ := dec.Token()
			name, _ = key.(string)
		}
		var raw json.RawMessage
		if dec.Decode(&raw) != nil {
			break
		}
		all = append(all, node{name, string(raw), n.start + int(dec.InputOffset()) - len(raw)})
	}
	return all
}

// get returns the member with the first of the names that the object has, unless it is null.
func (n node) get(names ...string) node {
	members := n.children()
	for _, name := range names {
		if at := slices.IndexFunc(members, func(m node) bool { return m.name == name && m.text != "null" }); at >= 0 {
			return members[at]
		}
	}
	return node{}
}

// string returns a string's own text, and "" for any other value.
func (n node) string() (s string) {
	_ = json.Unmarshal([]byte(n.text), &s)
	return s
}

type edit = textfile.Edit

// describe returns the edit, if one is needed, that gives an object a description. A new member
// follows the name or else the first member, and is laid out like the first.
func (n node) describe(description string) []edit {
	members, written := n.children(), value.JSON(description)
	if at := slices.IndexFunc(members, func(m node) bool { return m.name == "description" }); at >= 0 {
		if old := members[at]; old.string() != description {
			return []edit{{Start: old.start, End: old.start + len(old.text), Text: written}}
		}
		return nil
	}
	switch {
	case description == "":
		return nil
	case len(members) == 0:
		return []edit{{Start: n.start + 1, End: n.start + 1, Text: `"description": ` + written}}
	}
	after := members[max(0, slices.IndexFunc(members, func(m node) bool { return m.name == "name" }))]
	head := n.text[1 : members[0].start-n.start]
	indent, colon := head[:strings.Index(head, `"`)], head[strings.LastIndex(head, `"`)+1:]
	if indent == "" {
		_, indent, _ = strings.Cut(colon, ":")
	}
	end := after.start + len(after.text)
	return []edit{{Start: end, End: end, Text: "," + indent + `"description"` + colon + written}}
}

func inOrder(edits []edit) []edit {
	slices.SortFunc(edits, func(a, b edit) int { return a.Start - b.Start })
	return edits
}
