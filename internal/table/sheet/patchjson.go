package sheet

import (
	"encoding/json"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/value"
)

// patchJSON edits rows that are objects, or lists that get no new column. An object gets no member for an empty cell.
func (t *Table) patchJSON(text textfile.File) patcher {
	return func(w io.Writer, _ string, header []string, rows iter.Seq2[rowEdit, error]) error {
		var edits []textfile.Edit
		for row, err := range rows {
			raw := row.raw
			for i := 0; err == nil && i < len(row.cells); i++ {
				switch edit := row.cells[i]; {
				case strings.HasPrefix(raw, "{"):
					raw, err = edit.setIn(raw, append([]string{header[edit.Column]}, edit.Path...))
				case strings.HasPrefix(raw, "[") && len(header) == len(t.Header):
					raw, err = edit.setIn(raw, append([]string{strconv.Itoa(edit.Column)}, edit.Path...))
				default:
					err = ErrNotInPlace
				}
			}
			if err != nil {
				return err
			} else if raw != row.raw {
				edits = append(edits, textfile.Edit{Start: row.offset, End: row.offset + len(row.raw), Text: raw})
			}
		}
		return text.Splice(w, edits)
	}
}

// setIn returns JSON, as a file has it, with the edit's value at path.
func (e cellEdit) setIn(raw string, path []string) (string, error) {
	if len(path) == 0 {
		return e.replacing(raw), nil
	}
	var inner string
	if json.Unmarshal([]byte(raw), &inner) == nil && !blank(inner) { // JSON within a string
		inner, err := e.setIn(strings.TrimSpace(inner), path)
		return value.JSON(inner), err
	}
	parts := partsOf(raw)
	for _, part := range slices.Backward(parts) { // of two members with one name, the last is read
		if part.name == path[0] {
			changed, err := e.setIn(raw[part.start:part.end], path[1:])
			return raw[:part.start] + changed + raw[part.end:], err
		}
	}
	switch {
	case len(path) > 1 || len(parts) == 0 || raw[0] != '{':
		return "", ErrNotInPlace
	case e.value == nil || e.value == "":
		return raw, nil
	}
	last := parts[len(parts)-1]
	if len(parts) == 1 && last.indent == "" {
		last.indent = last.gap
	}
	return raw[:last.end] + "," + last.indent + value.JSON(path[0]) + ":" + last.gap + value.JSON(e.value) + raw[last.end:], nil
}

// replacing returns the edit's value as JSON. A number stays a number, and a truth value a truth value.
// A string keeps what stands before the text that was read from it, such as a model's thinking.
func (e cellEdit) replacing(old string) string {
	text, isText := e.value.(string)
	var was string
	switch {
	case !isText:
	case json.Unmarshal([]byte(old), &was) == nil && e.was != "" && strings.Contains(was, e.was):
		at := strings.LastIndex(was, e.was)
		return value.JSON(was[:at] + text + was[at+len(e.was):])
	case scalarKind(text) != "" && scalarKind(text) == scalarKind(old):
		return text
	}
	return value.JSON(e.value)
}

// scalarKind names the type of a JSON number or truth value, and is "" for any other text.
func scalarKind(text string) string {
	if text == "true" || text == "false" {
		return "truth"
	} else if _, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) {
		return "number"
	}
	return ""
}

// A part is where the value of an object's member, or an item of a list, stands in its text.
type part struct {
	name       string // an item's is its index
	start, end int
	// indent is the space before a member's name, and gap the space after its colon.
	indent, gap string
}

// partsOf returns those of an object or a list, which may be as Python prints it.
func partsOf(raw string) (parts []part) {
	if !strings.HasPrefix(raw, "{") && !strings.HasPrefix(raw, "[") {
		return nil
	}
	const space = " \t\r\n"
	var nest pyliteral.Nesting
	from, colon, tuples := 1, 0, 0
	for i := range len(raw) {
		free := !nest.InString() && nest.Depth == 1
		switch b := raw[i]; {
		case !free:
		case b == '(':
			tuples++
		case b == ')':
			tuples--
		case tuples > 0:
		case b == ':':
			colon = i
		case (b == ',' || i == len(raw)-1) && !blank(raw[from:i]):
			p, start := part{name: strconv.Itoa(len(parts)), end: len(strings.TrimRight(raw[:i], space))}, from
			if colon > from {
				name := strings.TrimLeft(raw[from:colon], space)
				p.indent, start = raw[from:colon-len(name)], colon+1
				name, _ = pyliteral.JSON(name)
				p.name, _ = CellOf([]byte(strings.TrimSpace(name)))
			}
			p.start = len(raw) - len(strings.TrimLeft(raw[start:], space))
			p.gap = raw[start:p.start]
			parts, from = append(parts, p), i+1
		}
		nest.Step(raw[i])
	}
	return parts
}
