package toolspec

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/llm"
)

const parametersOfFind = `{"type":"object","required":["city"],"$defs":{"Guest":{"type":"object","properties":{"age":{"type":"integer","default":30}}}},"properties":{` +
	`"city":{"type":"string","description":"Where."},"nights":{"type":"integer","default":1},"zip":{"type":"string"},"pets":{"anyOf":[{"type":"boolean"},{"type":"null"}]},` +
	`"stops":{"type":"array","items":{"type":"string"}},"extras":{"type":"array","items":{"enum":["spa","bar"]}},"guest":{"$ref":"#/$defs/Guest"}}}`

func TestEveryFormOfListGivesTheSameTools(t *testing.T) {
	want := []llm.Tool{{Name: "find", Description: "Finds.", Parameters: []byte(parametersOfFind)}}
	for _, form := range []string{
		`[{"type":"function","function":{<"parameters":>}}]`, `{"model":"m","tools":[{"type":"function",<"parameters":>}]}`, `{"functions":[{<"parameters":>}]}`,
		`{"jsonrpc":"2.0","id":1,"result":{"tools":[{<"inputSchema":>}]}}`, `[{<"input_schema":>}]`, `[{"functionDeclarations":[{<"parameters":>}]}]`, "{<\"parameters\":>}\n\n",
	} {
		got, err := Read(strings.NewReplacer("<", `"name":"find","description":"Finds.",`, ">", parametersOfFind).Replace(form))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
	}
}

func TestAFaultyListIsRefusedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"[\n{\"name\":\"a\"},\n]":                        "line 3 is not valid JSON",
		"[{\"name\":\"a\"},\n{\"name\":\"a\"}]":          `line 2 has a second tool called "a"`,
		"[{\"name\":\"a\"},\n{\"type\":\"web_search\"}]": `tool 2, on line 2, has no "name"`,
		`[{"name":"a","parameters":{"city":"string"}}]`:  "no JSON schema",
		`{"tools":[]}`:           "lists no tool",
		strings.Repeat("[", 100): "nested over",
		strings.Repeat(`{"name":"a"}`+"\n", MaxTools+1): "over 1000 tools",
	} {
		if _, err := Read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestEditsChangeOnlyDescriptions(t *testing.T) {
	const file = "{\"tools\": [{\r\n\t\"name\": \"a\",\r\n\t\"x\": 1.50,\r\n\t\"inputSchema\": {\"properties\": {\"description\": {}, \"b\": {\"type\": \"string\"}, \"c\": {\"description\": \"caf\\u00e9\"}}}\r\n}]}"
	tools, _ := Read(file)
	edits, err := Edits(file, Described(tools, func(d Description) string {
		return map[string]string{"a": `Say "<hi>".`, "a.description": "D", "a.b": "B", "a.c": "café"}[d.Subject()]
	}))
	want := strings.NewReplacer(`"a",`, "\"a\",\r\n\t\"description\": \"Say \\\"<hi>\\\".\",", "{}", `{"description": "D"}`, `"string"`, `"string", "description": "B"`).Replace(file)
	if got := string(textfile.Edited([]byte(file), edits)); err != nil || got != want {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func TestArgumentsCompareByTheirTypes(t *testing.T) {
	tools := []llm.Tool{{Name: "find", Parameters: []byte(parametersOfFind)}}
	for _, c := range []struct{ wanted, given, faults string }{
		{`{"city":"New York"}`, `{"city":" new  york","nights":"1.0","pets":null,"zip":""}`, ""},
		{`{"nights":1,"pets":true}`, `{"pets":"True"}`, ""},
		{`{"nights":2}`, `{}`, "nights missed"},
		{`{}`, `{"nights":2,"colour":"red"}`, "nights invented, colour invented"},
		{`{"pets":false}`, `{}`, "pets missed"},
		{`{"zip":"1.10"}`, `{"zip":"1.1"}`, "zip wrong"},
		{`{"zip":"10"}`, `{"zip":10}`, ""},
		{`{"stops":["a","b"],"extras":["spa","bar"]}`, `{"stops":["b","a"],"extras":"[\"bar\",\"spa\"]"}`, "stops wrong"},
		{`{"guest":{"age":30}}`, `{"guest":{}}`, ""},
		{`{"guest":{"age":31}}`, `{"guest":{"age":"32"}}`, "guest wrong"},
	} {
		var faults []string
		for _, f := range Compare(tools, []llm.ToolCall{{Name: "find", Arguments: []byte(c.wanted)}}, []llm.ToolCall{{Name: "find", Arguments: []byte(c.given)}})[0].Faults() {
			faults = append(faults, f.Parameter+" "+f.Fault)
		}
		if got := strings.Join(faults, ", "); got != c.faults {
			t.Errorf("%s and %s: got %q, want %q", c.wanted, c.given, got, c.faults)
		}
	}
}

func TestCallsPairInAnyOrder(t *testing.T) {
	const one, two = `{"name":"a","arguments":{"n":1}}`, `{"name":"a","arguments":{"n":2}}`
	var got []string
	for _, p := range Compare(nil, Calls(`[`+one+`,`+two+`,{"name":"b"}]`), Calls(`[{"name":"c"},`+two+`,`+one+`,`+one+`]`)) {
		if p.Wanted == nil {
			p.Wanted = &llm.ToolCall{}
		}
		got = append(got, Say(*p.Wanted, *p.Given))
	}
	if diff := cmp.Diff([]string{"a(n: 1), a(n: 1)", "a(n: 2), a(n: 2)", "b(), c()", "(), a(n: 1)"}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzEditedToolsReadBack(f *testing.F) {
	f.Add(`[{"name":"find","parameters":`+parametersOfFind+`}]`, "new \"words\"")
	f.Add(`{"name" : "a" , "description":null,"parameters":{"properties":{"a":{ },"a.b":true}}}`, "")
	f.Fuzz(func(t *testing.T, text, description string) {
		tools, err := Read(text)
		if description = strings.ToValidUTF8(description, "?"); err != nil || textfile.Text([]byte(text)) != text {
			return
		}
		edits, _ := Edits(text, Described(tools, func(Description) string { return description }))
		again, err := Read(string(textfile.Edited([]byte(text), edits)))
		if err != nil || len(again) != len(tools) || again[0].Description != description {
			t.Errorf("got %v, %v", again, err)
		}
	})
}

func TestCaseCountsWhereItTellsChoicesApart(t *testing.T) {
	tools := []llm.Tool{{Name: "size", Parameters: []byte(`{"type":"object","properties":{"unit":{"enum":["MB","Mb","GB"]}}}`)}}
	call := func(unit string) []llm.ToolCall {
		return []llm.ToolCall{{Name: "size", Arguments: []byte(`{"unit":"` + unit + `"}`)}}
	}
	if len(Compare(tools, call("MB"), call("Mb"))[0].Faults()) == 0 || len(Compare(tools, call("GB"), call("gb"))[0].Faults()) > 0 {
		t.Error("MB must differ from Mb, and GB equal gb")
	}
}

func TestSettingsThatAreNotSentAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"tool_choice": "required", "parallel_tool_calls": false, "tools": [{"function": {"name": "a", "strict": true}}]}`: "tool_choice parallel_tool_calls strict",
		`{"tool_choice": "auto", "tools": [{"name": "a"}]}`:                                                                 "",
		"{\"name\": \"a\"}\n{\"name\": \"b\"}":                                                                              "",
	} {
		if got := strings.Join(Unsent(text), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
