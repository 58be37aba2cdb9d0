package adapter

import (
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
)

// within returns the place of something in c's JSON.
func (c cell) within(path ...string) *sheet.Place {
	if c.place == nil {
		return nil
	}
	return &sheet.Place{Column: c.place.Column, Path: slices.Concat(c.place.Path, path)}
}

// children returns an object's members, or a list's items named by their index, each with its place.
func (c cell) children() row {
	children := object(c.text)
	if len(children) == 0 {
		children = list(c.text)
		for i := range children {
			children[i].name = strconv.Itoa(i)
		}
	}
	for i, child := range children {
		children[i].place = c.within(child.name)
	}
	return children
}

func (c cell) isObject() bool { return len(object(c.text)) > 0 }

var bracketed = strings.NewReplacer("[", ".", "]", "")

// at returns the cell at a path such as response.choices.0.message, in which -1 is a list's last item.
func (r row) at(path string) (cell, bool) {
	path = bracketed.Replace(path)
	for i, c := range r {
		name := c.name
		if back := strconv.Itoa(i - len(r)); name == strconv.Itoa(i) && strings.HasPrefix(path+".", back+".") {
			name = back
		}
		if strings.EqualFold(path, name) {
			return c, true
		} else if len(path) > len(name) && strings.EqualFold(path[:len(name)+1], name+".") {
			if found, ok := c.children().at(path[len(name)+1:]); ok {
				return found, true
			}
		}
	}
	return cell{}, false
}

// onlyMember returns the value of an object of one member, under the object's name.
func (c cell) onlyMember() (member string, value cell) {
	if members := c.children(); len(members) == 1 && c.isObject() {
		member, members[0].name, members[0].role = members[0].name, c.name, c.role
		return member, members[0]
	}
	return "", c
}

// messageText returns what the messages in a cell say, and any other cell as it is.
func (c cell) messageText() cell {
	turns := c.turns()
	if parts := list(c.text); len(parts) > 0 && !slices.ContainsFunc(parts, func(part cell) bool { return !object(part.text).has("type") }) &&
		slices.ContainsFunc(parts, func(part cell) bool { return strings.HasSuffix(object(part.text).get("type"), "text") }) {
		turns = []turn{{chatmessage.Content(c.asJSON()), c}}
	} else if !slices.ContainsFunc(turns, turn.HasUsualRole) {
		return c
	}
	said := transcript(withoutSystem(turns))
	if len(turns) > 0 && isReply(turns) {
		said = answerOf(turns, true)
	}
	said.name, said.role = c.name, c.role
	return said
}

// asked returns the names of the columns that a request asks for.
func asked(req columns.Request) (names []string) {
	for _, name := range slices.Concat(req.Content, req.Fields, req.Inputs, []string{req.Label, req.Reference}) {
		for name := range strings.SplitSeq(name, ",") {
			if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// askedPaths returns those of the names asked for that are not in header, but lead to a value of t.
func askedPaths(t *sheet.Table, req columns.Request, header []string) []string {
	return slices.DeleteFunc(asked(req), func(name string) bool {
		return slices.ContainsFunc(header, func(title string) bool { return columns.Fold(title) == columns.Fold(name) }) ||
			!slices.ContainsFunc(t.Head, func(rec sheet.Record) bool { _, ok := rowOf(t, rec).at(name); return ok })
	})
}

// withPath returns cells with the value at a path of the source row, named by that path.
// A cell that was read from the same place gives way to it, so that no answer stays behind as an input.
func withPath(cells, source row, path string) row {
	found, _ := source.at(path)
	value := found.messageText()
	for member := "."; member != "" && value.isObject(); {
		if member, value = value.onlyMember(); member != "" {
			value = value.messageText()
		}
	}
	for i, c := range cells {
		if samePlace(c.place, found.place) || samePlace(c.place, value.place) {
			cells[i].name = path
			return cells
		}
	}
	value.name = path
	return append(cells, value)
}

func samePlace(a, b *sheet.Place) bool {
	return a != nil && b != nil && a.Column == b.Column && slices.Equal(a.Path, b.Path)
}
