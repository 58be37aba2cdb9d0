package cli

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
)

// A tuneOutcome is what neither a fault nor the kind of server may change.
type tuneOutcome struct {
	Version        int
	Verdict        string
	Baseline, Best struct{ Metrics map[string]float64 }
	Steps          []struct {
		Move  string
		Kept  bool
		Score float64
	}
}

// tuneOn runs tune in a new folder. It returns the outcome, and all that was printed or stored.
func tuneOn(t *testing.T, server *llmtest.Server, flags ...string) (outcome tuneOutcome, written string) {
	t.Helper()
	f := newKillField(t)
	f.server = server
	stdout, stderr, code := f.run(append([]string{"tune", "tickets.csv", "--model", "test", "--model-only", "--host", server.URL, "--max-iterations", "4"}, flags...), 0, nil)
	if err := json.Unmarshal([]byte(stdout), &outcome); err != nil || code != 0 || len(outcome.Steps) < 2 {
		t.Fatalf("exit %d, %v\n%s%s", code, err, stdout, stderr)
	}
	files, _ := filepath.Glob(filepath.Join(f.dir, "prompts*"))
	written = stdout + stderr
	for _, file := range files {
		data, _ := os.ReadFile(file)
		written += string(data)
	}
	return outcome, written
}

func TestFaultsAndConcurrencyChangeNoResult(t *testing.T) {
	want, _ := tuneOn(t, llmtest.New(t, novice), "--concurrency", "1")
	faults := slices.Collect(maps.Values(llmtest.Passing()))
	for _, api := range []string{spec.APIOllama, spec.APIOpenAI} {
		server := llmtest.New(t, novice)
		server.FailWhen(func(n int, _ llmtest.Call) llmtest.Fault {
			if n%4 == 0 {
				return faults[n/4%len(faults)]
			}
			return nil
		})
		got, written := tuneOn(t, server, "--api", api, "--concurrency", "8", "--retry-time", "5s")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-sound server +faulty one):\n%s", api, diff)
		}
		if !strings.Contains(written, "trying again") {
			t.Errorf("%s: no retry was shown", api)
		}
	}
}

func TestMutatorOnAnotherServer(t *testing.T) {
	const key = "sk-never-stored"
	t.Setenv("PROMPTTUNE_MUTATOR_API_KEY", key)
	local := llmtest.New(t, func(llm.Request) llm.Reply { return llm.Reply{Text: `"login"`} })
	remote := llmtest.New(t, novice, "big")
	_, written := tuneOn(t, local, "--classic", "--mutator-model", "big", "--mutator-host", remote.URL, "--mutator-api", spec.APIOpenAI)
	if calls := remote.Calls(); len(calls) == 0 || calls[0].Header.Get("Authorization") != "Bearer "+key {
		t.Errorf("the mutator's server got %d calls, or not its key", len(calls))
	}
	for _, call := range local.Calls() {
		if call.Header.Get("Authorization") != "" || bytes.Contains(call.Body, []byte("<prompt>")) {
			t.Fatalf("the model's server got the mutator's key or request: %s", call.Body)
		}
	}
	if strings.Contains(written, key) {
		t.Error("the key was printed or stored")
	}
}

func TestLesserServersStillTune(t *testing.T) {
	for note, script := range map[string]llmtest.Script{
		"no log probabilities": func(req llm.Request) llm.Reply { return llm.Reply{Text: novice(req).Text} },
		"answer's format": func(req llm.Request) llm.Reply {
			return llm.Reply{Text: "The label is " + novice(req).Text + "."}
		},
		"the model thinks": func(req llm.Request) llm.Reply {
			if req.MaxTokens < 500 {
				return llm.Reply{Text: "<think>", Finish: llm.Cut}
			}
			return llm.Reply{Text: "<think>Is it billing?</think>" + novice(req).Text}
		},
	} {
		if got, written := tuneOn(t, llmtest.New(t, script)); got.Verdict != "better" || !strings.Contains(written, note) {
			t.Errorf("%s: verdict %s, noted: %v", note, got.Verdict, strings.Contains(written, note))
		}
	}
}

func TestLostLogprobsEndARunAndAreNotCached(t *testing.T) {
	want, _ := tuneOn(t, llmtest.New(t, novice))
	var asked atomic.Int32
	f := newKillField(t)
	f.server = llmtest.New(t, func(req llm.Request) llm.Reply {
		reply := novice(req)
		if req.TopLogprobs > 0 && asked.Add(1) > 5 {
			reply.Tokens = nil
		}
		return reply
	})
	args := []string{"tune", "tickets.csv", "--model", "test", "--model-only", "--host", f.server.URL, "--max-iterations", "4"}
	if _, stderr, code := f.run(args, 0, nil); code == 0 || !strings.Contains(stderr, "no log probabilities") {
		t.Fatalf("exit %d\n%s", code, stderr)
	}
	f.server.Set(llmtest.DefaultModel, novice)
	var got tuneOutcome
	stdout, stderr, _ := f.run(args, 0, nil)
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || !cmp.Equal(got, want) {
		t.Errorf("once the server is mended: %v %s\n%s", err, cmp.Diff(want, got), stderr)
	}
}
