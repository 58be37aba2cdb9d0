// Package fieldtype holds the types of extracted values. It works a type out from
// answers, asks a model for it, gives a value that type, and compares values by it.
// Stored prompts depend on how values are read, so what is read today keeps its meaning.
package fieldtype

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
)

// A Kind is a type without the types of its parts.
type Kind string

// The kinds. A Date is asked for as 2025-12-31, and the other dates as the text writes them.
const (
	Text           Kind = "text"
	Number         Kind = "number"
	Boolean        Kind = "boolean"
	Date           Kind = "date"
	DateAsWritten  Kind = "date as written"
	DateDayFirst   Kind = "date, day first"
	DateMonthFirst Kind = "date, month first"
	// Any is for values that have no one type.
	Any    Kind = "any"
	List   Kind = "list"
	Object Kind = "object"
)

var scalars = []Kind{Text, Number, Boolean, Date, DateAsWritten, DateDayFirst, DateMonthFirst, Any}

// A Type is that of a field, or of a part of one.
type Type struct {
	Kind Kind
	// Item is the type of a list's items, and Keys are an object's, in order.
	Item *Type
	Keys []Key
}

// A Key is one member of an object.
type Key struct {
	Name string
	Type
}

// Parse reads a type as [Type.String] writes it. "" is text.
func Parse(s string) (Type, error) {
	if s == "" {
		return Type{Kind: Text}, nil
	}
	if slices.Contains(scalars, Kind(s)) {
		return Type{Kind: Kind(s)}, nil
	}
	var list []json.RawMessage
	if json.Unmarshal([]byte(s), &list) == nil && len(list) == 1 {
		item, err := Parse(value.FromJSON(list[0]))
		return Type{Kind: List, Item: &item}, err
	}
	t := Type{Kind: Object}
	for _, m := range members([]byte(s)) {
		key, err := Parse(value.FromJSON(m.raw))
		if err != nil {
			return t, err
		}
		t.Keys = append(t.Keys, Key{m.name, key})
	}
	if t.Keys == nil {
		return t, fmt.Errorf(`%q is no type: write one such as number, ["text"] or {"name":"text"}`, s)
	}
	return t, nil
}

// Of is [Parse] for a type that has been checked. What is no type is [Any].
func Of(s string) Type {
	if t, err := Parse(s); err == nil {
		return t
	}
	return Type{Kind: Any}
}

// String returns the name of a scalar's kind, or for a list or an object, JSON with a type in the place of each value.
func (t Type) String() string { return value.FromJSON([]byte(t.sample())) }

func (t Type) sample() string {
	switch t.Kind {
	case List:
		return "[" + t.Item.sample() + "]"
	case Object:
		return t.object(func(k Key) string { return k.sample() })
	}
	return value.JSON(t.Kind)
}

// object writes a JSON object with a value for each key.
func (t Type) object(valueOf func(Key) string) string {
	list := make([]string, len(t.Keys))
	for i, key := range t.Keys {
		list[i] = value.JSON(key.Name) + ": " + valueOf(key)
	}
	return "{" + strings.Join(list, ", ") + "}"
}

// Nested reports whether a value of the type can be a list or an object.
func (t Type) Nested() bool { return t.Kind == List || t.Kind == Object || t.Kind == Any }

// IsTextList reports whether the type is a list of texts.
func (t Type) IsTextList() bool { return t.Kind == List && t.Item.Kind == Text }

// Element returns the type of a list's items, and any other type as it is.
func (t Type) Element() Type {
	if t.Kind == List {
		return *t.Item
	}
	return t
}

// IsFigure reports whether the type is a number or a date, which a text can spell in many ways.
func (t Type) IsFigure() bool { return t.Kind == Number || t.isDate() }

// CanStand reports whether a value of the type can be looked for in a text: it is a text, a number or a date.
func (t Type) CanStand() bool { return t.Kind == Text || t.IsFigure() }

// Key returns the type of a key of an object or of a list's objects, or the zero Type.
func (t Type) Key(name string) Type {
	for _, key := range t.Element().Keys {
		if key.Name == name {
			return key.Type
		}
	}
	return Type{}
}

// AsWritten reports whether a model is asked for the value as a string, spelled as it finds it.
func (t Type) AsWritten() bool { return t.Kind == Text || t.isDate() && t.Kind != Date }

func (t Type) isDate() bool { return strings.HasPrefix(string(t.Kind), string(Date)) }

// Describe puts the type into words, for a model or a person.
func (t Type) Describe() string {
	switch t.Kind {
	case Number:
		return "a number"
	case Boolean:
		return "true or false"
	case Date:
		return "a date, as YYYY-MM-DD"
	case DateAsWritten, DateDayFirst, DateMonthFirst:
		return "a " + string(t.Kind)
	case Any:
		return "any value"
	case List:
		if t.IsTextList() {
			return "a list of texts"
		}
		return "a list, each item " + t.Item.Describe()
	case Object:
		keys := make([]string, len(t.Keys))
		for i, key := range t.Keys {
			keys[i] = key.Name + " (" + key.Describe() + ")"
		}
		return "an object with the keys " + strings.Join(keys, ", ")
	}
	return "text"
}

// Schema returns the JSON schema of a value. An optional one may be null; a list is empty instead.
func (t Type) Schema(optional bool) string {
	name, more := `"string"`, ""
	switch t.Kind {
	case Any:
		return `{"type":["array","object","string","number","boolean","null"]}`
	case List:
		return `{"type":"array","items":` + t.Item.Schema(false) + `}`
	case Number, Boolean:
		name = value.JSON(t.Kind)
	case Date:
		more = `,"format":"date"`
	case Object:
		names := make([]string, len(t.Keys))
		for i, key := range t.Keys {
			names[i] = key.Name
		}
		name = `"object"`
		more = `,"properties":` + t.object(func(k Key) string { return k.Schema(true) }) + `,"required":` + value.JSON(names) + `,"additionalProperties":false`
	}
	if optional {
		name = "[" + name + `,"null"]`
	}
	return `{"type":` + name + more + `}`
}

type member struct {
	name string
	raw  json.RawMessage
}

// members returns those of a JSON object in order, or none for anything else.
func members(raw []byte) (list []member) {
	dec := json.NewDecoder(bytes.NewReader(raw))
	if opening, _ := dec.Token(); opening != json.Delim('{') {
		return nil
	}
	for dec.More() {
		token, _ := dec.Token()
		name, ok := token.(string)
		m := member{name: name}
		if !ok || dec.Decode(&m.raw) != nil {
			return nil
		}
		list = append(list, m)
	}
	return list
}

// fold makes case, underscores and spacing in a key's name count for nothing.
func fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(name, "_", " "))), " ")
}
