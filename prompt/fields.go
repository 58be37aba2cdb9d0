package prompt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// fieldShape asks for all the fields in one JSON object.
type fieldShape struct {
	fields      []Field
	names       []string
	definitions string
	enforce     bool
	maxTokens   int
}

func newFieldShape(p Prompt) fieldShape {
	s := fieldShape{fields: p.Fields, names: p.FieldNames(), enforce: p.Enforce, maxTokens: cmp.Or(p.Options.ReplyTokens, min(128+64*len(p.Fields), 1536))}
	for _, field := range p.Fields {
		s.definitions += field.definition()
	}
	return s
}

// definition returns the line of a guide that gives the field's type and description, if it has either.
func (f Field) definition() string {
	switch {
	case f.Type == "":
		return definition(f.Name, f.Description)
	case f.Description == "":
		return definition(f.Name, f.valueType().Describe())
	}
	return definition(f.Name+" ("+f.valueType().Describe()+")", f.Description)
}

func (s fieldShape) guide() string {
	if !s.enforce {
		return ""
	}
	return "Answer with a JSON object with the keys " + strings.Join(s.names, ", ") + ". Use " + s.absent() + " for a value that the text does not give." + s.definitions
}

// absent says how the fields' schemas let a value be left out.
func (s fieldShape) absent() string {
	switch {
	case !slices.ContainsFunc(s.fields, Field.isList):
		return "null"
	case slices.ContainsFunc(s.fields, func(f Field) bool { return !f.isList() }):
		return "null or []"
	}
	return "[]"
}

func (s fieldShape) example(_ int, e Example) (suffix, answer string) { return "", s.json(e.Fields) }

func (s fieldShape) queries(in *input) []query {
	q := query{maxTokens: s.maxTokens}
	if s.enforce { // written by hand because a map would sort the keys, and so the order of the answer
		members := make([]string, len(s.fields))
		for i, field := range s.fields {
			members[i] = value.JSON(field.Name) + ":" + field.schema(in.text)
		}
		q.schema = []byte(`{"type":"object","properties":{` + strings.Join(members, ",") + `},"required":` + value.JSON(s.names) + `,"additionalProperties":false}`)
	}
	return []query{q}
}

func (s fieldShape) read(in *input, replies []llm.Reply) reading {
	text := replytext.Answer(replies[0].Text)
	fields, problem := s.parse(text)
	if problem != "" {
		return unusable(replies[0], problem)
	}
	var dropped []string
	changed := false
	for _, field := range s.fields {
		said, t := fields[field.Name], field.valueType()
		fields[field.Name] = field.accept(said, in.text)
		changed = changed || !t.Fits(said) || fields[field.Name] != t.Read(said)
		if field.lost(said, fields[field.Name]) {
			dropped = append(dropped, field.Name)
		}
	}
	if changed { // the reply would still show what is no part of the answer
		text = s.json(fields)
	}
	return reading{Answer: Answer{Text: text, Fields: fields}, dropped: dropped}
}

func (s fieldShape) parse(text string) (map[string]string, string) {
	if list, ok := s.fields[0].bareList(text); ok && len(s.fields) == 1 {
		return map[string]string{s.names[0]: list}, ""
	}
	problem := "the reply holds no JSON object"
	for object := range replytext.Objects(text) {
		if len(object) == 1 && !slices.ContainsFunc(s.fields, func(f Field) bool { _, ok := member(object, f.Name); return ok }) {
			for _, inner := range object { // the answer may be wrapped, as in {"result": {...}}
				if fields, problem := s.parse(string(inner)); problem == "" {
					return fields, ""
				}
			}
		}
		fields, named := map[string]string{}, false
		for _, field := range s.fields {
			raw, ok := member(object, field.Name)
			named = named || ok
			fields[field.Name] = value.FromJSON(raw)
		}
		if named || len(object) == 0 { // an empty object says that every field is absent
			return fields, ""
		}
		problem = "the reply's JSON has none of the fields"
	}
	return nil, problem
}

// bareList reads a list field's value from a reply that has a list before any object.
func (f Field) bareList(text string) (string, bool) {
	if at := strings.IndexAny(text, "[{"); at < 0 || text[at] != '[' || !f.isList() {
		return "", false
	}
	for list := range replytext.Lists(text) {
		if v := value.JSON(list); len(list) == 0 || f.valueType().Read(v) != "" && !f.wrapsValue(list[0]) {
			return v, true
		}
	}
	return "", false
}

// wrapsValue reports whether an item is an object that holds the field's list, and so the answer itself.
func (f Field) wrapsValue(item json.RawMessage) bool {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(item, &object) // anything else has no members
	raw, _ := member(object, f.Name)
	return bytes.HasPrefix(raw, []byte("["))
}

// json writes values as an object with the fields in order.
func (s fieldShape) json(values map[string]string) string {
	members := make([]string, len(s.fields))
	for i, field := range s.fields {
		members[i] = value.JSON(field.Name) + ": " + field.json(values[field.Name])
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// json writes one value of the field.
func (f Field) json(v string) string {
	switch {
	case f.Type != "":
		return f.valueType().JSON(v)
	case v == "":
		return "null"
	case f.Nested && value.Nested(v):
		return v
	}
	return value.JSON(v)
}

// schema returns the JSON schema of the field's value for an input. With a
// presence calibration, null is allowed only where nothing else is.
func (f Field) schema(input string) string {
	allowed, limited := f.allowed(input)
	switch {
	case limited && (f.Presence == nil || len(allowed) == 0):
		return `{"enum":` + value.JSON(append(allowed, nil)) + `}`
	case limited:
		return `{"enum":` + value.JSON(allowed) + `}`
	case f.Type != "":
		return f.valueType().Schema(f.Presence == nil)
	case f.Nested:
		return `{"type":["array","object","string","null"]}`
	case f.Presence != nil:
		return `{"type":"string"}`
	}
	return `{"type":["string","null"]}`
}

// describe puts the field's description and limits into words.
func (f Field) describe() string {
	var traits []string
	if f.Description != "" {
		traits = append(traits, f.Description)
	}
	if f.Type != "" {
		traits = append(traits, f.valueType().Describe())
	}
	if f.Nested {
		traits = append(traits, "may be a list or an object")
	}
	if f.Verbatim {
		traits = append(traits, "dropped unless it stands in the input")
	}
	if len(f.VerbatimKeys) > 0 {
		traits = append(traits, strings.Join(f.VerbatimKeys, ", ")+" must stand in the input")
	}
	if len(f.Choices) > 0 {
		traits = append(traits, "one of "+strings.Join(f.Choices, ", "))
	}
	if f.Span > 0 {
		traits = append(traits, "at most "+say.Count(f.Span, "word")+" of the input")
	}
	if len(f.Never) > 0 {
		traits = append(traits, "never with "+strings.Join(f.Never, ", "))
	}
	return strings.Join(traits, "; ")
}
