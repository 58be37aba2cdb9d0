package prompt_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

func withLabels(names ...string) prompt.Prompt {
	var p prompt.Prompt
	for _, name := range names {
		p.Labels = append(p.Labels, prompt.Label{Name: name})
	}
	return p
}

func withFields(names ...string) prompt.Prompt {
	var p prompt.Prompt
	for _, name := range names {
		p.Fields = append(p.Fields, prompt.Field{Name: name})
	}
	return p
}

func parse(p prompt.Prompt, text string) prompt.Answer {
	return p.Parse(nil, []llm.Reply{{Text: text}})
}

func TestRepliesThatBreakOtherTools(t *testing.T) {
	data, err := os.ReadFile("../testdata/replies.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases struct {
		Label []struct {
			Labels      []string
			Reply, Want string
		}
		Fields []struct {
			Fields []string
			Reply  string
			Want   map[string]string
		}
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases.Label) == 0 || len(cases.Fields) == 0 {
		t.Fatal("no cases", err)
	}
	for _, c := range cases.Label {
		if got := parse(withLabels(c.Labels...), c.Reply); got.Label != c.Want || (got.Problem == "") != (c.Want != "") {
			t.Errorf("%q gave %+v, want %q", c.Reply, got, c.Want)
		}
	}
	for _, c := range cases.Fields {
		if got := parse(withFields(c.Fields...), c.Reply); !cmp.Equal(got.Fields, c.Want) || (got.Problem == "") != (c.Want != nil) {
			t.Errorf("%q gave %+v, want %q", c.Reply, got, c.Want)
		}
	}
}

func TestParseLabel(t *testing.T) {
	spam := withLabels("ham", "spam")
	spam.Positive = "spam"
	for _, c := range []struct {
		prompt      prompt.Prompt
		reply, want string
	}{
		{spam, "[YES]", "spam"},
		{spam, "It asks for nothing. [no]", "ham"},
		{spam, "Yes, it asks for money.", "spam"},
		{spam, "No one could tell.", ""},
		{spam, "[YES] or [NO]", ""},
		{spam, "This is not spam.", ""},
		{spam, "Not spam; it is ham.", "ham"},
		{spam, "<think>spam", ""},
		{spam, "\"ham\"\n  ", "ham"},
		{spam, "```json\n{\"Category\": \"SPAM\", \"why\": \"not ham\"}\n```", "spam"},
		{withLabels("true", "false"), `{"answer": false}`, "false"},
		{withLabels("card_lost", "card"), "It is a Card Lost case", "card_lost"},
		{withLabels("C", "C++", "C#"), "I would say C#.", "C#"},
		{withLabels("007", "7"), "Label: 007", "007"},
		{withLabels("1", "2"), "About 1.2", ""},
		{withLabels("A", "B"), "This is a B.", "B"},
		{withLabels("A", "B"), "It is a hard one.", ""},
		{withLabels("why?", "how"), "why?", "why?"},
	} {
		if got := parse(c.prompt, c.reply); got.Label != c.want {
			t.Errorf("%q gave %+v, want %q", c.reply, got, c.want)
		}
	}
}

func TestParseFields(t *testing.T) {
	for reply, want := range map[string]map[string]string{
		`{}`:                                  {"city": "", "tags": ""},
		`{"result": {"city": "Oslo"}}`:        {"city": "Oslo", "tags": ""},
		`[{"tags": ["a", 1.0], "city": " "}]`: {"city": "", "tags": `["a",1.0]`},
		`{"other": 1}`:                        nil,
		`{"tags": {}, "city": "Li`:            nil,
		`{"tags": {"city": "x"}, "city": "Li`: nil,
	} {
		if got := parse(withFields("city", "tags"), reply); !cmp.Equal(got.Fields, want) {
			t.Errorf("%s gave %+v, want %v", reply, got, want)
		}
	}
}

func TestACutReplyCountsOnlyIfItsAnswerIsWhole(t *testing.T) {
	for _, c := range []struct {
		prompt prompt.Prompt
		reply  string
		usable bool
	}{
		{withFields("city"), `{"city": "Oslo"}      `, true},
		{withLabels("ham", "spam"), `"ham"  `, true},
		{withLabels("ham", "spam"), "It looks like ham, but", false},
		{prompt.Prompt{}, "Once upon a", false},
	} {
		if got := c.prompt.Parse(nil, []llm.Reply{{Text: c.reply, Finish: llm.Cut}}); (got.Problem == "") != c.usable {
			t.Errorf("%q gave %+v", c.reply, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("non-toxic", "This is [toxic] {\"toxic\": 1e3} </think>")
	f.Add("İ", "not İ \xff")
	f.Fuzz(func(t *testing.T, name, reply string) {
		labels := withLabels(name, "toxic")
		if got := parse(labels, reply); got.Problem == "" && !slices.Contains(labels.LabelNames(), got.Label) {
			t.Errorf("made up the label %q", got.Label)
		}
		fields := withFields(name, "toxic")
		if got := parse(fields, reply); (got.Problem == "") == (got.Fields == nil) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAMarkIsReadWithoutItsScale(t *testing.T) {
	p := prompt.Prompt{Text: "Rate it.", Labels: []prompt.Label{{Name: "1"}, {Name: "2"}, {Name: "10"}}}
	for reply, want := range map[string]string{"2/10": "2", "I give it 1 out of 10.": "1", "10/10": "10", "1/2": "", "2/10, or 1": ""} {
		if got := p.Parse(prompt.Values{prompt.Content: "x"}, []llm.Reply{{Text: reply}}); got.Label != want {
			t.Errorf("%q gave %+v, want %q", reply, got, want)
		}
	}
}
