package tuner_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner"
)

var twoTexts = tuner.Texts{{Name: "find", Body: "Find the clue."}, {Name: "name", Body: "Name its colour."}}

// findAndName is a program of two steps with no model in it. It finds a lime only if the first text
// mentions one, and knows that the ocean is blue only if the second says so. All else is red.
var findAndName = tuner.ProgramFunc(func(_ context.Context, _ llm.Model, texts tuner.Texts, r dataset.Row) (o tuner.Outcome, _ error) {
	clue := cues[colourOf(r.Input["content"])]
	if clue == "lime" && !strings.Contains(texts.Get("find"), "lime") {
		clue = "nothing"
	}
	if o.Answer.Text = "red"; clue == "lime" || clue == "ocean" && strings.Contains(texts.Get("name"), "ocean") {
		o.Answer.Text = colourOf(clue)
	}
	o.Trace = []tuner.Exchange{{Text: "find", Asked: r.Input["content"], Answered: clue}, {Text: "name", Asked: clue, Answered: o.Answer.Text}}
	if o.Score = 1; o.Answer.Text != r.Want[dataset.Answer] {
		o.Score, o.Mistake, o.Feedback = 0, "wrong colour", "the clue was "+clue
	}
	return o, nil
})

// readsTraces mends a text only when it is asked in some words, and is shown what that text did wrong.
func readsTraces(asked, format string) *recorder {
	return saying(func(req llm.Request) string {
		switch request := last(req); {
		case !strings.Contains(request, asked):
		case strings.Contains(request, "Find the clue.") && strings.Contains(request, "lime\n  This step answered: nothing"):
			return fmt.Sprintf(format, "A lime is a clue too.")
		case strings.Contains(request, "Name its colour.") && strings.Contains(request, "This step was asked: ocean\n  This step answered: red"):
			return fmt.Sprintf(format, "The ocean is blue.")
		}
		return ""
	})
}

func TestTwoTextsOfAPlainFunctionAreTuned(t *testing.T) {
	for move, c := range map[string]struct {
		mutator    *recorder
		find, name string
	}{
		"rule":    {readsTraces("general instruction", "%s"), "Find the clue.\nA lime is a clue too.", "Name its colour.\nThe ocean is blue."},
		"rewrite": {readsTraces("<current>", "<prompt>%s</prompt>"), "A lime is a clue too.\nFind the clue.", "The ocean is blue."},
	} {
		split := thirds(colourRows(90))
		result, err := tuner.TuneTexts(t.Context(), findAndName, nil, twoTexts, split, tuner.Settings{Mutator: c.mutator, MaxExamples: 8, Keep: []string{"Find the clue."}})
		if err != nil {
			t.Fatal(err)
		}
		assertEqual(t, result.Texts, tuner.Texts{{Name: "find", Body: c.find}, {Name: "name", Body: c.name}})
		if !kept(result, move) || result.Baseline.Score > 0.34 || result.Best.Score != 1 || result.Verdict != tuner.Better || result.Fixed != 20 {
			t.Errorf("%.2f to %.2f, %+v, after %s", result.Baseline.Score, result.Best.Score, result.Comparison, history(result))
		}
		for _, req := range c.mutator.requests {
			if slices.ContainsFunc(slices.Concat(split.Validation, split.Test), func(r dataset.Row) bool { return strings.Contains(last(req), r.Input["content"]) }) {
				t.Fatalf("the mutator saw a held-out row:\n%s", last(req))
			}
		}
	}
}

func TestAProgramsCallsStayWithinTheBudget(t *testing.T) {
	asksTwice := tuner.ProgramFunc(func(ctx context.Context, model llm.Model, texts tuner.Texts, r dataset.Row) (tuner.Outcome, error) {
		for _, text := range texts {
			if _, err := model.Generate(ctx, llm.Request{Messages: []llm.Message{{Content: text.Body + r.Input["content"]}}}); err != nil {
				return tuner.Outcome{}, err
			}
		}
		return findAndName(ctx, model, texts, r)
	})
	for limit := 100; limit < 400; limit += 23 {
		model, mutator := inTurn("ok"), readsTraces("<current>", "<prompt>%s</prompt>")
		result, err := tuner.TuneTexts(t.Context(), asksTwice, model, twoTexts, thirds(colourRows(90)), tuner.Settings{Mutator: mutator, MaxCalls: limit})
		if sent := len(model.requests) + len(mutator.requests); sent > limit || errors.Is(err, tuner.ErrSettings) != (limit < 120) || err == nil && (result.ScoredOn != "test" || sent != result.Usage.Calls) {
			t.Errorf("limit %d: sent %d, counted %d, err %v", limit, sent, result.Usage.Calls, err)
		}
	}
}

func TestTextsNeedNamesOfTheirOwn(t *testing.T) {
	for _, texts := range []tuner.Texts{nil, {{Body: "Find."}}, {{Name: "a"}, {Name: "a"}}} {
		if _, err := tuner.TuneTexts(t.Context(), findAndName, inTurn(""), texts, thirds(colourRows(9)), tuner.Settings{}); !errors.Is(err, tuner.ErrSettings) {
			t.Errorf("%+v gave %v", texts, err)
		}
	}
}

func ExampleTuneTexts() {
	// A real program would fill its prompts with the texts, and send them to the model.
	program := tuner.ProgramFunc(func(_ context.Context, _ llm.Model, texts tuner.Texts, row dataset.Row) (tuner.Outcome, error) {
		if strings.Contains(texts.Get("reply"), "capitals") {
			return tuner.Outcome{Score: 1}, nil
		}
		return tuner.Outcome{Mistake: "not in capitals"}, nil
	})
	mutator := llm.Func(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Text: `{"instruction": "Write in capitals."}`}, nil
	})
	var rows []dataset.Row
	for i := range 30 {
		rows = append(rows, dataset.Row{Input: map[string]string{"content": fmt.Sprint("call ", i)}})
	}
	split := dataset.Split{Learn: rows[:10], Validation: rows[10:20], Test: rows[20:]}

	result, err := tuner.TuneTexts(context.Background(), program, mutator, tuner.Texts{{Name: "reply", Body: "Repeat the text."}}, split, tuner.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q %s\n", result.Texts.Get("reply"), result.Verdict)
	// Output: "Repeat the text.\nWrite in capitals." better
}
