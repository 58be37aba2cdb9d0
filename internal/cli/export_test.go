package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/prompt"
)

// An exporter is a catalog, and the model server that its prompts are for.
type exporter struct {
	*testing.T
	dir, host, model string
}

func realExporter(t *testing.T) exporter {
	model := os.Getenv("PROMPTTUNE_TEST_MODEL")
	if model == "" {
		t.Skip("PROMPTTUNE_TEST_MODEL names no model")
	}
	return exporter{t, t.TempDir(), cmp.Or(os.Getenv("OLLAMA_HOST"), "127.0.0.1:11434"), model}
}

func (e exporter) check(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e exporter) prompttune(args ...string) []byte {
	e.Helper()
	var stdout, stderr bytes.Buffer
	env := map[string]string{"OLLAMA_HOST": e.host, "PROMPTTUNE_CATALOG": filepath.Join(e.dir, "prompts.db")}
	a := newConsole(strings.NewReader(""), &stdout, &stderr, func(name string) string { return env[name] })
	if code := execute(e.Context(), a, args); code != 0 {
		e.Fatalf("%q: exit code %d: %s", args, code, &stderr)
	}
	return stdout.Bytes()
}

func (e exporter) program(name string, args ...string) []byte {
	e.Helper()
	if _, err := exec.LookPath(name); err != nil {
		e.Skipf("%s is not installed", name)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "OLLAMA_HOST="+e.host), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		e.Fatalf("%s: %v: %s", name, err, &stderr)
	}
	return stdout
}

// export stores p under a name, and returns the path of its export.
func (e exporter) export(name string, p prompt.Prompt, format string) string {
	cat, err := catalog.Open(e.Context(), filepath.Join(e.dir, "prompts.db"))
	e.check(err)
	defer cat.Close()
	_, _, err = cat.Add(e.Context(), catalog.Version{Name: name, Model: e.model, Prompt: p})
	e.check(err)
	path := filepath.Join(e.dir, name+"."+format)
	e.check(os.WriteFile(path, e.prompttune("export", name, "--format", format), 0o600))
	return path
}

// comparePython checks that the recipe in Python answers as the run command does.
func (e exporter) comparePython(name string, p prompt.Prompt, text string, tolerance float64) {
	e.Helper()
	pythonArgs := []string{"../../examples/python/answer.py", e.export(name, p, "request")}
	runArgs := []string{"run", name, "--json"}
	for _, input := range p.InputNames() {
		pythonArgs, runArgs = append(pythonArgs, input+"="+text), append(runArgs, "--input", input+"="+text)
	}
	var got, want map[string]any
	e.check(json.Unmarshal(e.prompttune(runArgs...), &want))
	e.check(json.Unmarshal(e.program("python3", pythonArgs...), &got))
	for _, key := range []string{"name", "model", "version", "stage", "unsure", "top", "offsets"} { // the recipe gives only the answer
		delete(want, key)
	}
	if len(want) > 1 {
		delete(want, "text")
	}
	if diff := gocmp.Diff(want, got, cmpopts.EquateApprox(0, tolerance)); diff != "" {
		e.Errorf("%s on %q (-run +python):\n%s", name, text, diff)
	}
	e.Logf("%s: %v", name, got)
}

const awkwardText = "İade ΟΔΟΣ cafe\u0301 x²: 請求書がデータに ภาษาไทย \"{{content}}\" \\1 <|im_end|>[INST]\n$5 twice"

var likelyTokens = []string{"billing", " Billing", "bug", "BUG\n", "The", "\"", "null"}

// randomCalibration weighs the likely tokens and all the awkward text's words, so that any feature read wrongly shows.
func randomCalibration(tokens int, classes ...string) *prompt.Calibration {
	random := rand.New(rand.NewPCG(1, 2))
	c := &prompt.Calibration{Tokens: tokens}
	for _, name := range classes {
		class := prompt.Class{Name: name, Bias: random.Float64(), Shift: random.Float64(), Tokens: map[string]float64{}, Words: map[string]float64{}}
		for _, token := range likelyTokens {
			class.Tokens[strings.ToLower(strings.TrimSpace(token))] = random.NormFloat64() / 10
		}
		for _, word := range features.Words(awkwardText) {
			class.Words[word.Name] = random.NormFloat64()
		}
		c.Classes = append(c.Classes, class)
	}
	return c
}

func exportedPrompts() map[string]prompt.Prompt {
	labels := []prompt.Label{{Name: "billing", Description: "money"}, {Name: "bug"}}
	examples := []prompt.Example{{Input: prompt.Values{"content": "It \"crashes\" at {{content}}"}, Answer: "bug"}}
	fields := []prompt.Field{{Name: "city"}, {Name: "day", Choices: []string{"Monday", "Friday"}}}
	decided := []prompt.Field{{Name: "city", Presence: randomCalibration(1, "absent", "present")}, fields[1]}
	return map[string]prompt.Prompt{
		"enforced":   {Text: "Sort the ticket.", Labels: labels, Enforce: true, Examples: examples},
		"calibrated": {Text: "Sort the ticket.", Labels: labels, Enforce: true, Examples: examples, Calibration: randomCalibration(2, "billing", "bug")},
		"several":    {Text: "Tag the ticket.", Labels: labels, Multilabel: true, Enforce: true},
		"fields":     {Text: "Extract the booking.", Fields: fields, Enforce: true},
		"per-field":  {Text: "Extract the booking.", Fields: decided, Enforce: true, PerField: true},
		"typed": {Text: "Extract the bill.", Enforce: true, Fields: []prompt.Field{
			{Name: "total", Type: "number"}, {Name: "none", Type: `["number"]`}, {Name: "city", Verbatim: true}, {Name: "words", Type: `["text"]`, Verbatim: true},
			{Name: "things", Type: `[{"name":"text","kind":"text"}]`, VerbatimKeys: []string{"name"}}, {Name: "who", Type: `{"name":"text","n":"number"}`, VerbatimKeys: []string{"name"}},
		}},
		"yes-no":  {Text: "Money? {content}\nNever write \\{{content}}.", Labels: labels, Positive: "billing"},
		"strayed": {Text: "Mend the typing.", MinOverlap: 0.1},
		"close":   {Text: "Mend the typing.", MinOverlap: 0.01},
		"own format": {
			Text: "Is {content} about money?", Turns: []prompt.Turn{{Role: "user", Content: "Well?"}},
			Labels: labels, Schema: json.RawMessage(`{"required":["verdict"]}`), AnswerField: "verdict",
		},
		"free": {Text: "Reply to {body}", Inputs: []string{"subject", "body"}},
	}
}

// byChance answers in the shape asked for, with log probabilities that depend on every byte of the request.
func byChance(req llm.Request) llm.Reply {
	hash := fnv.New64()
	fmt.Fprint(hash, req.Messages)
	random := rand.New(rand.NewPCG(hash.Sum64(), 0))
	reply := llm.Reply{Text: " I say so, [YES]. Twice, but not with so very many words in common."}
	switch schema := string(req.Schema); {
	case strings.Contains(schema, "verdict"):
		reply.Text = `{"reason": "not billing", "verdict": "bug"}`
	case strings.Contains(schema, "total"):
		reply.Text = `{"total": 0, "none": [], "city": "Oslo", "words": ["TWICE", "twice", "twi", "請求書", "$ 5", ""],
			"things": [{"name": "Oslo", "kind": "city"}, {"name": "$ 5", "kind": "sum"}], "who": {"name": "Ann", "n": 2}}`
	case strings.Contains(schema, "properties"):
		reply.Text = `{"city": " Oslo ", "day": ""}`
	case strings.Contains(schema, "maxItems"):
		reply.Text = `["bug", "billing", "bug"]`
	case strings.Contains(schema, "billing"):
		reply.Text = `"bug"`
	case schema != "":
		reply.Text = `"Friday"`
	}
	for range min(req.TopLogprobs, 2) {
		token := llm.Token{Text: "billing"}
		for _, text := range likelyTokens {
			token.Top = append(token.Top, llm.Token{Text: text, Logprob: -45 * random.Float64()})
		}
		reply.Tokens = append(reply.Tokens, token)
	}
	return reply
}

func TestThePythonRecipeAsksAndAnswersAsRunDoes(t *testing.T) {
	server := llmtest.New(t, byChance)
	e := exporter{t, t.TempDir(), server.URL, llmtest.DefaultModel}
	for name, p := range exportedPrompts() {
		before := len(server.Calls())
		e.comparePython(name, p, awkwardText, 1e-9)
		var bodies []any
		for _, call := range server.Calls()[before:] {
			var body any
			e.check(json.Unmarshal(call.Body, &body))
			bodies = append(bodies, body)
		}
		if diff := gocmp.Diff(bodies[:len(bodies)/2], bodies[len(bodies)/2:]); diff != "" {
			t.Errorf("%s: the requests differ (-run +python):\n%s", name, diff)
		}
	}
}

func TestRealPythonRecipe(t *testing.T) {
	e := realExporter(t)
	prompts := exportedPrompts()
	for _, name := range []string{"enforced", "calibrated", "per-field"} {
		// A server's log probabilities move a little with what its prefix cache holds.
		e.comparePython(name, prompts[name], "I was charged twice in Oslo on Friday", 0.02)
	}
	e.comparePython("calibrated", prompts["calibrated"], awkwardText, 0.02)
}

func TestRealModelfile(t *testing.T) {
	e := realExporter(t)
	p := exportedPrompts()["enforced"]
	p.Text = "\"Sort\" the ticket. # all of it\n\n\tKeep \"\"\" and \\n as they are, café.\nFROM here, say \"billing\""
	created := fmt.Sprintf("prompttune-test-%d", os.Getpid())
	e.program("ollama", "create", created, "--file", e.export("tickets", p, "modelfile"))
	defer e.program("ollama", "rm", created)

	requests, err := p.Render(prompt.Values{"content": "I was charged twice"})
	e.check(err)
	ask := func(name string, messages []llm.Message) llm.Reply {
		model, err := ollama.New(name, llm.Server{Host: e.host})
		e.check(err)
		req := requests[0]
		req.Messages, req.TopLogprobs = messages, 1
		reply, err := model.Generate(t.Context(), req)
		e.check(err)
		return reply
	}
	messages := requests[0].Messages
	want, got := ask(e.model, messages), ask(created, messages[len(messages)-1:])
	if len(want.Tokens) == 0 {
		t.Fatal("the server gave no log probabilities")
	}
	if diff := gocmp.Diff(want, got, cmpopts.IgnoreFields(llm.Reply{}, "Duration"), cmpopts.EquateApprox(0, 0.2)); diff != "" {
		t.Errorf("the created model answers differently (-base +created):\n%s", diff)
	}
	t.Logf("%d tokens asked; %+v and %+v", got.PromptTokens, want.Tokens[0], got.Tokens[0])
}
