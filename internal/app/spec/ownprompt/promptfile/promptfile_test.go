package promptfile_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/app/spec/ownprompt/promptfile"
	"golang.org/x/text/encoding/unicode"
)

func parse(t *testing.T, name, text string) *promptfile.File {
	t.Helper()
	f, err := promptfile.Parse(name, []byte(text))
	if err != nil {
		t.Fatalf("%s %q: %v", name, text, err)
	}
	return f
}

func transcript(f *promptfile.File) string {
	var lines []string
	for _, m := range f.Messages {
		lines = append(lines, m.Role+": "+m.Content)
	}
	return strings.Join(lines, "|")
}

func TestEachFormatIsReadByItsNameOrItsText(t *testing.T) {
	const system, example = "system: You route tickets to billing, bug or shipping.", "|user: I was charged twice.|assistant: billing"
	for name, want := range map[string]string{
		"triage.prompty": system + example + "|user: {{ticket}}", "triage.prompt": system + "|user: {{ticket}}", "Modelfile": system + example,
		"langfuse-prompt.json": system + "|user: {{ticket}}", "messages.yaml": "system: Route the ticket.\n|user: {{ticket}}",
	} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{string(data), "\ufeff" + strings.ReplaceAll(string(data), "\n", "\r\n"), strings.ReplaceAll(string(data), "\n", "\r")} {
			for _, name := range []string{name, ""} {
				if got := transcript(parse(t, name, text)); got != want {
					t.Errorf("%s %q: got %q", name, text, got)
				}
			}
		}
	}
}

// Each case has a file, a new content for its first message, and the file that must come of it.
var edits = []struct{ name, file, content, want string }{
	{"a.txt", "\n  Route it.\n{{{ q }}}\n\n", "Route it well.\nBe brief.\n{q}", "\n  Route it well.\nBe brief.\n{{{ q }}}\n\n"},
	{"a.txt", "Route it.\r\n{q}\r\n", "Route it.\nBe brief.\n{q}", "Route it.\r\nBe brief.\r\n{q}\r\n"},
	{"a.json", `[ {"content":"Caf\u00e9 \/ \ud83d\ude00 <b>.\nEnd.", "role":"system"} ]`, "Café / 😀 <b>.\nSay \"é\".\nEnd.", `[ {"content":"Caf\u00e9 \/ \ud83d\ude00 <b>.\nSay \"\u00e9\".\nEnd.", "role":"system"} ]`},
	{"a.json", `{"system":[{"type":"text","text":"One."},{"type":"text","text":"Two."}],"messages":[{"role":"user","content":"{q}"}]}`, "One more.\nTwo.", `{"system":[{"type":"text","text":"One more."},{"type":"text","text":"Two."}],"messages":[{"role":"user","content":"{q}"}]}`},
	{"a.json", `{"name":"a","type":"text","prompt":"Route {{q}}","version":2}`, "Sort {{ q }}", `{"name":"a","type":"text","prompt":"Sort {{q}}","version":2}`},
	{"a.yaml", "# mine\nmessages:\n  - role: system # who\n    content: |\n        One.\n\n        Two.\n  - role: user\n    content: '{q}'\n", "One.\nNew: line\n\nTwo.", "# mine\nmessages:\n  - role: system # who\n    content: |\n        One.\n        New: line\n\n        Two.\n  - role: user\n    content: '{q}'\n"},
	{"a.yaml", "- role: system\n  content: >-\n    One long\n    line. Two\n    lines.\n", "One long line. Three lines.\nEnd.", "- role: system\n  content: >-\n    One long\n    line. Three\n    lines.\n\n    End.\n"},
	{"a.yaml", "- system: 'It''s one.' # c\n", "It's one. It's two.", "- system: 'It''s one. It''s two.' # c\n"},
	{"a.yaml", "- role: system\n  content: One. # c\n", "One: two.", "- role: system\n  content: \"One: two.\" # c\n"},
	{"a.yaml", "- content: One.\n  role: system\n", "One.\nTwo.", "- content: |-\n    One.\n    Two.\n  role: system\n"},
	{"a.yml", "é: 1\nsystem: &s \"One \\\n  two.\"\nuser: '{q}'", "One two. Three.", "é: 1\nsystem: &s \"One \\\n  two. Three.\"\nuser: '{q}'"},
	{"a.prompty", "---\nname: a\n---\n# System:\n{# why #}\nOne. {# user: #}\nTwo.\n\nuser:\n{{ q }}\n", "One. \nThree.", "---\nname: a\n---\n# System:\n{# why #}\nOne. {# user: #}\nThree.\n\nuser:\n{{ q }}\n"},
	{"a.prompt", "---\nmodel: a\n---\n{{!-- {{#if}} --}}\nRoute {{q}} now.\n", "Sort {q} now.", "---\nmodel: a\n---\n{{!-- {{#if}} --}}\nSort {{q}} now.\n"},
	{"a.md", "---\ntitle: a\n---\n\n# Route\n", "# Sort", "---\ntitle: a\n---\n\n# Sort\n"},
	{"Modelfile", "FROM a\r\nsystem One.\r\nPARAMETER stop \"x\"\r\n", "One.\nTwo.", "FROM a\r\nsystem \"\"\"One.\r\nTwo.\"\"\"\r\nPARAMETER stop \"x\"\r\n"},
	{"Modelfile", "FROM a\nSYSTEM \"\"\"\nSay \"one\".\n\"\"\"\n", "Say \"one\".\nOr \"two\"", "FROM a\nSYSTEM \"\"\"\nSay \"one\".\nOr \"two\"\n\"\"\"\n"},
}

func TestOnlyTheEditedWordsChange(t *testing.T) {
	utf16 := func(text string) string {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
	for _, c := range edits {
		for _, saved := range []func(string) string{strings.Clone, utf16} {
			f := parse(t, c.name, saved(c.file))
			if got, err := f.With(append([]string{c.content}, f.Contents()[1:]...)); err != nil || string(got) != saved(c.want) {
				t.Errorf("%q:\ngot  %q, %v\nwant %q", c.file, got, err, c.want)
			}
		}
	}
}

func TestAnyTextReadsBackAsItWasWritten(t *testing.T) {
	pieces := []string{"One.", "two", " ", " ", "  ", "\n", "\n\n", "\t", "é😀", `"`, "'", `\`, ": ", " #", "- ", "{", "[", "|", "&a", "---", "true", "1"}
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range edits {
		for range 40 {
			text := "A"
			for range random.IntN(12) {
				text += pieces[random.IntN(len(pieces))]
			}
			f := parse(t, c.name, c.file)
			want := append([]string{text + "z"}, f.Contents()[1:]...)
			data, err := f.With(want)
			if err != nil && !strings.Contains(text, "{{") {
				t.Fatalf("%q into %q: %v", text, c.file, err)
			} else if err == nil && !slices.EqualFunc(parse(t, c.name, string(data)).Contents(), want, func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }) {
				t.Fatalf("%q into %q gave %q", text, c.file, data)
			}
		}
	}
}

func TestASystemMessageIsAddedWhereThereIsNone(t *testing.T) {
	for name, c := range map[string][2]string{
		"a.json":    {"[\n\t{\"role\": \"user\", \"content\": \"Hi\"}\n]", "[\n\t{\"role\": \"system\", \"content\": \"Route it.\"},\n\t{\"role\": \"user\", \"content\": \"Hi\"}\n]"},
		"a.yaml":    {"messages:\n  - role: user\n    content: Hi\n", "messages:\n  - role: system\n    content: Route it.\n  - role: user\n    content: Hi\n"},
		"a.prompty": {"---\nname: a\n---\n\nuser:\nHi\n", "---\nname: a\n---\n\nsystem:\nRoute it.\n\nuser:\nHi\n"},
		"a.prompt":  {"Hi\n{{role \"model\"}}\nHo", "{{role \"system\"}}\nRoute it.\n{{role \"user\"}}\nHi\n{{role \"model\"}}\nHo"},
		"Modelfile": {"FROM a\nMESSAGE user Hi\n", "FROM a\nSYSTEM \"\"\"Route it.\"\"\"\nMESSAGE user Hi\n"},
	} {
		f := parse(t, name, c[0])
		if got, err := f.With(append([]string{"Route it."}, f.Contents()...)); err != nil || string(got) != c[1] {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestATextThatWouldBreakItsFileIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"a.prompty", "system:\nOne.", "One.\nuser:\nTwo."}, {"a.prompty", "system:\nOne.", "One {% if %}"},
		{"a.txt", "Opisz zg\xb3oszenie.", "Opisz → teraz."},
		{"a.prompt", `{{role "system"}}One.`, `Say {{"a": 1}}`}, {"Modelfile", "FROM a\nSYSTEM One.", "One \"\"\"\nFROM b"},
	} {
		if got, err := parse(t, c[0], c[1]).With([]string{c[2]}); err == nil {
			t.Errorf("%q was written as %q", c[2], got)
		}
	}
}

func TestWhatCannotBeSentIsRefusedWithItsPlace(t *testing.T) {
	for _, c := range [][3]string{
		{"", `{"predict": {"demos": [], "signature": {"instructions": "Route it.", "fields": []}}}`, "DSPy"},
		{"", "enum Team {\n A\n}\nfunction Route(q: string) -> Team {\n client \"small\"\n prompt #\"Route {{ q }}\"#\n}", "BAML"},
		{"", "_type: prompt\ninput_variables: [q]\ntemplate: Route {q}", "LangChain"},
		{"a.txt", `{"task": "route", "prompt": "{content}"}`, "not chat messages"}, {"a.yaml", "prompt: Route it.", "settings"},
		{"a.prompty", "---\nname: a\n---\nsystem:\n{% for x in xs %}", "line 5 has {% for x in xs %}"}, {"a.prompty", "---\nname: a\nsystem:\nHi", "do not end"},
		{"a.prompt", "---\nmodel: a\n---\n{{#if x}}a{{/if}}", "line 4 has {{#if x}}"}, {"a.prompty", "tool:\nHi", `role "tool"`},
		{"Modelfile", "FROM a", "no prompt"}, {"Modelfile", "FROM a\nSYSTEM \"\"\"One.\n", "line 2"},
		{"a.yaml", "- role: user\n  content: a: b", "not valid YAML"}, {"a.yaml", "- role: user\n  content: {q}", "quotes"},
		{"a.toml", "system = \"Sort.\"", "a .toml file"}, {"a.md", "---\nabout: Use when: asked\n---\nSort.", "not valid YAML"},
		{"a.txt", "\xd0\xe0\xe7\xe1\xe5\xf0\xe8", "save it as UTF-8"},
		{"a.json", "// mine\n[]", "line 1 is not valid JSON"},
		{"a.json", "{\"name\": \"a\",\n\"prompt\": \"b\",}", "line 2 is not valid JSON"},
	} {
		if _, err := promptfile.Parse(c[0], []byte(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestOrdinaryPromptsAreText(t *testing.T) {
	for _, text := range []string{
		"# Task\n\nRoute it.\n\n---\n\nname: the team\n\n---\n{content}", "# Task\n---\nname: the team\n---\n{content}", "---\nRoute it.\n---\n{content}", "---\nNote: be brief\n---\nRoute it.",
		"From the text below, take the date.\nSYSTEM errors are bugs.", "From Alice\nMessage to Bob: {content}", "FROM clauses\nare explained here.",
		"Answer like this:\n- role: user\n  content: hi", "system: you route tickets\nuser: {content}", "- billing: money\n- bug: faults",
		`{"task": "route", "prompt": "{content}"}`, "{content}", "---\nticket: {content}\n---\nRoute it.", "Role: assistant\nContent: {content}",
	} {
		if f := parse(t, "", text); f.Format != promptfile.Text || transcript(f) != ": "+text {
			t.Errorf("%q: got %s, %q", text, f.Format, transcript(f))
		}
	}
}

func TestSettingsAreFoundInEachFormat(t *testing.T) {
	f := parse(t, "a.prompty", "---\nmodel:\n  parameters:\n    temperature: 0.5\n    top_p: 0\n    tools: [{name: a}]\n    response_format:\n      json_schema:\n        schema: {type: object, properties: {b: {}, a: {}}}\n---\nHi")
	if string(f.Schema) != `{"type":"object","properties":{"b":{},"a":{}}}` || string(f.Tools) != `[{"name":"a"}]` || !slices.Equal(f.Unread, []string{"temperature"}) {
		t.Errorf("got %s, %s, %q", f.Schema, f.Tools, f.Unread)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range edits {
		f.Add(c.name, c.file, c.content)
	}
	f.Fuzz(func(t *testing.T, name, text, content string) {
		file, err := promptfile.Parse(name, []byte(text))
		if err != nil || len(file.Messages) == 0 {
			return
		}
		if same, err := file.With(file.Contents()); err != nil || string(same) != text {
			t.Errorf("with its own contents it became %q, %v", same, err)
		}
		_, _ = file.With(append([]string{content}, file.Contents()[1:]...))
		_, _ = file.With(append([]string{content}, file.Contents()...))
	})
}

func TestFrontMatterOfAnyNamesIsNotSent(t *testing.T) {
	if f := parse(t, "a.md", "---\nowner: Support\n---\nSort."); transcript(f) != ": Sort." {
		t.Errorf("got %q", transcript(f))
	}
}
