package adapter

import (
	"slices"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Offers reads the tools that records list. It remembers the last list, since most rows repeat it.
type Offers struct {
	text  string
	tools []llm.Tool
	// differ reports that the rows were not all offered the same tools.
	differ bool
}

// NewOffers returns the reader for a table.
func NewOffers(t *sheet.Table) *Offers {
	o, lists := &Offers{}, map[string]bool{}
	for _, rec := range t.Head {
		if tools, _ := o.Read(rec.Tools); len(tools) > 0 {
			lists[value.JSON(slices.Sorted(slices.Values(toolspec.Names(tools))))] = true
		}
	}
	o.differ = len(lists) > 1
	return o
}

// Read returns the tools of a record's list, which may be empty.
func (o *Offers) Read(text string) (_ []llm.Tool, err error) {
	if text != o.text {
		if o.text, o.tools = text, nil; value.FromJSON([]byte(text)) != "" {
			o.tools, err = toolspec.Read(text)
		}
	}
	return o.tools, err
}

// Conversation returns that of a record whose inputs are the chosen columns, or nil if it is one turn to which all of some tools are offered.
func (o *Offers) Conversation(rec sheet.Record, choice columns.Choice, tools []llm.Tool) *prompt.Conversation {
	var c prompt.Conversation
	for j, i := range choice.Inputs {
		if turns := rec.Turns[i]; turns != nil {
			if c.Messages != nil { // two conversations cannot both be sent
				return nil
			}
			c.Input, c.Messages = choice.Names[j], turns
		}
	}
	if offered, _ := o.Read(rec.Tools); len(offered) > 0 && o.differ {
		names := toolspec.Names(offered)
		if slices.ContainsFunc(tools, func(tool llm.Tool) bool { return !slices.Contains(names, tool.Name) }) {
			c.Tools = names
		}
	}
	if c.Messages == nil && c.Tools == nil {
		return nil
	}
	return &c
}
