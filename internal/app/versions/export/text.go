package export

import (
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Text returns a version as one text to paste. That is the prompt's own text if
// it has nothing more, and else its messages in order.
func Text(v catalog.Version) (Export, error) {
	var e Export
	p := e.withoutTools(e.portable(v.Prompt, prompt.AsText))
	requests, _, err := render(p, placeholder)
	if err != nil {
		return Export{}, err
	}
	req := requests[0]
	if req.Schema == nil && len(p.Examples)+len(p.Turns) == 0 {
		e.Data = []byte(strings.TrimSuffix(p.Text, "\n") + "\n")
		return e, nil
	}
	if req.Schema != nil {
		e.Lost = append(e.Lost, "the schema that enforces the answer's format")
	}
	if len(p.Turns) > 0 {
		e.Lost = append(e.Lost, "the roles of its messages, which follow each other in one text")
	} else if len(p.Examples) > 0 {
		e.Lost = append(e.Lost, "the chat turns of the examples, which follow each other in one text")
	}
	var b strings.Builder
	for _, message := range req.Messages {
		switch message.Role {
		case llm.RoleSystem:
			b.WriteString(message.Content + "\n\n")
		case llm.RoleUser:
			b.WriteString("Input: " + message.Content + "\nAnswer:")
		default:
			b.WriteString(" " + message.Content + "\n\n")
		}
	}
	e.Data = []byte(b.String() + "\n")
	return e, nil
}
