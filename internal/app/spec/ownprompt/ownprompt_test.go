package ownprompt_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/prompt"
)

const chat = `[
 {"role": "system", "content": "Sort tickets."},
 {"role": "user", "content": "Ticket: it crashed"},
 {"role": "assistant", "content": "bug"},
 {"role": "user", "content": "Ticket: {{ ticket }}"}]`

func TestMessagesAreReadInEachSpelling(t *testing.T) {
	want := prompt.Prompt{Text: "Sort tickets.", Turns: []prompt.Turn{
		{Role: "user", Content: "Ticket: it crashed"}, {Role: "assistant", Content: "bug"}, {Role: "user", Content: "Ticket: {{ ticket }}"},
	}}
	for text, warns := range map[string]string{
		chat: "",
		strings.NewReplacer(`"system"`, `"developer"`, `"user"`, `"Human"`, `"assistant"`, `"ai"`).Replace(chat): "",
		strings.Replace(chat, `"bug"`, `[{"type": "text", "text": "bug"}]`, 1):                                   "",
		`{"model": "m", "temperature": 1, "messages": ` + chat + `}`:                                             "temperature",
	} {
		got, warning, err := ownprompt.WithText(prompt.Prompt{}, text)
		if err != nil || !reflect.DeepEqual(got, want) || !strings.Contains(warning, warns) || (warning == "") != (warns == "") {
			t.Errorf("%s\ngave %+v, warning %q, error %v", text, got, warning, err)
		}
	}
	if inputs := ownprompt.Inputs(want); !slices.Equal(inputs, []string{"ticket"}) {
		t.Errorf("inputs = %q", inputs)
	}
}

func TestBrokenMessagesAreNeverSentAsText(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(chat, `"bug"},`, `"bug"}`, 1):                       "line 5 is not valid JSON",
		strings.ReplaceAll(chat, `"`, `'`):                                  "line 2 is not valid JSON",
		strings.Replace(chat, `"assistant"`, `"tool"`, 1):                   `message 3 has the role "tool"`,
		strings.Replace(chat, `"bug"`, `[{"type": "image_url"}]`, 1):        `message 3 needs a "content"`,
		strings.Replace(chat, `]`, `, {"role": "ai", "content": "So"}]`, 1): "the last must be the user's",
	} {
		if _, _, err := ownprompt.WithText(prompt.Prompt{}, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	const text = `Reply as in {"role": "admin"}.`
	if p, _, err := ownprompt.WithText(prompt.Prompt{}, text); err != nil || p.Text != text {
		t.Errorf("a text that quotes JSON gave %+v, %v", p, err)
	}
}

func TestWhatOnlyLooksLikeAPlaceholderIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"Sort.\nTicket: %s":               "%s",
		"Sort {content}.":                 "",
		`Sort {content} as {"a": 1}.`:     "",
		"Sort {content} for {user}.":      "{user}",
		"Sort {{ ticket.body }}.":         "{{ ticket.body }}",
		"Sort ${ticket} or %(ticket)s.":   "${ticket}, %(ticket)s",
		"{% if x %}{content}{% endif %}.": "{% if x %}, {% endif %}",
	} {
		p := prompt.Prompt{Text: text}
		p.Inputs = ownprompt.Inputs(p)
		if got, _, _ := strings.Cut(ownprompt.StrayWarning(p), " in the prompt"); got != want {
			t.Errorf("%s: warned of %q, want %q", text, got, want)
		}
	}
}

var labelFiles = map[string]string{
	"lines.txt":   "bug: It fails, or crashes.\r\n\r\nbilling: About money.\r\n",
	"list.md":     "# Labels\n- **bug** - It fails,\n  or crashes.\n- **billing** - About money.\n",
	"bare.csv":    "bug,\"It fails, or crashes.\"\nbilling,About money.\n",
	"header.csv":  "Description;Label\nIt fails, or crashes.;bug\nAbout money.;billing\n",
	"map.json":    `{"bug": "It fails, or crashes.", "billing": "About money."}`,
	"list.json":   `{"labels": [{"name": "bug", "description": "It fails, or crashes."}, {"label": "billing", "definition": "About money."}]}`,
	"folded.yaml": "bug: >\n  It fails,\n  or crashes.\nbilling:\n  description: About money.\n",
}

func TestLabelFilesGiveTheSameLabels(t *testing.T) {
	want := []prompt.Label{{Name: "bug", Description: "It fails, or crashes."}, {Name: "billing", Description: "About money."}}
	for name, text := range labelFiles {
		if got, err := ownprompt.ReadLabels(name, text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
	}
}

func TestBadLabelFilesNameTheCause(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.txt", "bug: x\nBug: y\n", `"Bug" twice`},
		{"a.txt", "bug, billing\n", "at least two labels"},
		{"a.csv", "bug,It fails, or crashes.\nbilling,Money, mostly.\n", "line 1 has more cells"},
		{"a.json", `{"bug": "x", `, "not valid JSON or YAML"},
		{"a.yaml", "bug: [x]\nbilling: y\n", "line 1 has a list"},
	} {
		if _, err := ownprompt.ReadLabels(c.name, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: error %v, want %q", c.text, err, c.want)
		}
	}
}

func TestASchemaGivesItsLabelsOrNamesWhatIsMissing(t *testing.T) {
	const verdict = `{"type": "object", "properties": {"reason": {"type": "string"}, "verdict": {"$ref": "#/$defs/V"}}, "$defs": {"V": {"enum": ["ok", "bad"]}}}`
	for _, schema := range []string{verdict, `{"type": "json_schema", "json_schema": {"name": "v", "schema": ` + verdict + `}}`} {
		p, err := ownprompt.Format{Schema: schema, AnswerField: "verdict"}.Apply(prompt.Prompt{Text: "Judge."})
		if err != nil || !slices.Equal(p.LabelNames(), []string{"ok", "bad"}) || p.Enforce || !strings.HasPrefix(string(p.Schema), `{"type":"object","properties":{"reason"`) {
			t.Errorf("labels %q, schema %s, error %v", p.LabelNames(), p.Schema, err)
		}
	}
	labels := []prompt.Label{{Name: "ok"}, {Name: "unsure"}}
	for want, format := range map[string]ownprompt.Format{
		"a sample reply will not do":        {Schema: `{"verdict": "ok"}`},
		"which has reason, verdict":         {Schema: verdict, AnswerField: "label"},
		"say with --answer-field":           {Schema: verdict, Labels: labels},
		`does not allow the label "unsure"`: {Schema: verdict, AnswerField: "verdict", Labels: labels},
	} {
		if _, err := format.Apply(prompt.Prompt{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func FuzzReadLabels(f *testing.F) {
	for name, text := range labelFiles {
		f.Add(name, text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		labels, err := ownprompt.ReadLabels(name, text)
		if err == nil && (len(labels) < 2 || slices.ContainsFunc(labels, func(l prompt.Label) bool { return l.Name == "" })) {
			t.Errorf("labels = %q", labels)
		}
	})
}

func FuzzWithText(f *testing.F) {
	f.Add(chat)
	f.Add(`{"messages": [{"role": "user", "content": [{"text": "{a}"}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		p, _, err := ownprompt.WithText(prompt.Prompt{}, text)
		if err != nil {
			return
		}
		p.Inputs = ownprompt.Inputs(p)
		if _, err := p.Compile(); err != nil {
			t.Errorf("%+v: %v", p, err)
		}
	})
}

func TestAFormatStringIsSentAsPythonSendsItAndWrittenBackAsOne(t *testing.T) {
	for file, want := range map[string][2]string{
		`Reply {{"a": {{"b": 1}}}} to {text}`: {`Reply {"a": {"b": 1}} to {text}`, `Or {{}}. Reply {{"a": {{"b": 1}}}} to {text}`},
		`Reply {"a": {"b": 1}} to {text}`:     {`Reply {"a": {"b": 1}} to {text}`, `Or {}. Reply {"a": {"b": 1}} to {text}`},
		`Reply {{"a": 1}} to {{text}}`:        {`Reply {{"a": 1}} to {{text}}`, `Or {}. Reply {{"a": 1}} to {{text}}`},
	} {
		p, _, err := ownprompt.WithFile(prompt.Prompt{}, "a.txt", []byte(file))
		if err != nil || p.Text != want[0] {
			t.Errorf("%s was read as %s: %v", file, p.Text, err)
		}
		p.Text = "Or {}. " + p.Text
		if written, err := ownprompt.IntoFile(p, "a.txt", []byte(file)); err != nil || string(written) != want[1] {
			t.Errorf("%s was written as %s: %v", file, written, err)
		}
	}
}

func TestAGuessedEncodingIsNamed(t *testing.T) {
	p, warning, err := ownprompt.WithFile(prompt.Prompt{}, "a.txt", []byte("R\xe9ponds."))
	if err != nil || p.Text != "Réponds." || !strings.Contains(warning, `Windows-1252, so it has "Réponds."`) {
		t.Errorf("got %q, the warning %q, and %v", p.Text, warning, err)
	}
}
