package adapter

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// langfuse reads dataset items, whose input and expected output are JSON even in a CSV file.
func langfuse(t *sheet.Table) *format {
	r := first(t)
	if !r.has("input") || !r.has("expectedOutput") && (!r.has("expected_output") || !r.has("dataset_name", "dataset_id", "source_trace_id")) {
		return nil
	}
	unquoted := func(c cell) cell {
		if !c.json && t.Separator != "" && strings.HasPrefix(c.text, `"`) && json.Valid([]byte(c.text)) {
			c.text, _ = sheet.CellOf([]byte(c.text))
		}
		return c
	}
	return &format{name: "Langfuse", nested: true, writable: true, convert: func(r row) item {
		input, _ := r.find("input")
		inputs := input.children()
		if !input.isObject() || input.turns() != nil {
			inputs = row{unquoted(input)}
		}
		others := r.without(append([]string{"input", "expectedOutput", "expected_output"}, inputs.names()...)...)
		cells := slices.Concat(inputs.as(columns.Input), others.as(columns.Ignored))
		switch expected, _ := r.find("expectedOutput", "expected_output"); {
		case r.get("status") == "ARCHIVED":
			return item{cells: cells, skipped: "the item is archived"}
		case expected.text == "" || expected.text == "null":
			return item{cells: cells}
		default:
			return answered(cells, unquoted(expected).messageText())
		}
	}}
}
