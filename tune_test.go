package prompttune_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/prompttune/prompttune"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/demo"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner"
)

func ExampleTune() {
	result, err := prompttune.Tune(context.Background(), prompttune.Job{Data: "tickets.csv", Model: "smollm2:360m", Tag: "staging"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Version.ID().Ref(), result.Best.Score, result.Verdict)
}

func TestTuneStoresScoresAndUsedRows(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("tickets.csv", demo.Tickets, 0o600); err != nil {
		t.Fatal(err)
	}
	job := prompttune.Job{Data: "tickets.csv", Model: "test", Host: llmtest.New(t, llmtest.Say(`"billing"`), "test").URL, Settings: tuner.Settings{MaxIterations: 1}}
	first, err := prompttune.Tune(t.Context(), job)
	if s := first.Version.Score(); err != nil || s.ScoredOn != catalog.OnTest || s.Value != first.Best.Score || s.Rows != 42 {
		t.Fatalf("got %+v, %v", s, err)
	}

	if err := os.Remove("prompts.runs.db"); err != nil {
		t.Fatal(err)
	}
	job.From, job.Name, job.Test = "tickets", "copy", "tickets.csv"
	if err := os.WriteFile("new.csv", []byte("text,label\nOne charge too many,billing\nIt crashes,bug\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	job.Data = "new.csv"
	if second, err := prompttune.Tune(t.Context(), job); err != nil || second.Best.Rows > 42 || len(second.Warnings) == 0 {
		t.Errorf("%d rows were tested, with the warnings %q: %v", second.Best.Rows, second.Warnings, err)
	}

	job.Settings.OnStep = func(tuner.Step) error { return nil }
	if _, err := prompttune.Tune(t.Context(), job); !errors.Is(err, tuner.ErrSettings) {
		t.Errorf("a function that would be ignored gave %v", err)
	}
}

func TestAJobOffersItsTools(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("calls.csv", []byte("request,tool\nRain today?,weather\nSnow in May?,weather\nHow late is it?,clock\nIs it noon?,clock\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	callsFirst := func(req llm.Request) llm.Reply {
		return llm.Reply{ToolCalls: []llm.ToolCall{{Name: req.Tools[0].Name}}}
	}
	job := prompttune.Job{
		Data: "calls.csv", Model: "test", Host: llmtest.New(t, callsFirst, "test").URL, Settings: tuner.Settings{MaxIterations: 1},
		Tools: `[{"name": "weather", "description": "The forecast."}, {"name": "clock", "description": "The time."}]`,
	}
	if result, err := prompttune.Tune(t.Context(), job); err != nil || result.Best.Score != 0.5 || len(result.Version.Prompt.Tools) != 2 {
		t.Errorf("scored %v with the tools %v: %v", result.Best.Score, result.Version.Prompt.Tools, err)
	}
	job.Tools = "weather"
	if _, err := prompttune.Tune(t.Context(), job); !errors.Is(err, tuner.ErrSettings) {
		t.Errorf("tools that are no JSON gave %v", err)
	}
}
