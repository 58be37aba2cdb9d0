//go:build unix

package servertest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
)

// sweep returns a model's free-text answers to some rows. While the request of
// each number in events is in flight, that event runs on the test's goroutine.
func sweep(t *testing.T, model llm.Model, events map[int32]func()) []string {
	var sent atomic.Int32
	due := make(chan func(), len(events))
	watched := llm.Func(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		if event := events[sent.Add(1)]; event != nil {
			due <- event
		}
		return model.Generate(ctx, req)
	})
	var measure tuner.Measure
	var err error
	go func() {
		defer close(due)
		p := prompt.Prompt{Text: "Repeat the sentence.", Options: prompt.Options{ReplyTokens: 10}}
		measure, _, err = tuner.Evaluate(t.Context(), tuner.Judged(scorer.TokenF1(), 0.7), watched, p, tickets(10, 3, wantText), tuner.Settings{Concurrency: 2})
	}()
	for event := range due {
		time.Sleep(50 * time.Millisecond) // for the request to reach the model
		event()
	}
	var answers []string
	for _, outcome := range must(measure, err)(t).Outcomes {
		answers = append(answers, outcome.Answer.Text)
	}
	return answers
}

func TestRealOllamaKilledInMidRun(t *testing.T) {
	name := realModel(t)
	server := startOllama(t, freeAddress(t), 1)
	var retries atomic.Int32
	model := connect(t, name, llm.Server{Host: server.address, OnRetry: func(fault error, _ time.Duration) {
		retries.Add(1)
		t.Log(fault)
	}})
	want := sweep(t, model, nil)
	got := sweep(t, model, map[int32]func(){
		4: func() { t.Logf("killed %d runner", must(server.killChildren())(t)) },
		8: func() {
			if retries.Swap(0) == 0 {
				t.Error("no request met the runner's death")
			}
			t.Log("killing the server")
			server.kill()
			startOllama(t, server.address, 1)
		},
	})
	if retries.Load() == 0 {
		t.Error("no request met the server's death")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("answers (-unbroken +killed):\n%s", diff)
	}
}

// TestRealHAProxy runs the configuration that the manual gives.
func TestRealHAProxy(t *testing.T) {
	name, path, address := realModel(t), program(t, "haproxy"), freeAddress(t)
	a, b := startOllama(t, freeAddress(t), 1), startOllama(t, freeAddress(t), 1)
	_, config, _ := strings.Cut(string(must(os.ReadFile("../../../docs/reference/servers.md"))(t)), "```haproxy\n")
	config, _, _ = strings.Cut(config, "```")
	config = strings.NewReplacer("127.0.0.1:8080", address, "127.0.0.1:11435", a.address, "127.0.0.1:11436", b.address).Replace(config)
	file := filepath.Join(t.TempDir(), "haproxy.cfg")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	start(t, exec.Command(path, "-db", "-f", file), address, "/api/version")

	want := sweep(t, connect(t, name, llm.Server{Host: a.address}), nil)
	got := sweep(t, connect(t, name, llm.Server{Host: address}), map[int32]func(){6: func() {
		must(b.killChildren())(t) // fails if b had no runner, and so no share of the work
		b.kill()
	}})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("answers (-one server +two, one killed):\n%s", diff)
	}
}
