package adapter

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/value"
)

// A cell is a named value. Its text is a string's own, or else JSON, which a delimited file holds as a string.
type cell struct {
	name, text string
	json       bool
	role       columns.Role
	// place is where the file holds the text, if it does as it stands.
	place *sheet.Place
	// notText names a part of a message that the text lacks, such as a picture.
	notText string
	// spoken holds the turns that the text is a transcript of, if there are several.
	spoken []turn
}

// named reports whether the cell has one of the names, in any case, and with spaces or underscores.
func (c cell) named(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return len(name) == len(c.name) && strings.EqualFold(strings.ReplaceAll(name, " ", "_"), strings.ReplaceAll(c.name, " ", "_"))
	})
}

// A row is a record's cells, or an object's members.
type row []cell

func rowOf(t *sheet.Table, rec sheet.Record) row {
	r := make(row, len(t.Header))
	for i := range r {
		r[i] = cell{name: columns.Title(t, i), text: rec.Cells[i], json: i < len(rec.JSON) && rec.JSON[i], place: &sheet.Place{Column: i}}
	}
	return r
}

// first returns the first value of each column, by which a table's format is known.
func first(t *sheet.Table) row {
	r := rowOf(t, t.Head[0])
	for i := range r {
		if n := slices.IndexFunc(t.Head, func(rec sheet.Record) bool {
			return rec.Cells[i] != "" && rec.Cells[i] != "{}" && (rec.Cells[i] != "[]" || r[i].named(conversationNames...))
		}); n > 0 {
			r[i].text, r[i].json = t.Head[n].Cells[i], i < len(t.Head[n].JSON) && t.Head[n].JSON[i]
		}
	}
	return r
}

func cellOf(name string, raw json.RawMessage) cell {
	c := cell{name: name}
	c.text, c.json = sheet.CellOf(raw)
	return c
}

// labelsCell returns a list of labels.
func labelsCell(name string, labels []string) cell {
	return cell{name: name, text: value.JSON(append([]string{}, labels...)), json: true, role: columns.Label}
}

// object returns the members of an object, and none for any other text.
func object(text string) (r row) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") {
		text, _ = pyliteral.JSON(text)
		for _, m := range sheet.Members([]byte(text)) {
			r = append(r, cellOf(m.Name, m.Value))
		}
	}
	return r
}

// list returns the items of a list, and none for any other text.
func list(text string) (items row) {
	raws, _ := pyliteral.List(text)
	for _, raw := range raws {
		items = append(items, cellOf("", raw))
	}
	return items
}

func (r row) texts() (texts []string) {
	for _, c := range r {
		texts = append(texts, c.text)
	}
	return texts
}

// find returns the first cell with one of the names.
func (r row) find(names ...string) (cell, bool) {
	if i := slices.IndexFunc(r, func(c cell) bool { return c.named(names...) }); i >= 0 {
		return r[i], true
	}
	return cell{}, false
}

func (r row) get(names ...string) string { c, _ := r.find(names...); return c.text }

func (r row) has(names ...string) bool { _, ok := r.find(names...); return ok }

func (r row) without(names ...string) row {
	return slices.DeleteFunc(slices.Clone(r), func(c cell) bool { return c.named(names...) })
}

// as gives a role to the cells with the names, or with none given to all.
func (r row) as(role columns.Role, names ...string) row {
	for i := range r {
		if len(names) == 0 || r[i].named(names...) {
			r[i].role = role
		}
	}
	return r
}

func (r row) names() (names []string) {
	for _, c := range r {
		names = append(names, c.name)
	}
	return names
}
