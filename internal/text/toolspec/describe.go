package toolspec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/llm"
)

// A Description is the wording of a tool or of one of its parameters, which may be empty.
type Description struct {
	// Parameter is "" for the tool's own. Dots lead into nested objects, and $defs.NAME into a shared definition.
	Tool, Parameter string
	Text            string
	// Traits gives what the schema says of a parameter, as in "string; required; one of "a", "b"".
	Traits string

	holder node
}

// Subject returns what is described: "search" or "search.city".
func (d Description) Subject() string { return strings.TrimSuffix(d.Tool+"."+d.Parameter, ".") }

// Name returns the name of the description among a prompt's texts: "tool search" or "parameter search.city".
func (d Description) Name() string {
	if d.Parameter == "" {
		return "tool " + d.Tool
	}
	return "parameter " + d.Subject()
}

// Descriptions returns each tool's own, and after it those of its parameters.
func Descriptions(tools []llm.Tool) (all []Description) {
	for _, tool := range tools {
		all = append(all, Description{Tool: tool.Name, Text: tool.Description})
		all = append(all, parameters(tool.Name, "", root(string(tool.Parameters)))...)
	}
	return all
}

func parameters(tool, prefix string, schema node) (all []Description) {
	for _, part := range schema.children() {
		switch part.name {
		case "properties":
			required := schema.get("required").children()
			for _, p := range part.children() {
				if p.isObject() {
					needed := slices.ContainsFunc(required, func(name node) bool { return name.string() == p.name })
					all = append(all, Description{tool, prefix + p.name, p.get("description").string(), traits(p, needed), p})
					all = append(all, parameters(tool, prefix+p.name+".", p)...)
				}
			}
		case "items":
			all = append(all, parameters(tool, prefix, part)...)
		case "$defs", "definitions":
			for _, definition := range part.children() {
				all = append(all, parameters(tool, prefix+part.name+"."+definition.name+".", definition)...)
			}
		case "anyOf", "oneOf", "allOf":
			for i, choice := range part.children() {
				all = append(all, parameters(tool, fmt.Sprintf("%s%s.%d.", prefix, part.name, i), choice)...)
			}
		}
	}
	return all
}

func traits(schema node, required bool) string {
	all := []string{map[bool]string{true: "required", false: "optional"}[required]}
	for _, key := range []string{"type", "format", "enum", "default"} {
		if member := schema.get(key); member.text != "" {
			all = append(all, key+" "+member.text)
		}
	}
	return strings.Join(all, ", ")
}

// Described returns tools with the descriptions that text gives. All else in them stays as it is.
func Described(tools []llm.Tool, text func(Description) string) []llm.Tool {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		tools[i].Description = text(Description{Tool: tool.Name, Text: tool.Description})
		if edits := editParameters(tool.Name, root(string(tool.Parameters)), text); edits != nil {
			tools[i].Parameters = Compact(string(textfile.Edited(tool.Parameters, inOrder(edits))))
		}
	}
	return tools
}

func editParameters(tool string, schema node, text func(Description) string) (edits []edit) {
	for _, d := range parameters(tool, "", schema) {
		edits = append(edits, d.holder.describe(text(d))...)
	}
	return edits
}

// Edits returns what puts the descriptions of some tools into a text that [Read] takes, and leaves every other byte as it is.
func Edits(text string, tools []llm.Tool) ([]textfile.Edit, error) {
	found, err := find(text)
	if err != nil {
		return nil, err
	}
	wanted := map[string]string{}
	for _, d := range Descriptions(tools) {
		wanted[d.Name()] = d.Text
	}
	reworded := func(d Description) string {
		if text, ok := wanted[d.Name()]; ok {
			return text
		}
		return d.Text
	}
	var edits []edit
	for _, n := range found {
		own := Description{Tool: n.get("name").string(), Text: n.get("description").string()}
		edits = slices.Concat(edits, n.describe(reworded(own)), editParameters(own.Tool, schemaOf(n), reworded))
	}
	return inOrder(edits), nil
}
