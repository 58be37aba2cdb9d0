package ownprompt

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// A Format is what a user says of a prompt's answers. The zero value says nothing.
type Format struct {
	// Schema is the text of a JSON schema, which may be wrapped as OpenAI's API has it.
	Schema      string
	AnswerField string
	Labels      []prompt.Label
	Tools       []llm.Tool `json:",omitempty"`
}

// Given reports whether the format says anything.
func (f Format) Given() bool {
	return f.Schema != "" || f.AnswerField != "" || len(f.Labels)+len(f.Tools) > 0
}

// Apply returns p with the format, and without what was fitted to its old one.
// Labels that the format does not list are taken from the schema, if that lists them.
func (f Format) Apply(p prompt.Prompt) (_ prompt.Prompt, err error) {
	if !f.Given() {
		return p, nil
	}
	p, _ = p.Portable(prompt.AsText)
	if len(f.Tools) > 0 {
		if p.Tools = f.Tools; p.Shape() != prompt.ToolCalls || p.HasOwnFormat() || f.Schema+f.AnswerField != "" || len(f.Labels) > 0 {
			return p, errors.New("--tools makes calls the answer, so the prompt can have no labels, fields or schema: leave out one or the other")
		}
		p.Examples = slices.DeleteFunc(slices.Clone(p.Examples), func(e prompt.Example) bool {
			calls := toolspec.Calls(e.Answer)
			return calls == nil || slices.ContainsFunc(calls, func(call llm.ToolCall) bool { return !slices.Contains(toolspec.Names(f.Tools), call.Name) })
		})
	}
	if f.Schema != "" {
		if p.Schema, err = unwrap(f.Schema); err != nil {
			return p, fmt.Errorf("--schema: %w", err)
		}
	}
	if f.AnswerField != "" {
		p.AnswerField = f.AnswerField
	}
	if len(f.Labels) > 0 {
		if len(p.Fields) > 0 {
			return p, errors.New("--labels-file gives labels, but the prompt extracts fields")
		}
		p.Labels, p.Enforce = f.Labels, true
		if !slices.Contains(p.LabelNames(), p.Positive) || len(p.Labels) != 2 {
			p.Positive = ""
		}
		p.Examples = slices.DeleteFunc(slices.Clone(p.Examples), func(e prompt.Example) bool { return !slices.Contains(p.LabelNames(), e.Answer) })
	}
	if !p.HasOwnFormat() {
		return p, nil
	}
	p.Enforce, p.Examples = false, nil
	answer, err := answerOf(p)
	if err != nil {
		return p, err
	}
	if allowed := answer.allowed(); len(p.Labels)+len(p.Fields) == 0 && len(allowed) > 1 {
		for _, name := range allowed {
			p.Labels = append(p.Labels, prompt.Label{Name: name})
		}
		p.Multilabel = answer.Items != nil
	}
	return forLabels(p, p.LabelNames())
}

// A schema is as much of a JSON schema as says where the answer is, and what it may be.
type schema struct {
	Properties map[string]json.RawMessage `json:"properties"`
	Enum       []json.RawMessage          `json:"enum"`
	Items      json.RawMessage            `json:"items"`
	Ref        string                     `json:"$ref"`
	Defs       map[string]json.RawMessage `json:"$defs"`
}

// read returns a part of the schema, or the definition that it refers to.
func (root schema) read(part json.RawMessage) (s schema) {
	_ = json.Unmarshal(part, &s) // a schema may also be true or false, which lists nothing
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		_ = json.Unmarshal(root.Defs[name], &s)
	}
	s.Defs = root.Defs
	return s
}

// allowed returns the only values that the schema allows, alone or in a list, if it lists them.
func (root schema) allowed() (values []string) {
	if root.Items != nil {
		root = root.read(root.Items)
	}
	for _, raw := range root.Enum {
		if v := value.FromJSON(raw); v != "" {
			values = append(values, v)
		}
	}
	return values
}

func (root schema) members() string {
	return strings.Join(slices.Sorted(maps.Keys(root.Properties)), ", ")
}

func unwrap(text string) (json.RawMessage, error) {
	var object map[string]json.RawMessage
	if err := decode(text, &object); err != nil {
		return nil, err
	}
	for _, wrapper := range []string{"response_format", "json_schema", "schema"} {
		if inner := string(object[wrapper]); strings.HasPrefix(inner, "{") {
			return unwrap(inner)
		}
	}
	if !slices.ContainsFunc([]string{"type", "enum", "properties", "anyOf", "oneOf", "allOf", "$ref"}, func(key string) bool { return object[key] != nil }) {
		return nil, errors.New(`it is no JSON schema, such as {"type": "object", "properties": {...}}: a sample reply will not do`)
	}
	return json.RawMessage(value.FromJSON([]byte(text))), nil
}

// answerOf returns the schema of p's answer field, or of the whole reply if it has none.
func answerOf(p prompt.Prompt) (s schema, _ error) {
	_ = json.Unmarshal(p.Schema, &s) // with no schema, any field may be named
	for path := p.AnswerField; path != "" && s.Properties != nil; {
		name, rest := path, ""
		if s.Properties[name] == nil {
			name, rest, _ = strings.Cut(path, ".")
		}
		if s.Properties[name] == nil {
			return s, fmt.Errorf("--answer-field %s is not in the schema, which has %s", p.AnswerField, s.members())
		}
		s, path = s.read(s.Properties[name]), rest
	}
	return s, nil
}

// forLabels checks that p's own format has a place for each of some labels. An object's only member is its answer field.
func forLabels(p prompt.Prompt, labels []string) (prompt.Prompt, error) {
	answer, err := answerOf(p)
	switch {
	case err != nil || len(labels) == 0:
		return p, err
	case p.AnswerField == "" && len(answer.Properties) == 1:
		p.AnswerField = answer.members()
		return forLabels(p, labels)
	case len(answer.Properties) > 0:
		return p, fmt.Errorf("say with --answer-field which member of the reply holds the label: the schema has %s", answer.members())
	}
	allowed := answer.allowed()
	for _, label := range labels {
		if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(name string) bool { return sameLabel(name, label) }) {
			return p, fmt.Errorf("the schema does not allow the label %q, only %s", label, strings.Join(allowed, ", "))
		}
	}
	return p, nil
}
