package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/template"
	"github.com/prompttune/prompttune/internal/value"
	"github.com/prompttune/prompttune/llm"
)

// Render returns the requests for one input: one, or one per field. Fixed text
// comes first and the input last, so that a server can reuse its work on the
// prefix. It fails with [ErrInput] if values lacks an input.
func (p Prompt) Render(values Values) ([]llm.Request, error) {
	for _, name := range p.InputNames() {
		if _, ok := values[name]; !ok {
			return nil, fmt.Errorf("%w: the prompt needs a value for %q", ErrInput, name)
		}
	}
	req := llm.Request{Temperature: p.Options.Temperature, ContextSize: p.Options.ContextSize, MaxTokens: cmp.Or(p.Options.ReplyTokens, 512)}
	var system []string
	if len(template.Used(p.Text, p.InputNames())) == 0 && p.Text != "" {
		system = append(system, template.Fill(p.Text, p.own(values)))
	}
	if p.Enforce && len(p.Labels) > 0 {
		system = append(system, "Answer with one of these labels: "+strings.Join(p.LabelNames(), ", "))
		req.Schema = json.RawMessage(`{"type":"string","enum":` + value.JSON(p.LabelNames()) + `}`)
	}
	if len(system) > 0 {
		req.Messages = append(req.Messages, llm.Message{Role: llm.RoleSystem, Content: strings.Join(system, "\n\n")})
	}
	for _, example := range p.Examples {
		req.Messages = append(req.Messages, llm.Message{Role: llm.RoleUser, Content: p.userTurn(example.Input)}, llm.Message{Role: llm.RoleAssistant, Content: example.Answer})
	}
	req.Messages = append(req.Messages, llm.Message{Role: llm.RoleUser, Content: p.userTurn(values)})
	return slices.Repeat([]llm.Request{req}, p.requestCount()), nil
}

func (p Prompt) perField() bool { return p.PerField && len(p.Fields) > 0 }

func (p Prompt) requestCount() int {
	if p.perField() {
		return len(p.Fields)
	}
	return 1
}

// own returns the values of the prompt's inputs, and no others.
func (p Prompt) own(values Values) Values {
	own := Values{}
	for _, name := range p.InputNames() {
		own[name] = values[name]
	}
	return own
}

// userTurn returns the filled template, then any inputs that it has no placeholder for.
func (p Prompt) userTurn(values Values) string {
	names := p.InputNames()
	used := template.Used(p.Text, names)
	var lines []string
	if len(used) > 0 {
		lines = append(lines, template.Fill(p.Text, p.own(values)))
	}
	for _, name := range names {
		switch {
		case slices.Contains(used, name):
		case len(names) == 1:
			lines = append(lines, template.Defuse(values[name]))
		default:
			lines = append(lines, template.Defuse(name+": "+values[name]))
		}
	}
	return strings.Join(lines, "\n")
}

// fieldsJSON writes values as an object with the fields in order.
func (p Prompt) fieldsJSON(values map[string]string) string {
	members := make([]string, len(p.Fields))
	for i, field := range p.Fields {
		members[i] = value.JSON(field.Name) + ": " + field.json(values[field.Name])
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// json writes one value of the field.
func (f Field) json(v string) string {
	switch {
	case v == "":
		return "null"
	case f.Nested && value.Nested(v):
		return v
	}
	return value.JSON(v)
}
