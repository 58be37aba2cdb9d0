package cli

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
)

// storedDir holds a catalog, its export and a run log that commit 5b1fd3d wrote,
// and in commands.jsonl what that commit's program then did with them.
const storedDir = "testdata/5b1fd3d"

// A storedCommand is a command line and what came of it.
type storedCommand struct {
	Args   []string `json:"args"`
	Exit   int      `json:"exit"`
	Output any      `json:"output"`
	// Requests holds a hash of each request to a model, sorted.
	Requests []string `json:"requests,omitempty"`
}

// TestWhatAnEarlierReleaseStored repeats the recorded commands. Each must send the
// same requests, and write all that it wrote then. It may write more. A resumed
// search takes today's steps, so it need only come to the same kind of end.
func TestWhatAnEarlierReleaseStored(t *testing.T) {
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
		if searches := want.Args[0] == "resume" && want.Args[1] != "refine"; searches {
			want.Requests, want.Output = got.Requests, map[string]any{"scored_on": want.Output.(map[string]any)["scored_on"]}
		}
		if got.Exit != want.Exit {
			t.Errorf("%q: exit code %d, want %d:\n%s", want.Args, got.Exit, want.Exit, stderr)
		} else if !slices.Equal(got.Requests, want.Requests) {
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
