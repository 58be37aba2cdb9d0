package tuner_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

func TestAFitShowsProgressAndEndsWithItsContext(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var fits []string
	settings := tuner.Settings{OnProgress: func(p tuner.Progress) {
		if strings.HasPrefix(p.Stage, "train") {
			fits = append(fits, p.Stage)
			stop()
		}
	}}
	result, err := tuner.Tune(ctx, lettersTask, findsNothing, prompt.Prompt{}, thirds(letters(30, 40, 2)), settings)
	if !errors.Is(err, context.Canceled) || result.StopReason != tuner.StopInterrupted || history(result) != "baseline+" {
		t.Errorf("stopped for %s after %s: %v", result.StopReason, history(result), err)
	}
	assertEqual(t, fits, []string{"train the tagger of people, fit 1 of 6"})
}

func TestTheTimeLimitStopsAFitAndTheRunSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // on a clock that moves only when all wait
		settings := tuner.Settings{MaxTime: time.Minute, OnProgress: func(p tuner.Progress) {
			if strings.HasPrefix(p.Stage, "train") {
				time.Sleep(25 * time.Second)
			}
		}}
		result := tuneAll(t, lettersTask, findsNothing, thirds(letters(30, 40, 2)), settings)
		if result.StopReason != tuner.StopTime || history(result) != "baseline+" || result.ScoredOn != "test" || !strings.Contains(strings.Join(result.Notes, " "), "The time limit ran out") {
			t.Errorf("stopped for %s after %s, notes %q", result.StopReason, history(result), result.Notes)
		}
	})
}

func TestRareLabelsAreFittedFromTheRowsBeyondTheSample(t *testing.T) {
	var labels []string
	var rows []dataset.Row
	for i := range 20 {
		labels = append(labels, fmt.Sprint("label", i))
	}
	for i := range 160 {
		a, b := i%20, (i%20+1+i/20)%20
		rows = append(rows, row(i+2, fmt.Sprintf("%x and %x", chance(a).Uint32(), chance(b).Uint32()), value.List([]string{labels[a], labels[b]})))
	}
	split := dataset.Split{Learn: rows[:10], Validation: rows[10:30], Test: rows[30:50], Extra: rows[50:]}
	if result := tuneAll(t, tuner.Multilabel(labels), saying(func(llm.Request) string { return "[]" }), split, tuner.Settings{MaxIterations: 2}); result.Best.Score < 0.9 {
		t.Errorf("%.2f after %s", result.Best.Score, history(result))
	}
}

func TestARunSaysWhyItFittedNothing(t *testing.T) {
	var labels []string
	var unique, worked []dataset.Row
	for i := range 30 {
		labels = append(labels, fmt.Sprint("label", i))
		unique = append(unique, row(i+2, fmt.Sprint("text ", i), labels[i]))
		worked = append(worked, dataset.Row{Line: i + 2, Input: map[string]string{"content": fmt.Sprint("text ", i)}, Want: map[string]string{"mood": "glad"}})
	}
	for want, c := range map[string]struct {
		task  tuner.Task
		rows  []dataset.Row
		steps int
	}{
		"that takes 10 outside the test rows, and there are 6": {tuner.Multiclass(colours), colourRows(9), 2},
		"whose label is also on another row, and there are 0":  {tuner.Multiclass(labels), unique, 2},
		"not calibrated: with 30 labels that takes 60 rows":    {tuner.Multiclass(labels), unique, 2},
		"Only the model reads mood":                            {tuner.Extraction([]string{"mood"}), worked, 2},
		"the search reached its limit of steps first":          {tuner.Multiclass(colours), colourRows(60), 1},
	} {
		if notes := tuneAll(t, c.task, biased(0), thirds(c.rows), tuner.Settings{MaxIterations: c.steps}).Notes; !strings.Contains(strings.Join(notes, " "), want) {
			t.Errorf("no note says %q: %q", want, notes)
		}
	}
}

func TestASettingThatWouldBeDroppedIsRefused(t *testing.T) {
	own := prompt.Prompt{Text: "Classify.", AnswerField: "label"}
	for name, c := range map[string]struct {
		start    prompt.Prompt
		settings tuner.Settings
	}{
		"plain reasoning":          {settings: tuner.Settings{Plain: true, Reason: tuner.ReasonAlways}},
		"classic examples":         {settings: tuner.Settings{Classic: true, Shots: 4}},
		"reasoning with examples":  {settings: tuner.Settings{Reason: tuner.ReasonAlways, Shots: 4}},
		"own format with examples": {start: own, settings: tuner.Settings{Shots: 4}},
	} {
		if _, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), biased(0), c.start, thirds(colourRows(60)), c.settings); !errors.Is(err, tuner.ErrSettings) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
