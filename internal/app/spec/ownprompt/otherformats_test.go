package ownprompt_test

import (
	"os"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/prompt"
)

func TestOtherToolsFormatsAreRefusedByName(t *testing.T) {
	texts := map[string]string{
		"model: gpt\nmessages:\n  - role: user\n    content: '{{input}}'":                                            "YAML",
		`{"predict": {"demos": [], "signature": {"instructions": "Route it.", "fields": []}}}`:                       "DSPy",
		"enum Team {\n A\n}\nfunction Route(q: string) -> Team {\n client \"small\"\n prompt #\"Route {{ q }}\"#\n}": "BAML",
		"- system: Route it.\n- user: '{{q}}'":                                                                       "YAML",
		"# mine\nfrom small\nsystem \"\"\"Route it.\"\"\"":                                                           "Modelfile",
		`{"name":"a","type":"text","prompt":"Route {{q}}"}`:                                                          "Langfuse",
		"_type: prompt\ninput_variables: [q]\ntemplate: Route {q}":                                                   "LangChain",
		"---\r\nmodel: small\r\n---\r\nRoute it.":                                                                    "Dotprompt",
	}
	for name, format := range map[string]string{"triage.prompty": "Prompty", "triage.prompt": "Dotprompt", "messages.yaml": "YAML", "langfuse-prompt.json": "Langfuse", "Modelfile": "Modelfile"} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		texts[string(data)] = format
	}
	for text, format := range texts {
		if _, _, err := ownprompt.WithText(prompt.Prompt{}, text); err == nil || !strings.Contains(err.Error(), format) {
			t.Errorf("%q: got %v, want %s", text, err, format)
		}
	}
	for name, text := range map[string]string{"a.prompty": "Route it.", "dir/Modelfile": "FROM small", "a.yaml": "prompt: Route it.", "a.baml": "Route it.", "a.txt": `{"task": "route", "prompt": "{content}"}`, "a.json": `{"messages": "Route it."}`} {
		if ownprompt.CheckFormat(name, text) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestOrdinaryPromptsPass(t *testing.T) {
	for _, text := range []string{
		"# Task\n\nRoute it.\n\n---\n\nname: the team\n\n---\n{content}", "---\nRoute it.\n---\n{content}", "---\nNote: be brief\n---\nRoute it.",
		"From the text below, take the date.\nSYSTEM errors are bugs.", "From Alice\nMessage to Bob: {content}", "FROM clauses\nare explained here.",
		"Answer like this:\n- role: user\n  content: hi", "system: you route tickets\nuser: {content}", "- billing: money\n- bug: faults",
		`{"task": "route", "prompt": "{content}"}`, "{content}", "Role: assistant\nContent: {content}",
	} {
		if p, _, err := ownprompt.WithText(prompt.Prompt{}, text); err != nil || p.Text != text || !strings.HasPrefix(text, `{"`) && ownprompt.CheckFormat("a.prompt", text) != nil {
			t.Errorf("%q: got %q, %v", text, p.Text, err)
		}
	}
}

func TestASystemMessageBesideTheOthersIsKept(t *testing.T) {
	p, warning, err := ownprompt.WithText(prompt.Prompt{}, `{"system": [{"type": "text", "text": "Route it."}], "messages": [{"role": "user", "content": "{{{q}}}"}]}`)
	if err != nil || warning != "" || p.Text != "Route it." || len(p.Turns) != 1 || p.Turns[0].Content != "{{q}}" {
		t.Errorf("got %+v, %q, %v", p, warning, err)
	}
}
