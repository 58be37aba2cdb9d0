package screen

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// onTerminal returns a printer for a terminal of 80 columns, without colour.
func onTerminal() (*Printer, *bytes.Buffer) {
	var b bytes.Buffer
	return &Printer{w: &screen{w: &b}, width: 80, terminal: true}, &b
}

// finishedRun returns a run with four rows of each label, of which the best prompt mistakes one in every other label.
func finishedRun(labels []string, text string) runlog.Tuning {
	var outcomes []tuner.Outcome
	for i := range 4 * len(labels) {
		want := labels[i/4]
		o := tuner.Outcome{Answer: prompt.Answer{Label: want, Confidence: new(0.9)}, Score: 1}
		o.Row = dataset.Row{Line: i + 2, Input: map[string]string{"content": text}, Want: map[string]string{dataset.Answer: want}}
		if i%8 == 0 {
			o.Answer.Label, o.Score, o.Mistake = labels[(i/4+1)%len(labels)], 0, "wrong"
		}
		outcomes = append(outcomes, o)
	}
	best := tuner.Measure{Score: 0.875, Rows: len(outcomes), Outcomes: outcomes}
	return runlog.Tuning{
		Run:   runlog.Run{ID: "k3x9dfb", Kind: runlog.KindTune, Name: "tickets", Model: "m:latest", Metric: "macro_f1", State: runlog.Done, Summary: &runlog.Summary{Version: 2}},
		Shape: runlog.Shape{Labels: labels},
		Steps: []runlog.Step{
			{Step: tuner.Step{Number: 1, Move: "baseline", Kept: true, Measure: best}, Version: 1},
			{Step: tuner.Step{Number: 2, Move: "rewrite", Kept: true, Measure: best, Reason: text}, Version: 2},
		},
		Result: &tuner.Result{
			Prompt: prompt.Prompt{Text: text}, Metric: "macro_f1", ScoredOn: "test", StopReason: tuner.StopConverged, Baseline: best, Best: best,
			Comparison: tuner.Comparison{Verdict: tuner.Inconclusive, Fixed: 3, Broken: 1, RowsToSettle: 1200},
			NoModel:    map[string]float64{"words alone": 0.9, "commonest label": 0.1},
		},
	}
}

func TestReportFitsEightyColumns(t *testing.T) {
	for classes, want := range map[int]string{
		2:  "2 a_label_with_a_long_name_of_its_own_1",
		12: "12  right",
		77: "Of 77 labels with rows here, 39 had mistakes and 38 had none",
	} {
		var labels []string
		for i := range classes {
			labels = append(labels, fmt.Sprint("a_label_with_a_long_name_of_its_own_", i))
		}
		p, out := onTerminal()
		p.Run(runs.Stored{Tuning: finishedRun(labels, strings.Repeat("私のカード is lost \x1b[31m ", 30))}, 20)
		for line := range strings.Lines(out.String()) {
			if runewidth.StringWidth(line) > 80 || strings.Contains(line, "\x1b") {
				t.Errorf("%d classes: too wide, or not safe: %q", classes, line)
			}
		}
		for _, want := range []string{want, `"word classifier" beats the tuned prompt`, "About 1,200 test rows"} {
			if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), strings.Join(strings.Fields(want), " ")) {
				t.Errorf("%d classes: no %q in\n%s", classes, want, out)
			}
		}
	}
}

func TestWrongRowsNameTheirFileAndWhoseAnswersTheyAre(t *testing.T) {
	run := finishedRun([]string{"a", "b"}, "text")
	run.Source, run.Search = "train.csv", run.Result.Best.Outcomes
	run.Origins = runlog.Origins{Search: runlog.Origin{ScoredOn: "validation", File: "train.csv"}, Test: runlog.Origin{ScoredOn: "test", File: "held.csv"}}
	p, out := onTerminal()
	p.Run(runs.Stored{Tuning: run}, 20)
	for _, want := range []string{
		"1 test row of held.csv, as tickets@2 answers. 1 validation row of train.csv, as tickets@2 answers", "held.csv, line 2 text", "train.csv, line 2 text",
	} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
}

func TestMeterEstimatesFromPaidCalls(t *testing.T) {
	var out bytes.Buffer
	var now time.Time
	m := New(&out, func(string) string { return "" }).meter(func() time.Time { return now })
	for done := 1; done <= 50; done++ { // from the cache, in no time
		m.Progress(tuner.Progress{Stage: "test", Done: done, Total: 100, Usage: tuner.Usage{Cached: done}})
	}
	now = now.Add(5 * time.Second) // the model loads
	for calls := 1; calls <= 5; calls++ {
		now = now.Add(2 * time.Second)
		m.Progress(tuner.Progress{Stage: "test", Done: 50 + calls, Total: 100, Usage: tuner.Usage{Cached: 50, Calls: calls}})
	}
	if want := "  test 55 of 100, about 1 min 30 s left\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestMeterGivesNoEstimateWithoutATotal(t *testing.T) {
	p, out := onTerminal()
	p.Watch().Progress(tuner.Progress{Stage: "describe", Done: 1})
	if !strings.HasSuffix(out.String(), "describe: 1 request") {
		t.Errorf("got %q", out.String())
	}
}

func TestRemarkErasesTheMeter(t *testing.T) {
	p, out := onTerminal()
	p.Watch().Progress(tuner.Progress{Stage: "test", Done: 1, Total: 2})
	fmt.Fprintln(p.w, "warning")
	if !strings.HasSuffix(out.String(), "1 of 2\r\x1b[Kwarning\n") {
		t.Errorf("got %q", out)
	}
}

func TestAsk(t *testing.T) {
	for _, c := range []struct {
		typed, want string
		err         error
	}{
		{"\n  Be Brief \r\n", "Be Brief", nil},
		{"Accept\n", "", nil},
		{"quit\n", "", tuner.ErrWaiting},
		{"", "", tuner.ErrWaiting},
	} {
		p, _ := onTerminal()
		w := p.Watch()
		w.AskAt(strings.NewReader(c.typed))
		if got, err := w.AskForFeedback(t.Context(), runlog.Step{}, nil); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("typing %q: got %q, %v; want %q, %v", c.typed, got, err, c.want, c.err)
		}
	}
}

func TestInterruptLeavesTheQuestionOpen(t *testing.T) {
	p, _ := onTerminal()
	keyboard, typist := io.Pipe()
	defer typist.Close()
	w := p.Watch()
	w.AskAt(keyboard)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.AskForFeedback(ctx, runlog.Step{}, nil); !errors.Is(err, tuner.ErrWaiting) {
		t.Errorf("got %v", err)
	}
}
