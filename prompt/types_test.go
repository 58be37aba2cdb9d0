package prompt_test

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

func TestAnswersHaveTheirFieldsTypes(t *testing.T) {
	const input = "Zoë saw Guns N ' Roses in Rome, not Romeo"
	for _, c := range []struct {
		field       prompt.Field
		reply, want string
	}{
		{prompt.Field{Type: "number"}, `{"a": "$6,100.67"}`, "6100.67"},
		{prompt.Field{Type: "number"}, `{"a": "many"}`, ""},
		{prompt.Field{}, `{"a": "$6,100.67"}`, "$6,100.67"},
		{prompt.Field{Type: "boolean"}, `{"a": "Yes"}`, "true"},
		{prompt.Field{Type: "date, day first"}, `{"a": "03/04/2025"}`, "2025-04-03"},
		{prompt.Field{Type: `["text"]`}, `{"a": "x"}`, `["x"]`},
		{prompt.Field{Type: `["text"]`}, `Here: ["x", "y"]`, `["x","y"]`},
		{prompt.Field{Type: `["text"]`}, `[{"a": ["x"]}]`, `["x"]`},
		{prompt.Field{Type: `["text"]`}, `[]`, ""},
		{prompt.Field{Type: `[{"a":"text","n":"number"}]`}, `[{"N": "2", "a": "x"}]`, `[{"a":"x","n":2}]`},
		{prompt.Field{Type: `[{"s":"text","n":"number"}]`, VerbatimKeys: []string{"s"}}, `[{"s": "Oslo", "n": 1}, {"s": "Rome", "n": 2}, {"n": 3}]`, `[{"s":"Rome","n":2},{"s":null,"n":3}]`},
		{prompt.Field{Type: `{"s":"text","n":"number"}`, VerbatimKeys: []string{"s"}}, `{"a": {"s": "Oslo", "n": 1}}`, `{"s":null,"n":1}`},
		{prompt.Field{Verbatim: true}, `{"a": "rome"}`, "rome"},
		{prompt.Field{Verbatim: true}, `{"a": "Rom"}`, ""},
		{prompt.Field{Verbatim: true, Type: `["text"]`}, `{"a": ["Rome", "Oslo", "Rome", "Guns N' Roses"]}`, `["Rome","Guns N ' Roses"]`},
	} {
		c.field.Name = "a"
		for _, perField := range []bool{false, true} {
			p := prompt.Prompt{Text: "Find.", Fields: []prompt.Field{c.field}, PerField: perField}
			got := p.Parse(prompt.Values{prompt.Content: input}, []llm.Reply{{Text: c.reply}})
			if got.Problem != "" || !maps.Equal(got.Fields, map[string]string{"a": c.want}) {
				t.Errorf("%+v, per field %v: %s gave %+v, want %s", c.field, perField, c.reply, got, c.want)
			}
		}
	}
}

func TestOffsetsCountCharactersInEachInput(t *testing.T) {
	p := prompt.Prompt{Text: "Find.", Inputs: []string{"title", "body"}, Fields: []prompt.Field{{Name: "a", Type: `["text"]`, Verbatim: true}, {Name: "b"}}}
	got := p.Parse(prompt.Values{"title": "Zoë: punk rock", "body": "🎸 Rock"}, []llm.Reply{{Text: `{"a": ["rock", "punk rock"], "b": "Zoë"}`}})
	want := map[string][]prompt.Offset{"a": {{Input: "title", Start: 5, End: 14, Text: "punk rock"}, {Input: "body", Start: 2, End: 6, Text: "Rock"}}}
	if !reflect.DeepEqual(got.Offsets, want) {
		t.Errorf("got %+v", got)
	}
}

func TestTypesAreAskedForAndStored(t *testing.T) {
	p := prompt.Prompt{
		Text: "Find.", Enforce: true, Fields: []prompt.Field{{Name: "total", Type: "number"}, {Name: "lines", Type: `[{"what":"text"}]`}},
		Examples: []prompt.Example{{Input: prompt.Values{prompt.Content: "x"}, Fields: map[string]string{"total": "1,200"}}},
	}
	requests, err := p.Render(prompt.Values{prompt.Content: "y"})
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := json.Marshal(p)
	untyped, _ := json.Marshal(prompt.Prompt{Text: "Find.", Fields: []prompt.Field{{Name: "total", Nested: true}}})
	for _, c := range [][2]string{
		{string(requests[0].Schema), `"total":{"type":["number","null"]},"lines":{"type":"array"`},
		{requests[0].Messages[0].Content, "lines: a list, each item an object with the keys what (text)"},
		{requests[0].Messages[2].Content, `{"total": 1200, "lines": []}`},
		{string(stored), `"format":2`},
		{string(untyped), `"format":1`},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("%s lacks %s", c[0], c[1])
		}
	}
	for _, field := range []prompt.Field{{Type: "money"}, {VerbatimKeys: []string{"s"}}, {Type: "boolean", Verbatim: true}, {Type: "number", Span: 2}} {
		if _, err := (prompt.Prompt{Text: "Find.", Fields: []prompt.Field{field}}).Compile(); !errors.Is(err, prompt.ErrInvalid) {
			t.Errorf("%+v: got %v", field, err)
		}
	}
}
