package tune_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner"
)

// firstLabel gives the first answer that a schema allows. Its likeliest tokens are the input's words, so a calibration can learn.
func firstLabel(req llm.Request) llm.Reply {
	var schema struct{ Enum []json.RawMessage }
	reply := llm.Reply{Text: "billing"}
	if json.Unmarshal(req.Schema, &schema) == nil && len(schema.Enum) > 0 {
		reply.Text = string(schema.Enum[0])
	}
	if req.TopLogprobs > 0 {
		first := llm.Token{Text: reply.Text, Top: []llm.Token{{Text: "rare", Logprob: -9}}}
		for _, word := range strings.Fields(req.Messages[len(req.Messages)-1].Content)[:2] {
			first.Top = append(first.Top, llm.Token{Text: word, Logprob: -2})
		}
		reply.Tokens = []llm.Token{first}
	}
	return reply
}

func tuneRequest(name, host string) spec.Spec {
	csv := "text,label\n"
	for i := range 120 {
		cue := []string{"invoice", "password"}[(i+i%11/10)%2] // one row in eleven misleads
		csv += fmt.Sprintf("my %s %s%x w%x,%s\n", cue, name, i*7919, i*104729, []string{"billing", "login"}[i%2])
	}
	req := spec.Default()
	req.Name, req.Data = name, data.Source{Name: name + ".csv", Reader: strings.NewReader(csv)}
	req.Models.Task.Name, req.Search.MaxIterations = llmtest.DefaultModel, 6
	req.Models.Task.Host = host
	return req
}

// meeting returns a function that waits until both of two callers have called it.
func meeting() func() {
	var arrived sync.WaitGroup
	arrived.Add(2)
	return func() { arrived.Done(); arrived.Wait() }
}

func TestTwoTunesStopAndResumeAtOnce(t *testing.T) {
	server, dir := llmtest.New(t, firstLabel), t.TempDir()
	bothRunning, bothResumed := meeting(), meeting()
	var group sync.WaitGroup
	for _, name := range []string{"north", "south"} {
		group.Go(func() {
			running, resumed := sync.OnceFunc(bothRunning), sync.OnceFunc(bothResumed)
			defer resumed() // so that a failure does not leave the other waiting
			defer running()
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var run string
			a := app.App{Catalog: filepath.Join(dir, "shared.db"), OnEvent: func(event app.Event) {
				switch e := event.(type) {
				case app.RunBegan:
					run = e.ID
				case runlog.Step:
					running()
					stop()
				}
			}}
			stopped, err := tune.Run(ctx, a, tuneRequest(name, server.URL))
			if !errors.Is(err, context.Canceled) || stopped == nil || stopped.State != runlog.Interrupted || stopped.Run != run {
				t.Errorf("%s was stopped as %+v: %v", name, stopped, err)
				return
			}

			a.OnEvent = func(event app.Event) {
				switch event.(type) {
				case runlog.Step:
					resumed()
				case app.Diverged:
					t.Errorf("%s diverged", name)
				}
			}
			got, _, err := runs.Resume(t.Context(), a, spec.Resume{Run: run})
			want, wantErr := tune.Run(t.Context(), app.App{Catalog: filepath.Join(dir, name+".db")}, tuneRequest(name, server.URL))
			if err := errors.Join(err, wantErr); err != nil {
				t.Errorf("%s: %v", name, err)
				return
			}
			stored, err := a.Version(t.Context(), name, "")
			if err != nil || stored.Run != run || stored.Number < 2 || value.JSON(stored.Prompt) != value.JSON(want.Prompt) {
				t.Errorf("%s is stored as %+v (%v), but with no stop its prompt is %+v", name, stored, err, want.Prompt)
			}
			if got.Best.Score != want.Best.Score || got.Usage.Cached == 0 || got.Usage.Calls >= want.Usage.Calls {
				t.Errorf("%s scored %v for %+v, and with no stop %v for %+v", name, got.Best.Score, got.Usage, want.Best.Score, want.Usage)
			}
		})
	}
	group.Wait()
}

func TestAQuestionWaitsForAResume(t *testing.T) {
	a, req := app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}, tuneRequest("tickets", llmtest.New(t, firstLabel).URL)
	req.Interactive, req.Search.MaxIterations = true, 1
	if result, err := tune.Run(t.Context(), a, req); !errors.Is(err, tuner.ErrWaiting) || result.Question == nil {
		t.Fatalf("got %+v, %v", result, err)
	}
	if result, _, err := runs.Resume(t.Context(), a, spec.Resume{Run: "tickets", Accept: true}); err != nil || result.ScoredOn != catalog.OnTest {
		t.Errorf("got %+v, %v", result, err)
	}
}
