package runlog_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
)

// must returns v, and panics if there is an error.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func open(t testing.TB) *runlog.Log {
	log := must(runlog.Open(t.Context(), filepath.Join(t.TempDir(), "prompts.runs.db")))
	t.Cleanup(func() { check(t, log.Close()) })
	return log
}

func begin(t testing.TB, log *runlog.Log) *runlog.Session {
	return must(log.Begin(t.Context(), runlog.Run{Kind: runlog.KindRefine, Name: "draft"}, nil))
}

// counter is a model that never gives the same reply twice.
type counter struct{ atomic.Int64 }

func (c *counter) Generate(context.Context, llm.Request) (llm.Reply, error) {
	return llm.Reply{Text: fmt.Sprint("reply ", c.Add(1)), Tokens: []llm.Token{{Text: "r", Logprob: -0.1}}}, nil
}

func request(i int) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.RoleUser, Content: fmt.Sprint(i)}}}
}

var (
	sampleRow     = dataset.Row{Line: 2, Input: map[string]string{"content": "007"}, Want: map[string]string{dataset.Answer: "NA"}}
	sampleOutcome = tuner.Outcome{Row: sampleRow, Answer: prompt.Answer{Text: "x", Label: "x"}, Mistake: "NA as x"}
)

// writeTuning stores a finished run with one of everything.
func writeTuning(t *testing.T, log *runlog.Log) {
	ctx := t.Context()
	s := must(log.BeginTuning(ctx, runlog.Run{Name: "tickets", Model: "m:latest", Digest: "d", Task: "classification", Metric: "accuracy", Source: "t.csv"},
		runlog.Start{Settings: map[string]int{"seed": 7}, Shape: runlog.Shape{Labels: []string{"NA", "x"}}, Rows: dataset.Split{Learn: []dataset.Row{sampleRow}}}))
	measure := tuner.Measure{Score: 0.5, Rows: 1, Outcomes: []tuner.Outcome{sampleOutcome}}
	steps := []tuner.Step{
		{Number: 1, Move: "baseline", Kept: true, Measure: measure, Prompt: prompt.Prompt{Text: "first"}},
		{Number: 2, Move: "rewrite", Prompt: prompt.Prompt{Text: "second"}, Request: "improve it"},
	}
	must(s.Cached(new(counter), "d").Generate(ctx, request(1)))
	check(t, s.SaveStep(ctx, runlog.Step{Step: steps[0], Version: 1}), s.SaveStep(ctx, runlog.Step{Step: steps[1]}),
		s.AddFeedback(ctx, 2, "be brief"),
		s.SaveVerdict(ctx, tuner.Result{Comparison: tuner.Comparison{Verdict: tuner.Inconclusive}, ScoredOn: "test", Baseline: measure, Best: measure, Steps: steps}, 1, runlog.Standing{}),
		s.End(ctx, runlog.Stopped, nil), s.Close())
}

// checkTuning reads back what writeTuning stored.
func checkTuning(t *testing.T, log *runlog.Log) {
	ctx := t.Context()
	got := must(log.Tuning(ctx, "tickets"))
	equal(t, "state", got.State, runlog.Stopped)
	equal(t, "summary", got.Summary, &runlog.Summary{Version: 1, Verdict: tuner.Inconclusive, ScoredOn: "test", Baseline: 0.5, Best: 0.5})
	equal(t, "labels", got.Labels, []string{"NA", "x"})
	equal(t, "best prompt", got.Result.Prompt.Text, "first")
	equal(t, "best version", got.Best().Version, 1)
	equal(t, "request", got.Steps[1].Request, "improve it")
	equal(t, "feedback", got.Feedback[0].Text, "be brief")
	for _, outcomes := range [][]tuner.Outcome{got.Search, got.Result.Baseline.Outcomes, got.Result.Best.Outcomes} {
		equal(t, "outcomes", outcomes, []tuner.Outcome{sampleOutcome})
	}
	equal(t, "rows", must(log.Rows(ctx, got.ID)).Learn, []dataset.Row{sampleRow})
	var settings map[string]int
	check(t, log.Settings(ctx, got.ID, &settings))
	equal(t, "settings", settings, map[string]int{"seed": 7})
	if reply := must(log.Cached(new(counter), "d").Generate(ctx, request(1))); !reply.Cached {
		t.Error("the reply is not in the cache")
	}
}

func TestTuningRoundTrip(t *testing.T) {
	log := open(t)
	writeTuning(t, log)
	checkTuning(t, log)
}

// The fixture is what writeTuning stored in format 1. It must never be written again.
func TestFormat1StillOpens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "prompts.runs.db")
	check(t, os.WriteFile(path, must(os.ReadFile("testdata/format1.runs.db")), 0o644))
	log := must(runlog.Open(t.Context(), path))
	defer log.Close()
	equal(t, "seen", must(log.Seen(t.Context(), "tickets")), []dataset.Row{{Input: sampleRow.Input, Want: sampleRow.Want}})
	equal(t, "seen by another name", must(log.Seen(t.Context(), "other")), []dataset.Row{})
	checkTuning(t, log)

	must(log.ClearCache(t.Context()))
	s := must(log.Resume(t.Context(), "tickets"))
	defer s.Close()
	if reply := must(s.Cached(new(counter), "d").Generate(t.Context(), request(1))); !reply.Cached {
		t.Error("the reply is not in the run's journal")
	}
}

func TestReadOnlyCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	if _, err := runlog.OpenReadOnly(t.Context(), filepath.Join(dir, "x.db")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want fs.ErrNotExist", err)
	}
	equal(t, "files", len(must(os.ReadDir(dir))), 0)
}

func TestSaveStepReplacesLaterStepsAndVerdict(t *testing.T) {
	ctx, log := t.Context(), open(t)
	writeTuning(t, log)
	s := must(log.Resume(ctx, "tickets"))
	check(t, s.SaveStep(ctx, runlog.Step{Step: tuner.Step{Number: 1, Move: "baseline"}}), s.Close())
	if got := must(log.Tuning(ctx, "tickets")); len(got.Steps) != 1 || got.Result != nil {
		t.Errorf("got %d steps and result %v, want 1 and none", len(got.Steps), got.Result)
	}
}

func TestLock(t *testing.T) {
	ctx, log := t.Context(), open(t)
	s := begin(t, log)
	equal(t, "state while held", must(log.Get(ctx, s.Run.ID)).State, runlog.Running)
	if _, err := log.Resume(ctx, s.Run.ID); !errors.Is(err, runlog.ErrBusy) {
		t.Errorf("resuming a run that is held: %v", err)
	}
	check(t, s.Close())
	equal(t, "state once let go", must(log.Runs(ctx))[0].State, runlog.Interrupted)
	s = must(log.Resume(ctx, s.Run.ID))
	check(t, s.End(ctx, runlog.Failed, errors.New("no server")), s.Close())
	equal(t, "error", must(log.Get(ctx, s.Run.ID)).Error, "no server")
	if _, err := log.Resume(ctx, "nothing"); !errors.Is(err, runlog.ErrNotFound) {
		t.Errorf("resuming an unknown run: %v", err)
	}
}

func TestCacheKey(t *testing.T) {
	ctx, log, model := t.Context(), open(t), new(counter)
	first := must(log.Cached(model, "a").Generate(ctx, request(1)))
	first.Cached = true
	equal(t, "second reply", must(log.Cached(model, "a").Generate(ctx, request(1))), first)
	seeded := request(1)
	seeded.Seed = 1
	must(log.Cached(model, "a").Generate(ctx, seeded))
	must(log.Cached(model, "b").Generate(ctx, request(1)))
	equal(t, "calls", model.Load(), 3)
}

func TestErrorsAreNotCached(t *testing.T) {
	log, down := open(t), errors.New("down")
	broken := llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{}, down })
	if _, err := log.Cached(broken, "a").Generate(t.Context(), request(1)); !errors.Is(err, down) {
		t.Fatal(err)
	}
	equal(t, "replies", must(log.CacheSize(t.Context())).Replies, 0)
}

func TestReplyThatComesWithTheInterruptIsKept(t *testing.T) {
	log := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	model := llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { cancel(); return llm.Reply{}, nil })
	must(log.Cached(model, "a").Generate(ctx, request(1)))
	equal(t, "replies", must(log.CacheSize(t.Context())).Replies, 1)
}

func TestCacheDropsTheOldest(t *testing.T) {
	ctx, log := t.Context(), open(t)
	log.CacheLimit = 2000
	model := log.Cached(new(counter), "a")
	for i := range 100 {
		must(model.Generate(ctx, request(i)))
	}
	if size := must(log.CacheSize(ctx)); size.Bytes < 1800 || size.Bytes > 2200 {
		t.Errorf("the cache holds %d bytes, want 2000 to within one reply", size.Bytes)
	}
	equal(t, "newest is cached", must(model.Generate(ctx, request(99))).Cached, true)
	equal(t, "oldest is cached", must(model.Generate(ctx, request(0))).Cached, false)
}

func TestJournalOutlivesTheCache(t *testing.T) {
	ctx, log, model := t.Context(), open(t), new(counter)
	rate := func(s *runlog.Session) string {
		outside := scorer.Func(func(context.Context, scorer.Case) (scorer.Result, error) {
			return scorer.Result{Feedback: fmt.Sprint(model.Add(1))}, nil
		})
		return must(s.Scorer("outside", outside).Score(ctx, scorer.Case{Output: "x"})).Feedback
	}
	ask := func(s *runlog.Session) []string {
		texts := make([]string, 50)
		var wg sync.WaitGroup
		for i := range texts {
			wg.Go(func() { texts[i] = must(s.Cached(model, "a").Generate(ctx, request(i))).Text })
		}
		wg.Wait()
		return append(texts, rate(s))
	}
	must(log.Cached(model, "a").Generate(ctx, request(0))) // the run gets this one from the cache
	s := begin(t, log)
	first := ask(s)
	check(t, s.Close())
	equal(t, "replies cleared", must(log.ClearCache(ctx)).Replies, 50)

	s = must(log.Resume(ctx, s.Run.ID))
	equal(t, "replay", ask(s), first)
	check(t, s.End(ctx, runlog.Done, nil), s.Close())

	s = must(log.Resume(ctx, s.Run.ID))
	defer s.Close()
	if again := ask(s); again[0] == first[0] {
		t.Error("a run that is done kept its journal")
	}
}

// BenchmarkCache stores replies of the size that 20 log probabilities give, from 8 callers.
func BenchmarkCache(b *testing.B) {
	s := begin(b, open(b))
	defer s.Close()
	reply := llm.Reply{Text: strings.Repeat("x", 900)}
	model := s.Cached(llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return reply, nil }), "a")
	var next atomic.Int64
	var wg sync.WaitGroup
	b.ResetTimer()
	for range 8 {
		wg.Go(func() {
			for i := int(next.Add(1)); i <= b.N; i = int(next.Add(1)) {
				must(model.Generate(b.Context(), request(i)))
			}
		})
	}
	wg.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}

func TestDeleteTakesARunsRepliesOutOfTheCache(t *testing.T) {
	for _, cacheKey := range []string{"a", "a at http://127.0.0.1:1"} {
		ctx, log, model := t.Context(), open(t), new(counter)
		must(log.Cached(model, cacheKey).Generate(ctx, request(0))) // the run gets this one from the cache
		must(log.Cached(model, cacheKey).Generate(ctx, request(9))) // and never asks this one
		s := begin(t, log)
		for i := range 3 {
			must(s.Cached(model, cacheKey).Generate(ctx, request(i)))
		}
		check(t, s.End(ctx, runlog.Done, nil), s.Close(), log.Delete(ctx, s.Run.ID))
		equal(t, "replies left of "+cacheKey, must(log.CacheSize(ctx)).Replies, 1)
	}
}
