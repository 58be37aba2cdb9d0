package prompt_test

import (
	"reflect"
	"testing"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

func TestSeveralLabelsAreReadFromAnyReply(t *testing.T) {
	p := prompt.Prompt{Multilabel: true, Labels: []prompt.Label{{Name: "bug"}, {Name: "late, again"}, {Name: "sign_in"}}}
	for reply, want := range map[string][]string{
		`["sign_in", "bug", "bug"]`:               {"bug", "sign_in"},
		"```json\n[\"Sign in\", \"other\"]\n```":  {"sign_in"},
		`{"labels": ["late, again"]}`:             {"late, again"},
		`{"bug": false, "sign_in": true}`:         {"sign_in"},
		`bug | sign_in`:                           {"bug", "sign_in"},
		`It is about sign in, and is not a bug.`:  nil,
		`<think>["bug"]</think>[]`:                {},
		`None.`:                                   {},
		`["other"]`:                               nil,
		`I cannot tell, since the text is short.`: nil,
		``: nil,
	} {
		answer := p.Parse(nil, []llm.Reply{{Text: reply}})
		if !reflect.DeepEqual(answer.Labels, want) || (answer.Problem != "") != (want == nil) {
			t.Errorf("%s gives %+v, want %q", reply, answer, want)
		}
	}
	if answer := p.Parse(nil, []llm.Reply{{Text: `["bug", "si`, Finish: llm.Cut}}); answer.Problem == "" {
		t.Errorf("a list that was cut off gives %+v", answer)
	}
}

func TestSeveralLabelsAreAskedForInOneRequest(t *testing.T) {
	p := prompt.Prompt{
		Multilabel: true, MaxLabels: 1, Enforce: true, Labels: []prompt.Label{{Name: "a"}, {Name: "b"}},
		Examples: []prompt.Example{{Input: prompt.Values{"content": "x"}, Answer: "[]"}},
	}
	requests, err := p.Render(prompt.Values{"content": "y"})
	if err != nil || len(requests) != 1 || requests[0].Messages[2].Content != "[]" ||
		string(requests[0].Schema) != `{"type":"array","items":{"type":"string","enum":["a","b"]},"maxItems":1}` {
		t.Errorf("%+v, %v", requests, err)
	}
}
