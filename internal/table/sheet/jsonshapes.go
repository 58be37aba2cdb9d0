package sheet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
)

// unwrap returns the rows of a file that is a single object holding a table:
// a list of rows under some name, columns as pandas writes them, or answers by text.
func (t *Table) unwrap(all items) (items, error) {
	var only item
	for it, err := range all {
		if err != nil || only.raw != nil {
			return all, err
		}
		only = it
	}
	rows, list, err := rowsIn(Members(only.raw))
	if err != nil {
		return nil, t.Errorf(only.line, "%w: save the rows as a JSON array or as JSON Lines", err)
	}
	if rows == nil {
		return all, nil
	}
	found := make([]item, len(rows))
	for i, raw := range rows {
		found[i] = item{line: i + 1, raw: raw}
	}
	for _, member := range partsOf(only.written) {
		if written := only.written[member.start:member.end]; member.name == list && list != "" {
			parts := partsOf(written)
			for i, p := range parts[:min(len(parts), len(found))] {
				row := &found[max(len(found)-len(parts), 0)+i] // a header may come first
				row.written, row.offset = written[p.start:p.end], only.offset+member.start+p.start
			}
		}
	}
	return func(yield func(item, error) bool) {
		for _, it := range found {
			if !yield(it, nil) {
				return
			}
		}
	}, nil
}

// rowsIn also returns the name of the list that holds the rows, if one does.
func rowsIn(object []Member) (_ []json.RawMessage, name string, _ error) {
	if rows := keyedByText(object); rows != nil {
		return rows, "", nil
	}
	// An object that is itself a row may hold lists, such as spans or messages.
	if slices.ContainsFunc(object, func(m Member) bool {
		return m.Name == "text" && m.Value[0] == '"' || (m.Name == "data" || m.Name == "vars") && m.Value[0] == '{' ||
			(m.Name == "messages" || m.Name == "contents") && bytes.Contains(m.Value, []byte(`"role"`)) || m.Name == "conversations" && bytes.Contains(m.Value, []byte(`"from"`))
	}) {
		return nil, "", nil
	}
	var header json.RawMessage
	var lists [][]json.RawMessage
	for _, m := range object {
		var list []json.RawMessage
		if m.Name == "columns" {
			header = m.Value
		} else if json.Unmarshal(m.Value, &list) == nil && len(list) > 0 && (list[0][0] == '{' || list[0][0] == '[') {
			lists, name = append(lists, list), m.Name
		}
	}
	switch {
	case len(lists) > 1:
		return nil, "", errors.New("the object holds several lists of rows")
	case len(lists) == 0:
		return transpose(object), "", nil
	case header != nil && lists[0][0][0] == '[':
		return slices.Insert(lists[0], 0, header), name, nil
	}
	return lists[0], name, nil
}

// transpose returns the rows of an object whose members are all columns of one
// length, each a list or an object by row number. For any other it returns nil.
func transpose(object []Member) []json.RawMessage {
	var rows []json.RawMessage
	for i, column := range object {
		var cells []json.RawMessage
		if json.Unmarshal(column.Value, &cells) != nil {
			for _, m := range Members(column.Value) {
				if strings.Trim(m.Name, "0123456789") == "" {
					cells = append(cells, m.Value)
				}
			}
		}
		if i == 0 {
			rows = make([]json.RawMessage, len(cells))
		}
		if len(cells) == 0 || len(cells) != len(rows) {
			return nil
		}
		name, _ := json.Marshal(column.Name) // a string always encodes
		for r, cell := range cells {
			rows[r] = append(rows[r], slices.Concat([]byte{','}, name, []byte{':'}, cell)...)
		}
	}
	for r := range rows {
		rows[r] = slices.Concat([]byte{'{'}, rows[r][1:], []byte{'}'})
	}
	return rows
}

// keyedByText returns the rows of an object that maps each text to its answer, and nil for any other.
func keyedByText(object []Member) (rows []json.RawMessage) {
	sentences := 0
	for _, m := range object {
		if len(strings.Fields(m.Name)) > 2 || len(m.Name) > 30 {
			sentences++
		}
	}
	if len(object) < 3 || 2*sentences <= len(object) {
		return nil
	}
	for _, m := range object {
		rows = append(rows, fmt.Appendf(nil, `{"text":%s,"answer":%s}`, value.JSON(m.Name), m.Value))
	}
	return rows
}
