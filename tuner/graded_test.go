package tuner_test

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// gradedSplit has rows whose second text shares as many words with the first as its grade, from 0 to 4.
func gradedSplit() (split dataset.Split) {
	for i := range 90 {
		first, second := "", ""
		for j := range 4 {
			first += fmt.Sprintf(" w%dx%d", i, j)
			second += fmt.Sprintf(" %c%dx%d", map[bool]rune{true: 'w', false: 'v'}[j < i%5], i, j)
		}
		part := []*[]dataset.Row{&split.Learn, &split.Validation, &split.Test}[i/30]
		*part = append(*part, dataset.Row{Line: i + 2, Input: map[string]string{"first": first, "second": second}, Want: map[string]string{dataset.Answer: strconv.Itoa(i % 5)}, Comment: "Count the words."})
	}
	return split
}

// lenient always says 4. Only its probabilities, if it gives any, show the grade.
func lenient(probabilities bool) llm.Model {
	return llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		reply := llm.Reply{Text: `"4"`}
		if _, second, _ := strings.Cut(req.Messages[len(req.Messages)-1].Content, "second:"); probabilities && req.TopLogprobs > 0 {
			p := 0.6 + 0.09*float64(strings.Count(second, "w"))
			four := llm.Token{Text: "4", Logprob: math.Log(p)}
			four.Top = []llm.Token{four, {Text: "3", Logprob: math.Log(1 - p)}}
			reply.Tokens = []llm.Token{{Text: `"`, Logprob: -0.1, Top: []llm.Token{{Text: `"`, Logprob: -0.1}, {Text: "The", Logprob: -3}}}, four}
		}
		return reply, nil
	})
}

func TestGradesAreFittedToPeoplesScale(t *testing.T) {
	task, start := tuner.Graded(strings.Fields("0 1 2 3 4"), false), prompt.Prompt{Inputs: []string{"first", "second"}}
	for name, c := range map[string]struct {
		model    llm.Model
		settings tuner.Settings
	}{
		"by the probabilities": {lenient(true), tuner.Settings{ModelOnly: true}},
		"by the likeness":      {lenient(false), tuner.Settings{}},
		"for the least error":  {lenient(true), tuner.Settings{Metric: "mean_error"}},
	} {
		c.settings.MaxIterations, c.settings.Shots = 3, -1
		result, err := tuner.Tune(t.Context(), task, c.model, start, gradedSplit(), c.settings)
		if err != nil || result.Verdict != tuner.Better || result.Baseline.Metrics["mean_error"] != 2 || result.Best.Metrics["kappa"] < 0.99 || result.Best.Score != result.Best.Metrics[result.Metric] ||
			!c.settings.ModelOnly && result.NoModel["likeness of the texts"] != result.Best.Score {
			t.Errorf("%s: got %s, %+v, %v", name, result.Verdict, result.Best.Metrics, err)
		}
	}
}

func TestTheRubricHasALineForEachGradeAndDrawsOnComments(t *testing.T) {
	commented := false
	mutator := llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		commented = commented || strings.Contains(req.Messages[len(req.Messages)-1].Content, "Count the words.")
		return llm.Reply{Text: "So many terms are shared."}, nil
	})
	model := llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		last := req.Messages[len(req.Messages)-1].Content
		if strings.Contains(req.Messages[0].Content+last, "Count the words") {
			t.Error("the model was shown a comment")
		}
		if _, second, _ := strings.Cut(last, "second:"); strings.Count(req.Messages[0].Content, "terms are shared") == 5 {
			return llm.Reply{Text: strconv.Itoa(strings.Count(second, "w"))}, nil
		}
		return llm.Reply{Text: "4"}, nil
	})
	result, err := tuner.Tune(t.Context(), tuner.Graded(strings.Fields("0 1 2 3 4"), false), model, prompt.Prompt{Inputs: []string{"first", "second"}}, gradedSplit(),
		tuner.Settings{Plain: true, Shots: -1, Mutator: mutator, MaxIterations: 5})
	if err != nil || result.Metric != "kappa" || result.Best.Score != 1 || !commented {
		t.Errorf("got %s %v, %v, with comments %v", result.Metric, result.Best.Score, err, commented)
	}
}
