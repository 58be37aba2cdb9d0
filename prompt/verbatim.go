package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
)

// verbatimPart drops values of some fields that the input does not have, and gives the offsets of the others.
var verbatimPart = part{
	in: func(p Prompt) bool { return slices.ContainsFunc(p.Fields, Field.isVerbatim) },
	remove: func(p *Prompt) {
		p.Fields = slices.Clone(p.Fields)
		for i := range p.Fields {
			p.Fields[i].Verbatim, p.Fields[i].VerbatimKeys = false, nil
		}
	},
	check: func(p Prompt) error {
		for _, field := range p.Fields {
			if t := field.valueType(); field.Verbatim && !t.Element().CanStand() {
				return fmt.Errorf("its field %q is %s, and only texts, numbers and dates can be verbatim", field.Name, t.Describe())
			}
			for _, key := range field.VerbatimKeys {
				if !field.valueType().Key(key).CanStand() {
					return fmt.Errorf("its field %q has no key %q with a text, a number or a date, which could be verbatim", field.Name, key)
				}
			}
		}
		return nil
	},
	format: 2,
	loss:   "the rule that drops values which are not in the input",
	media:  []Medium{AsRequests, AsConversation, AsSummary},
}

// figuresPart is verbatimPart for numbers and dates, and goes wherever that goes.
var figuresPart = part{
	in: func(p Prompt) bool {
		return slices.ContainsFunc(p.Fields, func(f Field) bool {
			t := f.valueType()
			return f.Verbatim && t.Element().IsFigure() || slices.ContainsFunc(f.VerbatimKeys, func(key string) bool { return t.Key(key).IsFigure() })
		})
	},
	format: 3,
	media:  everyMedium,
}

// An Offset is one place where a value, or an item of a list, stands in an input.
// Start and End count Unicode code points from 0, and End is just past the last.
type Offset struct {
	Input string `json:"input"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

func (f Field) isVerbatim() bool { return f.Verbatim || len(f.VerbatimKeys) > 0 }

// verbatimTexts returns the parts of a value that must stand in the input as they are spelled.
func (f Field) verbatimTexts(v string) (texts []string) {
	if f.Verbatim && !f.valueType().Element().IsFigure() {
		return f.items(v)
	}
	for _, key := range f.VerbatimKeys {
		if !f.valueType().Key(key).IsFigure() {
			texts = append(texts, fieldtype.KeyValues(v, key)...)
		}
	}
	return texts
}

func (f Field) items(v string) []string {
	if f.isList() {
		return value.Items(v)
	}
	return []string{v}
}

// standingIn keeps each of a value's items at most as often as the input has it, and spaced as it is there.
func (f Field) standingIn(input, v string) string {
	var kept []string
	taken, locate := map[words.Place]bool{}, words.Locator(input)
	for _, item := range f.items(v) {
		places := locate(item)
		at := slices.IndexFunc(places, func(p words.Place) bool { return !taken[p] })
		if at < 0 {
			continue
		}
		taken[places[at]] = true
		if !slices.ContainsFunc(places, func(p words.Place) bool { return value.Equal(input[p.Start:p.End], item) }) {
			item = input[places[at].Start:places[at].End]
		}
		kept = append(kept, item)
	}
	if f.isList() {
		return f.valueType().Read(value.List(kept))
	}
	return cmp.Or(kept...)
}

// figuresStandingIn keeps the number or date, or those of a list, that the input has in some spelling.
func (f Field) figuresStandingIn(input, v string) string {
	stated, t := fieldtype.Stated(input), f.valueType()
	kept := slices.DeleteFunc(f.items(v), func(item string) bool { return !stated(t.Element(), item) })
	if f.isList() {
		return t.Read(value.List(kept))
	}
	return cmp.Or(kept...)
}

// objectsStandingIn drops each value of a verbatim key that the input lacks. In a list, an object goes with such a text.
func (f Field) objectsStandingIn(input, v string) string {
	var kept []json.RawMessage
	stated := fieldtype.Stated(input)
	for _, item := range value.Items(v) {
		var object map[string]any
		dec := json.NewDecoder(strings.NewReader(item))
		dec.UseNumber()
		_ = dec.Decode(&object) // its type wrote it
		whole := true
		for _, key := range f.VerbatimKeys {
			text, isText := object[key].(string)
			switch t := f.valueType().Key(key); {
			case t.IsFigure() && !stated(t, fmt.Sprint(object[key])):
				object[key] = nil
			case !t.IsFigure() && isText:
				object[key] = Field{}.standingIn(input, text)
				whole = whole && object[key] != ""
			}
		}
		if !f.isList() {
			return f.valueType().Read(value.JSON(object))
		}
		if whole {
			kept = append(kept, json.RawMessage(value.JSON(object)))
		}
	}
	return f.valueType().Read(value.JSON(kept))
}

// offsets returns, for each verbatim field that has a text, every place where it stands.
func (p Prompt) offsets(values Values, fields map[string]string) (all map[string][]Offset) {
	for _, field := range p.Fields {
		texts := field.verbatimTexts(fields[field.Name])
		if fields[field.Name] == "" || len(texts) == 0 {
			continue
		}
		var offsets []Offset
		for _, name := range p.InputNames() {
			offsets = append(offsets, offsetsIn(name, values[name], texts)...)
		}
		if all == nil {
			all = map[string][]Offset{}
		}
		all[field.Name] = offsets
	}
	return all
}

// offsetsIn returns the places of some items in the text's order, but for those that lie within another's.
func offsetsIn(input, text string, items []string) (offsets []Offset) {
	var places []words.Place
	locate := words.Locator(text)
	for _, item := range items {
		places = append(places, locate(item)...)
	}
	slices.SortFunc(places, func(a, b words.Place) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	var last words.Place
	start := 0
	for _, place := range places {
		if place.End <= last.End {
			continue
		}
		start += utf8.RuneCountInString(text[last.Start:place.Start])
		piece := text[place.Start:place.End]
		offsets, last = append(offsets, Offset{input, start, start + utf8.RuneCountInString(piece), piece}), place
	}
	return offsets
}
