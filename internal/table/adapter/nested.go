package adapter

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// nested reads JSON in cells that no known tool wrote: a row that is wrapped in
// one object, chat messages, an object of inputs, and objects of one member. It returns nil if there is none of those.
func nested(t *sheet.Table, req columns.Request, use Use) *format {
	f := &format{name: "nested", nested: true, writable: true}
	sample := first(t)
	var wrappers []string
	for len(wrappers) < sheet.MaxNesting {
		name := wrapperOf(sample, req)
		if name == "" {
			break
		}
		wrappers, sample = append(wrappers, name), unwrapped(sample, name)
	}
	rows := func(rec sheet.Record) row { return unwrapped(rowOf(t, rec), wrappers...) }
	var head []row
	for _, rec := range t.Head {
		head = append(head, rows(rec))
	}
	all := func(yield func(row) bool) {
		for rec, err := range t.Records() {
			if err != nil || !yield(rows(rec)) { // the error comes again when the rows are read
				return
			}
		}
	}
	chat := findChat(withMessages(sample, head), req)
	if log := findLog(chat, head, all, req, use); log != nil {
		f.name, t.Traffic, f.convert = "a log of requests", log.form, func(r row) item { return log.convert(unwrapped(r, wrappers...)) }
		return f
	}
	calls := findCalls(sample, head, chat, req)
	if calls != nil {
		req.Kind, f.writable = columns.Labels, false
	}
	if chat != nil {
		f.name, f.warning = "chat", chat.survey(head, all, req)
	}
	if chat != nil && calls != nil {
		chat.byCalls, chat.hasAnswer = true, false
		f.warning, t.System = chat.surveyCalls(head), chat.usualSystem
	} else if calls != nil {
		f.name = "tool calls"
	} else if chat != nil && req.Kind == columns.Unknown && !chat.hasAnswer && slices.ContainsFunc(head, chat.endsInCall) {
		f.warning = strings.TrimPrefix(f.warning+"; the rows call tools that nothing describes, so no tool is offered to the model; to tune tool calling, give them with --tools", "; ")
	}
	openers := map[string]func(cell) row{}
	for _, column := range sample {
		if (chat == nil || !chat.holds(column)) && (calls == nil || !calls.holds(column)) {
			if open := (nestedColumn{column, head, sample, req, t.Head[0].JSON != nil}).opener(use); open != nil {
				openers[column.name] = open
			}
		}
	}
	if chat == nil && (calls == nil || use == ForInputs && calls.offered == "") && len(wrappers)+len(openers) == 0 {
		return nil
	}
	f.convert = func(r row) item {
		r = unwrapped(r, wrappers...)
		it := item{cells: r}
		if chat != nil {
			it = chat.convert(r)
		}
		if calls != nil {
			calls.complete(&it, r, use)
		}
		var cells row
		for _, c := range it.cells {
			if open := openers[c.name]; open != nil && c.text != "" {
				cells = append(cells, open(c)...)
			} else if open == nil {
				cells = append(cells, c)
			}
		}
		it.cells = cells
		return it
	}
	return f
}

// withMessages returns the sample with a message in place of a bare text, in each column where many rows have one.
func withMessages(sample row, head []row) row {
	sample, head = slices.Clone(sample), head[:min(len(head), 50)]
	for i, column := range sample {
		var found row
		for _, r := range head {
			if c, _ := r.find(column.name); column.asJSON() == nil && c.turns() != nil {
				found = append(found, c)
			}
		}
		if 5*len(found) > len(head) {
			sample[i] = found[0]
		}
	}
	return sample
}

// wrapperOf returns the name of the object that holds all of a row but its id and the like, or "".
func wrapperOf(r row, req columns.Request) string {
	rest := slices.DeleteFunc(slices.Clone(r), func(c cell) bool {
		return columns.NamesMetadata(c.name) || columns.NamesAnswer(c.name) && !c.isObject() ||
			strings.HasSuffix(c.name, columns.PickSuffix) || strings.HasSuffix(c.name, columns.SuggestionSuffix)
	})
	if len(rest) != 1 || !rest[0].isObject() || rest[0].turns() != nil || columns.NamesInput(rest[0].name) || rest[0].named(asked(req)...) {
		return ""
	}
	return rest[0].name
}

// unwrapped returns a row with the members of each named object in its place, the outermost first.
func unwrapped(r row, names ...string) row {
	for _, name := range names {
		if i := slices.IndexFunc(r, func(c cell) bool { return c.name == name }); i >= 0 {
			r = slices.Concat(r[:i], membersOf(r[i], r.without(name)), r[i+1:])
		}
	}
	return r
}

// membersOf names each member as it is called, or by its path if one of others has that name.
func membersOf(c cell, others row) row {
	members := c.children()
	for i, member := range members {
		if others.has(member.name) {
			members[i].name = c.name + "." + member.name
		}
	}
	return members
}

// A nestedColumn is a column that may hold objects, with its first value.
type nestedColumn struct {
	cell
	head   []row
	sample row
	req    columns.Request
	typed  bool // the file tells strings from JSON
}

// opener returns what makes plain cells of the column's, or nil if they stay as they are.
func (n nestedColumn) opener(use Use) func(cell) row {
	if n.asJSON() == nil || columns.NamesMetadata(n.name) {
		return nil
	}
	isInput := columns.NamesInput(n.name)
	if isInput && n.messageText().text != n.text {
		return func(c cell) row { return row{c.messageText()} }
	}
	var cells row
	var rests []row
	sparse := false // an empty object says that a field is absent
	for _, r := range n.head {
		if c, _ := r.find(n.name); c.text == "{}" {
			sparse = true
		} else if c.text != "" {
			cells, rests = append(cells, c), append(rests, r.without(n.name))
		}
	}
	if len(cells) == 0 || slices.ContainsFunc(cells, func(c cell) bool { return !c.isObject() }) {
		return nil
	} else if n.named("input", "inputs") && n.opensAsInputs() || n.named("text", "content") && strings.HasPrefix(n.req.Label+n.req.Reference, n.name+".") {
		return n.inputs
	} else if isInput && n.typed && !n.json { // a text that happens to be JSON
		return nil
	}
	// A file that is only answered keeps the columns that are not needed as they are.
	if use == ForInputs && !isInput && slices.ContainsFunc(n.sample, func(c cell) bool { return columns.NamesInput(c.name) && c.asJSON() == nil }) {
		return nil
	}
	var path []string
	for {
		member, _ := cells[0].onlyMember()
		inner := make(row, len(cells))
		for i, c := range cells {
			var own string
			if own, inner[i] = c.onlyMember(); own != member {
				member = ""
			}
		}
		if _, isMarks := columns.OneHot(cells[0].text); member == "" || (isMarks || sparse && !isInput) && !columns.NamesAnswer(member) || !isInput && n.isField(member, inner, rests) {
			break
		}
		path, cells = append(path, member), inner
	}
	if path == nil {
		return nil
	}
	isLabel := columns.NamesAnswer(n.name) && columns.NamesLabel(path[len(path)-1]) && !n.answeredElsewhere()
	return func(c cell) row {
		if c.text == "{}" {
			c.text, c.place = "", nil
		}
		if isLabel {
			c.role = columns.Label
		}
		for _, name := range path {
			if member, value := c.onlyMember(); member == name {
				c = value
			}
		}
		return row{c}
	}
}

func (n nestedColumn) answeredElsewhere() bool {
	return slices.ContainsFunc(n.sample, func(other cell) bool { return other.name != n.name && columns.NamesAnswer(other.name) })
}

// opensAsInputs reports whether each member is to be an input. A prompt with one input gets the whole of an object of several.
func (n nestedColumn) opensAsInputs() bool {
	members := n.children()
	inside := func(name string) bool { return members.has(name) || strings.HasPrefix(name, n.name+".") }
	return slices.ContainsFunc(asked(n.req), inside) || len(members) == 1 || len(n.req.Inputs) != 1 && !n.named(asked(n.req)...)
}

// inputs returns the members as inputs, except one that can only be the row's answer.
func (n nestedColumn) inputs(c cell) row {
	for member, value := c.onlyMember(); member != "" && value.isObject(); member, value = c.onlyMember() {
		c = value
	}
	members := membersOf(c, n.sample.without(n.name))
	for i, member := range members {
		if n.answeredElsewhere() || !columns.NamesAnswer(member.name) {
			members[i].role = columns.Input
		}
	}
	if len(members) == 0 {
		return row{c}.as(columns.Input)
	}
	return members
}

// isField reports whether an object's only member is a field to extract, and so more than a wrapper for its value.
func (n nestedColumn) isField(member string, values row, rests []row) bool {
	wantsFields := n.req.Kind == columns.Objects
	if (cell{name: member}).named(n.req.Fields...) || !values[0].isObject() && wantsFields {
		return true
	} else if values[0].isObject() || n.req.Kind != columns.Unknown || columns.NamesAnswer(member) && list(values[0].text) == nil {
		return false
	}
	found, all := 0, 0
	for i, v := range values {
		items := list(v.text)
		if v.asJSON() == nil && v.text != "" {
			items = row{v}
		}
		for _, item := range items {
			if all++; item.asJSON() != nil || slices.ContainsFunc(rests[i], func(c cell) bool { return columns.IsPieceOf(c.text, item.text) }) {
				found++
			}
		}
	}
	return 2*found > all
}
