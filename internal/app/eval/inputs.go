package eval

import (
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/prompt"
)

// otherInputName returns p's own name for the single input of a set that was read for another prompt, or "" if it has the same.
// Only "content" and the column's name count, since any other may mean another column.
func otherInputName(p prompt.Prompt, inputs, titles []string) string {
	names := p.Inputs
	if len(names) == 0 {
		if names = template.Used(ownprompt.Template(p), []string{prompt.Content}); len(names) == 0 {
			names = ownprompt.Inputs(p)
		}
	}
	if len(names) != 1 || len(inputs) != 1 || len(titles) != 1 || names[0] == inputs[0] {
		return ""
	} else if names[0] == prompt.Content || columns.Fold(names[0]) == columns.Fold(titles[0]) {
		return names[0]
	}
	return ""
}

// renamed returns rows with their single input under another name.
func renamed(rows []dataset.Row, old, name string) []dataset.Row {
	rows = slices.Clone(rows)
	for i, row := range rows {
		rows[i].Input = map[string]string{name: row.Input[old]}
		if row.Conversation != nil && row.Conversation.Input == old {
			rows[i].Conversation = new(*row.Conversation)
			rows[i].Conversation.Input = name
		}
	}
	return rows
}
