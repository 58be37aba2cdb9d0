package cli

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// storedDir holds a catalog, its export and a run log that commit 5b1fd3d wrote,
// and in commands.jsonl what that commit's program then did with them.
const storedDir = "testdata/5b1fd3d"

var oldProgram = flag.String("old-program", "", "write "+storedDir+" anew with this build of that commit")

// A storedCommand is a command line and what came of it.
type storedCommand struct {
	Args   []string `json:"args"`
	Exit   int      `json:"exit"`
	Output any      `json:"output"`
	// Requests holds a hash of each request to a model, sorted.
	Requests []string `json:"requests,omitempty"`
}

// TestWhatAnEarlierReleaseStored repeats the recorded commands. Each must send the
// same requests, and write all that it wrote then. It may write more. Only a resume
// that reaches an edit of the text takes today's steps, and may say that it diverged.
func TestWhatAnEarlierReleaseStored(t *testing.T) {
	if *oldProgram != "" {
		writeStoredFiles(t)
	}
	f := newStoredFolder(t, "prompttune")
	f.check(os.CopyFS(f.dir, os.DirFS(storedDir)))
	recorded, err := os.ReadFile(filepath.Join(storedDir, "commands.jsonl"))
	f.check(err)
	for line := range bytes.Lines(recorded) {
		var want storedCommand
		f.check(json.Unmarshal(line, &want))
		got, stderr := f.run(t.Context(), want.Args...)
		output, _ := got.Output.(map[string]any)
		if wanted := want.Output.(map[string]any); want.Args[0] == "export" {
			wanted["prompttune_catalog"] = 3.0
		} else if apart, ok := output["wrong_in_search"].([]any); ok { // that commit listed both kinds together
			output["wrong"] = append(output["wrong"].([]any), apart...)
			sortByLine(output["wrong"].([]any))
			sortByLine(wanted["wrong"].([]any))
		}
		editsText := want.Args[0] == "resume" && (want.Args[1] == "waiting" || want.Args[1] == "stopped")
		if got.Exit != want.Exit || !editsText && strings.Contains(stderr, "diverged") {
			t.Errorf("%q: exit code %d, want %d:\n%s", want.Args, got.Exit, want.Exit, stderr)
		} else if !editsText && !slices.Equal(got.Requests, want.Requests) {
			t.Errorf("%q sent %d requests that differ from the %d recorded", want.Args, len(got.Requests), len(want.Requests))
		} else if lost := lostFrom("output", want.Output, got.Output); lost != "" {
			t.Errorf("%q: %s", want.Args, lost)
		}
	}
}

func sortByLine(outcomes []any) {
	line := func(o any) int { return int(o.(map[string]any)["row"].(map[string]any)["line"].(float64)) }
	slices.SortFunc(outcomes, func(a, b any) int { return line(a) - line(b) })
}

// lostFrom describes the first part of want that got lacks, or returns "".
func lostFrom(path string, want, got any) string {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key := range want {
			if lost := lostFrom(path+"."+key, want[key], object[key]); lost != "" {
				return lost
			}
		}
		return ""
	case []any:
		if list, _ := got.([]any); len(list) == len(want) {
			for i := range want {
				if lost := lostFrom(fmt.Sprint(path, ".", i), want[i], list[i]); lost != "" {
					return lost
				}
			}
			return ""
		}
	case float64:
		if number, ok := got.(float64); ok && math.Abs(number-want) < 1e-9 {
			return ""
		}
	default:
		if want == got {
			return ""
		}
	}
	return fmt.Sprintf("%s is %.300s, and was %.300s", path, fmt.Sprint(got), fmt.Sprint(want))
}

type storedFolder struct {
	*testing.T
	dir, program string
	server       *llmtest.Server
}

func newStoredFolder(t *testing.T, program string) storedFolder {
	server := llmtest.New(t, novice, "test")
	server.Set("chance", bySchema)
	return storedFolder{t, t.TempDir(), program, server}
}

func (f storedFolder) check(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

// run runs the program with --json, and interrupts it when ctx ends.
func (f storedFolder) run(ctx context.Context, args ...string) (c storedCommand, stderr string) {
	var remarks bytes.Buffer
	cmd := exec.CommandContext(ctx, f.program, append(args[:len(args):len(args)], "--json")...)
	cmd.Dir, cmd.Stderr, cmd.Env = f.dir, &remarks, append(os.Environ(), "OLLAMA_HOST="+f.server.URL, "PROMPTTUNE_CATALOG=")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	before := len(f.server.Calls())
	stdout, err := cmd.Output()
	if json.Unmarshal(stdout, &c.Output) != nil {
		f.Fatalf("%q wrote no JSON: %v\n%s", args, err, &remarks)
	}
	c.Args, c.Exit = args, cmd.ProcessState.ExitCode()
	for _, call := range f.server.Calls()[before:] {
		asked := fmt.Sprintf("%s %s %d", conversation(call.Request), call.Request.Schema, call.Request.TopLogprobs)
		c.Requests = append(c.Requests, fmt.Sprintf("%.4x", sha256.Sum256([]byte(asked))))
	}
	slices.Sort(c.Requests)
	c.Requests = slices.Compact(c.Requests)
	return c, remarks.String()
}

// bySchema answers at random within the request's schema. Its seed is the request.
func bySchema(req llm.Request) llm.Reply {
	hash := fnv.New64()
	fmt.Fprint(hash, conversation(req))
	random := rand.New(rand.NewPCG(hash.Sum64(), 0))
	var schema struct {
		Enum       []json.RawMessage
		Properties map[string]any
	}
	_ = json.Unmarshal(req.Schema, &schema) // with none, the reply is free text
	reply := llm.Reply{Text: "billing, for my invoice was charged twice"}
	switch {
	case len(schema.Enum) > 0:
		reply.Text = string(schema.Enum[random.IntN(len(schema.Enum))])
	case len(schema.Properties) > 0:
		reply.Text = `{"city": "Oslo", "day": "Friday"}`
	}
	if req.TopLogprobs > 0 {
		first := llm.Token{Text: reply.Text}
		for _, text := range []string{"billing", "login", "shipping", "null"} {
			first.Top = append(first.Top, llm.Token{Text: text, Logprob: -9 * random.Float64()})
		}
		reply.Tokens = []llm.Token{first}
	}
	return reply
}

// storedKinds has one prompt of each kind that the commit could make.
func storedKinds() map[string]prompt.Prompt {
	labels := []prompt.Label{{Name: "billing", Description: "money"}, {Name: "login"}, {Name: "shipping"}}
	example := func(text, answer string) prompt.Example {
		return prompt.Example{Input: prompt.Values{"content": text}, Answer: answer}
	}
	pool := []prompt.Example{
		example("my invoice is wrong", "billing"), example("I was charged twice", "billing"), example("my password fails", "login"),
		example("I cannot sign in", "login"), example("the parcel to Oslo is late", "shipping"), example("where is my parcel", "shipping"),
	}
	calibration := func(blend bool, retrieved float64, names ...string) *prompt.Calibration {
		c := &prompt.Calibration{Tokens: 1, Retrieved: retrieved}
		for i, name := range names {
			class := prompt.Class{Name: name, Bias: 0.1 * float64(i), Shift: 0.05 * float64(i), Tokens: map[string]float64{labels[i].Name: 0.4, "null": -0.1 * float64(i)}}
			if blend {
				class.Words = map[string]float64{[]string{"invoice", "password", "parcel"}[i]: 2.5}
			}
			c.Classes = append(c.Classes, class)
		}
		return c
	}
	enforced := func(c *prompt.Calibration, r *prompt.Retrieval) prompt.Prompt {
		return prompt.Prompt{Text: "Sort the ticket.", Labels: labels, Enforce: true, Examples: pool[:1], Calibration: c, Retrieval: r}
	}
	booked := []prompt.Example{{Input: prompt.Values{"content": "a table in Rome"}, Fields: map[string]string{"city": "Rome"}}}
	extracts := func(perField bool, fields ...prompt.Field) prompt.Prompt {
		return prompt.Prompt{Text: "Extract the booking.", Fields: fields, Enforce: true, PerField: perField, Examples: booked}
	}
	day := prompt.Field{Name: "day", Choices: []string{"Monday", "Friday"}}
	return map[string]prompt.Prompt{
		"bare":                 {Text: "Reply to {content} kindly.", Options: prompt.Options{Temperature: 0.3, ReplyTokens: 40}},
		"labels":               {Text: "Say billing, login or shipping.", Labels: labels},
		"enforced":             enforced(nil, nil),
		"calibration":          enforced(calibration(false, 0, "billing", "login", "shipping"), nil),
		"blend":                enforced(calibration(true, 0, "billing", "login", "shipping"), nil),
		"retrieval":            enforced(nil, &prompt.Retrieval{Pool: pool, Count: 3}),
		"shortlist":            enforced(nil, &prompt.Retrieval{Pool: pool, Count: 3, Shortlist: true}),
		"calibrated-shortlist": enforced(calibration(true, 1.5, "billing", "login", "shipping"), &prompt.Retrieval{Pool: pool, Count: 3, Shortlist: true}),
		"fields":               extracts(false, prompt.Field{Name: "city", Description: "where"}, prompt.Field{Name: "day", Nested: true}),
		"presence":             extracts(true, prompt.Field{Name: "city", Presence: calibration(false, 0, "absent", "present")}, day),
		"spans":                extracts(true, prompt.Field{Name: "city", Span: 2, Never: []string{"my", "the"}}, day),
		"held":                 extracts(false, prompt.Field{Name: "city", Span: 2}, day),
		"cut":                  {Text: "Remove the filler.", Cut: &prompt.Cut{Share: 0.5, Starts: []string{"my", "the"}, Optional: true}},
		"min-overlap":          {Text: "Mend the typing.", MinOverlap: 0.5},
	}
}

func writeStoredFiles(t *testing.T) {
	f := newStoredFolder(t, *oldProgram)
	must := func(ctx context.Context, exit int, args ...string) storedCommand {
		c, stderr := f.run(ctx, args...)
		if c.Exit != exit {
			t.Fatalf("%q: exit code %d\n%s", args, c.Exit, stderr)
		}
		return c
	}
	ctx, seed := t.Context(), filepath.Join(t.TempDir(), "seed.db")
	cat, err := catalog.Open(ctx, seed)
	f.check(err)
	var names []string
	for name, p := range storedKinds() {
		_, _, err := cat.Add(ctx, catalog.Version{Name: name, Model: "chance", Prompt: p})
		f.check(err)
		names = append(names, name)
	}
	slices.Sort(names)
	f.check(cat.Close())
	must(ctx, 0, "import", seed)
	must(ctx, 0, "tag", "blend@1", "production")

	f.check(writeTickets(filepath.Join(f.dir, "tickets.csv"), 60))
	tune := []string{"tune", "tickets.csv", "--model", "test", "--concurrency", "1", "--name"}
	stopping, stop := context.WithCancel(ctx)
	defer stop()
	f.server.FailWhen(func(n int, _ llmtest.Call) llmtest.Fault {
		if n < 30 {
			return nil
		}
		stop()
		return llmtest.Status(503, "going down")
	})
	must(stopping, exitInterrupted, append(tune, "interrupted", "--max-iterations", "6")...)
	f.server.FailWhen(nil)
	must(ctx, exitWaiting, append(tune, "waiting", "--plain", "--shots", "0", "--interactive", "--max-iterations", "2")...)
	must(ctx, 0, append(tune, "stopped", "--blend", "--seed", "1", "--max-iterations", "2")...)
	must(ctx, exitWaiting, "refine", "Describe a steel bottle in many words", "--model", "test", "--scorer", "max-words:2", "--interactive", "--max-iterations", "1")
	must(ctx, 0, "cache", "clear")
	export, err := exec.Command(*oldProgram, "export", "--catalog", filepath.Join(f.dir, "prompts.db")).Output()
	f.check(err)
	f.check(os.WriteFile(filepath.Join(f.dir, "prompts.json"), export, 0o644))
	f.check(os.Remove(filepath.Join(f.dir, "tickets.csv")))
	f.check(os.RemoveAll(storedDir))
	f.check(os.CopyFS(storedDir, os.DirFS(f.dir)))

	var recorded bytes.Buffer
	record := func(c storedCommand, only ...string) {
		for key := range c.Output.(map[string]any) {
			if len(only) > 0 && !slices.Contains(only, key) {
				delete(c.Output.(map[string]any), key)
			}
		}
		f.check(json.NewEncoder(&recorded).Encode(c))
	}
	record(must(ctx, 0, "export"))
	record(must(ctx, 0, "import", "prompts.json"))
	record(must(ctx, 0, "import", "prompts.json", "--catalog", "imported.db"))
	record(must(ctx, 0, "import", "imported.db"))
	record(must(ctx, 0, "runs"))
	for _, name := range append(names, "blend@production", "stopped") {
		for _, text := range []string{"my invoice was charged twice", "the parcel to Oslo comes on Friday", "um my password fails"} {
			record(must(ctx, 0, "run", name, text))
		}
	}
	for _, name := range []string{"interrupted", "waiting", "stopped", "refine"} {
		record(must(ctx, 0, "runs", name))
	}
	outcome := []string{"state", "version", "verdict", "stop_reason", "scored_on", "confusion", "draft"} // the rest holds times
	record(must(ctx, 0, "resume", "interrupted"), outcome...)
	record(must(ctx, exitWaiting, "resume", "waiting", "--feedback", "Parcels are shipping."), outcome...)
	record(must(ctx, 0, "resume", "waiting", "--accept"), outcome...)
	record(must(ctx, 0, "resume", "stopped", "--max-iterations", "5"), outcome...)
	record(must(ctx, 0, "resume", "refine", "--accept"), outcome...)
	f.check(os.WriteFile(filepath.Join(storedDir, "commands.jsonl"), recorded.Bytes(), 0o644))
}
