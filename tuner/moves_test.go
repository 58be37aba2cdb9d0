package tuner_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
)

func TestCalibrationMendsABiasedModel(t *testing.T) {
	rows := colourRows(804)
	split := dataset.Split{Learn: rows[:102], Validation: rows[102:204], Test: rows[204:]}
	result := tune(t, tuner.Multiclass(colours), biased(2), split, tuner.Settings{Model: llm.Info{Name: "m", Digest: "abc"}})
	// With a lead of two standard deviations, the best possible accuracy is .866.
	if result.Baseline.Score > 0.34 || result.Best.Score < 0.82 || result.Verdict != tuner.Better {
		t.Errorf("%.3f to %.3f, %s: %s", result.Baseline.Score, result.Best.Score, result.Verdict, history(result))
	}
	if e, ok := result.Best.Metrics["calibration_error"]; !ok || e > 0.06 {
		t.Errorf("calibration error = %v", e)
	}
	if _, digest, _ := result.Prompt.FittedOn(); digest != "abc" || !kept(result, "refit") {
		t.Errorf("digest %q after %s", digest, history(result))
	}
	if result.NoModel["words alone"] != 1 || result.NoModel["commonest label"] > 0.34 {
		t.Errorf("no-model scores = %v", result.NoModel)
	}
}

func TestCalibrationIsNotScoredOnItsOwnRows(t *testing.T) {
	// Each row has tokens of its own and labels are random, so only a fit that has seen a row can be right on it.
	rows := colourRows(270)
	for i := range rows {
		rows[i] = row(i+2, fmt.Sprintf("item%d", i), colours[i%3])
	}
	result := tune(t, tuner.Multiclass(colours), biased(0), thirds(rows), tuner.Settings{MaxIterations: 2})
	if step := result.Steps[1]; step.Move != "calibrate" || step.Score > 0.48 {
		t.Errorf("%s scored %.2f on noise", step.Move, step.Score)
	}
}

func TestTheWordsAloneAreFittedForTheMetricToo(t *testing.T) {
	// A rare label with many words, each seen too seldom to outweigh the common label's bias.
	random := rand.New(rand.NewPCG(1, 2))
	var rows []dataset.Row
	for i := range 600 {
		label, text := "red", fmt.Sprintf("item%d", i)
		if i%10 == 0 {
			label = "blue"
		}
		for range 4 {
			text += fmt.Sprintf(" %s%d", label[:1], random.IntN(150))
		}
		rows = append(rows, row(i+2, text, label))
	}
	split := dataset.Split{Learn: rows[:150], Validation: rows[150:300], Test: rows[300:]}
	result := tune(t, tuner.Classification([]string{"red", "blue"}, "blue"), biased(2), split, tuner.Settings{MaxIterations: 1})
	if result.Metric != "macro_f1" || result.NoModel["words alone"] < 0.9 {
		t.Errorf("%s with no model = %v", result.Metric, result.NoModel)
	}
}

func TestSkewedLabelsAreTunedForMacroF1(t *testing.T) {
	var rows []dataset.Row
	for i := range 700 {
		label := map[bool]string{true: "blue", false: "red"}[i%10 == 0]
		rows = append(rows, row(i+2, fmt.Sprintf("item%d %s", i, cues[label]), label))
	}
	split := dataset.Split{Learn: rows[:150], Validation: rows[150:300], Test: rows[300:]}
	task := tuner.Classification([]string{"red", "blue"}, "blue")
	result := tune(t, task, biased(2), split, tuner.Settings{MaxIterations: 2})
	// The best threshold on this model's probabilities gives about .9.
	if result.Metric != "macro_f1" || result.Best.Score < 0.85 {
		t.Errorf("%s = %.3f", result.Metric, result.Best.Score)
	}
	recall := func(metric string) float64 {
		return tune(t, task, biased(1), split, tuner.Settings{MaxIterations: 2, Metric: metric}).Best.Metrics["recall"]
	}
	if forRecall, forF1 := recall("recall"), recall("f1"); forRecall < forF1+0.1 {
		t.Errorf("recall is %.2f when tuned for, and %.2f when not", forRecall, forF1)
	}
}

func TestFewRowsAreStillScoredFairly(t *testing.T) {
	model := biased(4)
	result := tune(t, tuner.Multiclass(colours), model, dataset.Split{Learn: colourRows(18)}, tuner.Settings{})
	if result.Best.Score < 0.85 || result.Verdict != tuner.Unmeasured || result.Best.Rows != 18 {
		t.Errorf("%.2f on %d rows, %s: %s", result.Best.Score, result.Best.Rows, result.Verdict, history(result))
	}
	assertNoRowIsItsOwnExample(t, model)
}

func TestAServerWithNoLogprobsCostsOneCall(t *testing.T) {
	model := saying(func(req llm.Request) string {
		return map[bool]string{true: colourOf(last(req)), false: "red"}[len(req.Messages) > 2]
	})
	result := tune(t, tuner.Multiclass(colours), model, thirds(colourRows(120)), tuner.Settings{})
	asked := len(slices.DeleteFunc(model.requests, func(req llm.Request) bool { return req.TopLogprobs == 0 }))
	if kept(result, "calibrate") || result.Best.Score != 1 || asked != 1 || len(result.Notes) != 1 {
		t.Errorf("%s, %d calls for log probabilities, notes %q", history(result), asked, result.Notes)
	}
	for _, label := range colours {
		if !slices.ContainsFunc(result.Prompt.Examples, func(e prompt.Example) bool { return e.Answer == label }) {
			t.Errorf("no example of %s", label)
		}
	}
}

func TestPlainAndShotsLimitThePrompt(t *testing.T) {
	for _, shots := range []int{-1, 4} {
		model := biased(3)
		result := tune(t, tuner.Multiclass(colours), model, thirds(colourRows(120)), tuner.Settings{Plain: shots > 0, Shots: shots})
		if shots > 0 && result.Prompt.Calibration != nil {
			t.Errorf("a plain prompt was calibrated: %s", history(result))
		}
		for _, req := range model.requests {
			if len(req.Messages) > 2+2*max(shots, 0) {
				t.Fatalf("shots %d: a request has %d messages", shots, len(req.Messages))
			}
		}
	}
}

func TestExamplesFitTheContextAndLongRowsAreNamed(t *testing.T) {
	rows := colourRows(120)
	for i := range rows {
		rows[i].Input["content"] += strings.Repeat(fmt.Sprintf(" pad%d", i), 10)
	}
	rows[50].Input["content"] += strings.Repeat(" long", 900)
	healthy, refused := biased(3), map[string]bool{}
	model := &recorder{answer: func(req llm.Request) llm.Reply {
		if words.Tokens(whole(req))+req.MaxTokens > 512 {
			refused[last(req)] = true
			return llm.Reply{Finish: llm.TooLong}
		}
		return healthy.answer(req)
	}}
	result := tune(t, tuner.Multiclass(colours), model, thirds(rows), tuner.Settings{Model: llm.Info{ContextSize: 512}})
	if len(refused) != 1 || len(result.Prompt.Examples) == 0 || !strings.Contains(strings.Join(result.Notes, " "), "(line 52)") {
		t.Errorf("%d rows refused, %d examples, notes %q", len(refused), len(result.Prompt.Examples), result.Notes)
	}
}

func TestRetrievalServesManyLabels(t *testing.T) {
	var labels []string
	var rows []dataset.Row
	for i := range 40 {
		labels = append(labels, fmt.Sprintf("%c%c", 'a'+i/8, 'k'+i%8))
	}
	for i := range 240 {
		rows = append(rows, row(i+2, fmt.Sprintf("%d %s", i, strings.Repeat(labels[i%40], 3)), labels[i%40]))
	}
	copier := saying(func(req llm.Request) string { return req.Messages[len(req.Messages)-2].Content })
	result := tune(t, tuner.Multiclass(labels), copier, thirds(rows), tuner.Settings{})
	if result.Best.Score < 0.95 || result.Prompt.Retrieval == nil || len(enumOf(copier.requests[len(copier.requests)-1])) > 6 {
		t.Errorf("%.2f: %s", result.Best.Score, history(result))
	}
	assertNoRowIsItsOwnExample(t, copier)
}

func TestShortenDropsWhatGainsNothing(t *testing.T) {
	model := saying(func(req llm.Request) string {
		if len(req.Messages) > 8 && colourOf(last(req)) == "green" {
			return "green"
		}
		return "red"
	})
	result := tune(t, tuner.Multiclass(colours), model, thirds(colourRows(120)), tuner.Settings{Plain: true})
	if !kept(result, "shorten") || len(result.Prompt.Examples) != 4 {
		t.Errorf("%d examples after %s", len(result.Prompt.Examples), history(result))
	}
}

func TestDescribePutsPiecesIntoThePrompt(t *testing.T) {
	mutator := saying(func(req llm.Request) string {
		_, asked, _ := strings.Cut(last(req), `definition of "`)
		label, _, _ := strings.Cut(asked, `"`)
		return "Sure!\nThings like " + cues[label] + ". And more."
	})
	result := tune(t, tuner.Multiclass(colours), obedient(), thirds(colourRows(120)), tuner.Settings{Plain: true, Shots: -1, Mutator: mutator})
	if !kept(result, "describe") || result.Prompt.Labels[2] != (prompt.Label{Name: "blue", Description: "Things like ocean."}) {
		t.Errorf("%s: %+v", history(result), result.Prompt.Labels)
	}
}

func TestASearchFromAPerFieldVersionStartsWithOneRequestARow(t *testing.T) {
	start := prompt.Prompt{Text: "Find.", Enforce: true, PerField: true, Fields: []prompt.Field{{Name: "town", Span: 2}, {Name: "people", Choices: []string{"Ann"}}}}
	result, err := tuner.Tune(t.Context(), lettersTask, findsNothing, start, thirds(letters(9, 20, 1)), tuner.Settings{MaxIterations: 1})
	if err != nil || result.Usage.Calls != 6 || result.Prompt.Fields[0].Span != 0 || !strings.Contains(strings.Join(result.Notes, " "), "each field separately") {
		t.Errorf("%d calls, notes %q, err %v", result.Usage.Calls, result.Notes, err)
	}
}

func TestTuningAgainFromATunedPrompt(t *testing.T) {
	split, task := thirds(colourRows(150)), tuner.Multiclass(colours)
	settings := tuner.Settings{Mutator: inTurn(""), Model: llm.Info{Digest: "old"}, ModelOnly: true, MaxIterations: 2}
	first := tune(t, task, biased(2), split, settings)

	model := biased(2)
	again, err := tuner.Tune(t.Context(), task, model, first.Prompt, dataset.Split{Learn: split.Validation, Validation: split.Learn, Test: split.Test}, settings)
	if err != nil || again.Steps[0].Rows != 50 || again.Baseline.Score != first.Best.Score {
		t.Errorf("err %v; baseline on %d rows, test %.2f after %.2f", err, again.Steps[0].Rows, again.Baseline.Score, first.Best.Score)
	}
	assertNoRowIsItsOwnExample(t, model)

	settings.Model.Digest = "new"
	other, err := tuner.Tune(t.Context(), task, biased(2), first.Prompt, split, settings)
	if err != nil || other.Steps[0].Prompt.Calibration != nil || len(other.Notes) != 1 {
		t.Errorf("err %v; a calibration was carried to other weights, with notes %q", err, other.Notes)
	}
}

func TestACalibratedSearchGivesEachOtherMoveOneTurn(t *testing.T) {
	result := tune(t, tuner.Multiclass(colours), biased(2), thirds(colourRows(300)), tuner.Settings{Seed: 1})
	for _, step := range result.Steps {
		if !kept(result, "calibrate") || len(stepsOf(result, step.Move)) > 1 {
			t.Fatalf("the steps were %s", history(result))
		}
	}
}

func TestExamplesFollowCorrectedRows(t *testing.T) {
	split := thirds(colourRows(90))
	example := func(row dataset.Row, answer string) prompt.Example {
		return prompt.Example{Input: row.Input, Answer: answer}
	}
	start := prompt.Prompt{Text: "Name the colour.", Examples: []prompt.Example{
		example(split.Learn[0], "blue"), example(split.Learn[1], "green"), example(split.Validation[2], "red"), example(row(0, "gone", ""), "red"),
	}}
	result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), obedient(), start, split, tuner.Settings{MaxIterations: 2, ModelOnly: true})
	var answers []string
	for _, e := range result.Prompt.Examples {
		answers = append(answers, e.Answer)
	}
	if err != nil || !kept(result, "correct") || !slices.Equal(answers, []string{"red", "green", "blue", "red"}) {
		t.Errorf("err %v; %s left the answers %q", err, history(result), answers)
	}
}

// pointing cannot write an edit, but picks the shortest span that it is allowed to cut.
func pointing() *recorder {
	return saying(func(req llm.Request) string {
		allowed := enumOf(req)
		if len(allowed) == 0 {
			return "Sure thing."
		}
		return value.JSON(allowed[len(allowed)-1])
	})
}

func TestCutLearnsWhichEdgeIsMarked(t *testing.T) {
	for input, want := range map[string]prompt.Cut{
		"bring box%d scratch to dock%d":           {Share: 0.21, Starts: []string{"scratch"}, Ends: []string{"scratch"}},
		"bring box%d to dock%d regards name%[1]d": {Share: 0.34, Starts: []string{"regards"}},
	} {
		var rows []dataset.Row
		for i := range 120 {
			rows = append(rows, row(i+2, fmt.Sprintf(input, i, i), fmt.Sprintf("bring box%d to dock%d", i, i)))
		}
		model, task := pointing(), tuner.Judged(scorer.TokenF1(), 0.7)
		result := tune(t, task, model, thirds(rows), tuner.Settings{})
		if assertEqual(t, result.Prompt.Cut, &want); result.Best.Score != 1 {
			t.Errorf("score %.2f: %s", result.Best.Score, history(result))
		}
		assertNoRowIsItsOwnExample(t, model)
		plain, err := tuner.Tune(t.Context(), task, model, result.Prompt, thirds(rows), tuner.Settings{Plain: true})
		if err != nil || plain.Prompt.Cut != nil {
			t.Errorf("a plain prompt has the cut %+v, err %v", plain.Prompt.Cut, err)
		}
	}
}

func TestCutIsNotTriedWhereReferencesAddWords(t *testing.T) {
	var rows []dataset.Row
	for i := range 120 {
		rows = append(rows, row(i+2, fmt.Sprintf("um bring box%d", i), fmt.Sprintf("please bring box%d", i)))
	}
	if got := history(tune(t, tuner.Judged(scorer.TokenF1(), 0.7), pointing(), thirds(rows), tuner.Settings{})); strings.Contains(got, "cut") {
		t.Errorf("history: %s", got)
	}
}
