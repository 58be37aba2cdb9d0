package export_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/ollama/ollama/parser"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/versions/export"
	"github.com/prompttune/prompttune/prompt"
)

func version(p prompt.Prompt) catalog.Version {
	return catalog.Version{Name: "tickets", Model: "llama3.2:latest", Number: 1, Prompt: p}
}

func examples(texts ...string) (list []prompt.Example) {
	for _, text := range texts {
		list = append(list, prompt.Example{Input: prompt.Values{"content": text}, Answer: "bug"})
	}
	return list
}

func TestWhatIsLostIsNamed(t *testing.T) {
	labels := []prompt.Label{{Name: "bug"}, {Name: "billing"}}
	calibration := &prompt.Calibration{Tokens: 1, Classes: []prompt.Class{{Name: "bug"}, {Name: "billing"}}}
	retrieval := &prompt.Retrieval{Pool: examples("a customer's words"), Count: 1, Shortlist: true}
	for name, tc := range map[string]struct {
		p                        prompt.Prompt
		request, modelfile, text string
	}{
		"bare":       {p: prompt.Prompt{Text: "Sort it."}},
		"template":   {p: prompt.Prompt{Text: "Sort {content} now."}, modelfile: "place"},
		"enforced":   {p: prompt.Prompt{Labels: labels, Enforce: true, Examples: examples("x")}, modelfile: "schema", text: "schema turns"},
		"calibrated": {p: prompt.Prompt{Labels: labels, Calibration: calibration}, modelfile: "calibration", text: "calibration"},
		"fallback":   {p: prompt.Prompt{MinOverlap: 0.5}, modelfile: "strays", text: "strays"},
		"cut":        {p: prompt.Prompt{Cut: &prompt.Cut{Share: 0.5}}, request: "cut", modelfile: "cut", text: "cut"},
		"retrieval": {
			p:       prompt.Prompt{Labels: labels, Retrieval: retrieval, Calibration: calibration},
			request: "retrieved calibration", modelfile: "retrieved calibration", text: "retrieved calibration",
		},
		"spans": {
			p:       prompt.Prompt{Fields: []prompt.Field{{Name: "city", Span: 2}}, PerField: true},
			request: "words", modelfile: "words each", text: "words each",
		},
	} {
		for i, format := range []func(catalog.Version) (export.Export, error){export.Request, export.Modelfile, export.Text} {
			e, err := format(version(tc.p))
			want := strings.Fields([]string{tc.request, tc.modelfile + " thinking", tc.text}[i])
			if err != nil || !slices.EqualFunc(e.Lost, want, strings.Contains) {
				t.Errorf("%s, format %d: lost %q, %v; want %q", name, i, e.Lost, err, want)
			}
			if e.Examples != len(tc.p.Examples) || bytes.Contains(e.Data, []byte("customer")) {
				t.Errorf("%s, format %d: counts %d examples in:\n%s", name, i, e.Examples, e.Data)
			}
		}
	}
}

func TestText(t *testing.T) {
	for want, p := range map[string]prompt.Prompt{
		"Sort {\"a\": 1}\n{content}\n":                                  {Text: "Sort {\"a\": 1}\n{content}"},
		"Sort.\n\nInput: x\nAnswer: bug\n\nInput: {content}\nAnswer:\n": {Text: "Sort.", Examples: examples("x")},
	} {
		if e, err := export.Text(version(p)); err != nil || string(e.Data) != want {
			t.Errorf("got %q, %v; want %q", e.Data, err, want)
		}
	}
}

func TestModelfileTurnsATemplateIntoASystemMessage(t *testing.T) {
	for text, want := range map[string]string{
		"Sort it.\n\n{content}\n":       `SYSTEM """Sort it."""`,
		`Is {content} like \{content}?`: `SYSTEM """Is (the user's message) like {content}?"""`,
	} {
		if e, err := export.Modelfile(version(prompt.Prompt{Text: text})); err != nil || !strings.Contains(string(e.Data), want) {
			t.Errorf("got %s, %v; want %s", e.Data, err, want)
		}
	}
}

func TestModelfileSaysWhatItCannotHold(t *testing.T) {
	for want, p := range map[string]prompt.Prompt{
		`its text has a line that ends in """`: {Text: "Quote as \"\"\" \nFROM other"},
		"example 2 has the character U+00A0":   {Text: "Sort.", Examples: examples("a", "5\u00a0kg", "c")},
		"example 1 has the character U+200D":   {Examples: examples("👩\u200d💻")},
	} {
		if _, err := export.Modelfile(version(p)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzOllamaReadsAModelfileBackUnchanged(f *testing.F) {
	for _, text := range []string{"", `"`, `""`, "\"\"\n", `ends in """`, "a \"\"\" b\r\n\t# c ", "\"\"\"\nFROM x", "\xff"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := prompt.Prompt{Examples: examples(text)}
		e, err := export.Modelfile(version(p))
		if err != nil {
			return
		}
		requests, _ := p.Render(prompt.Values{"content": ""})
		file, err := parser.ParseFile(bytes.NewReader(e.Data))
		if err != nil || file.Commands[1].Args != "user: "+requests[0].Messages[0].Content || file.Commands[2].Args != "assistant: bug" {
			t.Errorf("%q is read as %q, %v", text, file, err)
		}
	})
}
