package tuner_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/climb"
)

func assertEqual(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestLabelMetrics(t *testing.T) {
	list := outcomes("yyyynnnn", "yyn?ynnn")
	assertEqual(t, tuner.Classification([]string{"y", "n"}, "y").Evaluate(list),
		tuner.Metrics{"accuracy": 5. / 8, "precision": 2. / 3, "recall": 0.5, "f1": 4. / 7, "macro_f1": (4./7 + 0.75) / 2})
	assertEqual(t, tuner.Multiclass([]string{"y", "n", "x"}).Evaluate(list), tuner.Metrics{
		"accuracy": 5. / 8, "macro_f1": (4./7 + 0.75) / 2,
		"per_class_y_precision": 2. / 3, "per_class_y_recall": 0.5, "per_class_y_f1": 4. / 7,
		"per_class_n_precision": 0.75, "per_class_n_recall": 0.75, "per_class_n_f1": 0.75,
		"per_class_x_precision": 0, "per_class_x_recall": 0, "per_class_x_f1": 0,
	})
	assertEqual(t, tuner.Confusion([]string{"y", "n"}, list), [][]int{{2, 1, 1}, {1, 3, 0}})
}

var echo = llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) { return llm.Reply{Text: last(req)}, nil })

func TestExtractionMetrics(t *testing.T) {
	want := map[string]string{"city": "Oslo", "guests": "2", "note": ""}
	var rows []dataset.Row
	for i, reply := range []string{`{"city": " OSLO ", "guests": 2.0}`, `{"city": "Lima", "guests": "2", "note": ""}`, "no idea"} {
		rows = append(rows, dataset.Row{Line: i + 2, Input: map[string]string{"content": reply}, Want: want})
	}
	m, _, err := tuner.Evaluate(t.Context(), tuner.Extraction([]string{"city", "guests", "note"}), echo, prompt.Prompt{Text: "Find."}, rows, tuner.Settings{})
	if err != nil || m.Unusable != 1 {
		t.Fatalf("%d unusable, err %v", m.Unusable, err)
	}
	// An unusable reply earns nothing, even for a field that is absent.
	assertEqual(t, m.Metrics, tuner.Metrics{"accuracy": 1. / 3, "field_accuracy": 5. / 9, "field_city_accuracy": 1. / 3, "field_guests_accuracy": 2. / 3, "field_note_accuracy": 2. / 3})
}

func TestJudgedLeavesOutWhatCannotBeRated(t *testing.T) {
	rater := scorer.Func(func(_ context.Context, c scorer.Case) (scorer.Result, error) {
		return scorer.Result{Score: map[string]float64{"good": 0.7, "poor": 0.2, "wild": 8}[c.Output], Unscored: c.Output == "odd"}, nil
	})
	evaluate := func(texts string) (tuner.Measure, error) {
		var rows []dataset.Row
		for i, text := range strings.Fields(texts) {
			rows = append(rows, row(i+2, text, ""))
		}
		m, _, err := tuner.Evaluate(t.Context(), tuner.Judged(rater, 0.7), echo, prompt.Prompt{}, rows, tuner.Settings{})
		return m, err
	}
	m, err := evaluate("good poor odd")
	if err != nil || m.Unscored != 1 {
		t.Fatalf("%d unscored, err %v", m.Unscored, err)
	}
	assertEqual(t, m.Metrics, tuner.Metrics{"score": 0.45, "pass_rate": 0.5})
	for texts, want := range map[string]string{"good odd odd odd": "3 of 4 rows", "good wild": "line 3"} {
		if _, err := evaluate(texts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", texts, err, want)
		}
	}
}

func TestApplyToUnlabelledRowsAndFrame(t *testing.T) {
	rows := []dataset.Row{row(2, "[007]", "007"), {Line: 3, Input: map[string]string{"content": "NA"}}}
	list, err := tuner.Multiclass([]string{"007", "NA"}).Apply(t.Context(), tuner.NewRunner(echo, 1), prompt.Prompt{}, rows)
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, tuner.Frame(list).Records(), [][]string{
		{"line", "content", "expected_answer", "answer", "confidence", "score", "problem", "feedback", "reply"},
		{"2", "[007]", "007", "007", "", "1", "", "", "[007]"},
		{"3", "NA", "", "NA", "", "", "", "", "NA"},
	})
}

func TestRewriteReplies(t *testing.T) {
	data, err := os.ReadFile("../testdata/replies.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases struct {
		Rewrite []struct{ Reply, Want string }
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases.Rewrite) == 0 {
		t.Fatal("no cases", err)
	}
	for _, c := range cases.Rewrite {
		result := tune(t, tuner.Multiclass(colours), obedient(), dataset.Split{Learn: colourRows(3)}, tuner.Settings{Classic: true, MaxIterations: 2, Mutator: inTurn(c.Reply)})
		restored := regexp.MustCompile(`\n?Answer with one of these labels.*\n?`) // since the rewrite names none
		assertEqual(t, restored.ReplaceAllString(result.Steps[1].Prompt.Text, ""), c.Want)
	}
}

func TestAJudgeThatPrefersStrayRepliesIsDoubted(t *testing.T) {
	for _, likesStrays := range []bool{true, false} {
		judge := saying(func(req llm.Request) string {
			stray := strings.Contains(last(req), "Text B: Sorry")
			return map[bool]string{true: "8", false: "3"}[stray == likesStrays]
		})
		rater, err := scorer.NewJudge(judge, scorer.JudgeOptions{Criteria: "Names the colour.", Mode: scorer.ModeText})
		if err != nil {
			t.Fatal(err)
		}
		result := tune(t, tuner.Judged(rater, 0.7), inTurn("Sorry"), thirds(colourRows(60)), tuner.Settings{MaxIterations: 1})
		notes := strings.Join(result.Notes, " ")
		if doubted := strings.Contains(notes, "rates 4 about as high as the reference itself, or higher (line 22, line 23, line 24, line 25)"); doubted != likesStrays {
			t.Errorf("a judge that likes strays (%v) got the notes %q", likesStrays, notes)
		}
	}
}

func TestEachJudgeIsAskedItself(t *testing.T) {
	var parts []scorer.Part
	for _, rating := range []string{"10", "2"} {
		model := llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{Text: rating}, nil })
		judge, err := scorer.NewJudge(model, scorer.JudgeOptions{Criteria: "Is polite.", Mode: scorer.ModeText})
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, scorer.Part{Scorer: judge, Weight: 1})
	}
	both := scorer.Weighted(parts...)
	m, usage, err := tuner.Evaluate(t.Context(), tuner.Judged(both, 0.7), echo, prompt.Prompt{}, []dataset.Row{row(2, "hello", ""), row(3, "hello", "")}, tuner.Settings{})
	if assertEqual(t, m.Score, 0.6); err != nil || usage.Calls != 3 {
		t.Errorf("%d calls for one distinct row and two judges, err %v", usage.Calls, err)
	}
}

// rewriteOnly changes one method of a built-in task.
type rewriteOnly struct{ tuner.BuiltinTask }

func (rewriteOnly) Mutate(*tuner.State) []tuner.Move { return []tuner.Move{tuner.Rewrite()} }

func TestATaskThatEmbedsABuiltInOneKeepsItsShape(t *testing.T) {
	inner := tuner.Multiclass(colours)
	want := tune(t, inner, obedient(), thirds(colourRows(30)), tuner.Settings{MaxIterations: 1})
	for _, task := range []tuner.Task{rewriteOnly{inner}, &struct{ rewriteOnly }{rewriteOnly{inner}}} {
		got := tune(t, task, obedient(), thirds(colourRows(30)), tuner.Settings{MaxIterations: 1})
		assertEqual(t, got.Prompt, want.Prompt)
		assertEqual(t, got.NoModel, want.NoModel)
	}
}

func TestNothingIsFittedOnAnInputThatThePromptLacks(t *testing.T) {
	rows := colourRows(120)
	for i := range rows {
		rows[i].Input = map[string]string{"content": fmt.Sprint("item", i), "note": cues[rows[i].Want[dataset.Answer]]}
	}
	for _, settings := range []tuner.Settings{{}, {ModelOnly: true}} {
		result := tuneAll(t, tuner.Multiclass(colours), biased(0), thirds(rows), settings)
		for _, step := range result.Steps {
			if stored := value.JSON(step.Prompt); strings.Contains(stored, "cherry") || step.Score > 0.6 {
				t.Errorf("%s scored %.2f with %.200s", step.Move, step.Score, stored)
			}
		}
		if got := result.NoModel["words alone"]; got > 0.6 {
			t.Errorf("the words alone scored %.2f", got)
		}
	}
}

func TestALabelOnlyInTheTestRowsCountsInMacroF1(t *testing.T) {
	list := outcomes("yynnxx", "yynnyn")
	for _, labels := range [][]string{{"y", "n"}, {"y", "n", "x"}} {
		assertEqual(t, tuner.Multiclass(labels).Evaluate(list)["macro_f1"], (0.8+0.8+0)/3)
	}
}

func TestAnAnswerUnderTheWrongKeyIsRefused(t *testing.T) {
	rows := []dataset.Row{{Line: 7, Input: map[string]string{"content": "red"}, Want: map[string]string{"city": "Oslo", "Label": "red"}}}
	for _, task := range []tuner.Task{tuner.Multiclass(colours), tuner.Extraction([]string{"city", "label"}), tuner.Judged(scorer.TokenF1(), 0.7)} {
		_, _, err := tuner.Evaluate(t.Context(), task, echo, prompt.Prompt{}, rows, tuner.Settings{})
		if !errors.Is(err, tuner.ErrSettings) || !strings.Contains(err.Error(), `line 7 wants an answer under "Label"`) {
			t.Errorf("%T: %v", task, err)
		}
	}
}

// withoutSimpleMethods has no method that needs no model.
type withoutSimpleMethods struct{ tuner.BuiltinTask }

func (withoutSimpleMethods) NoModel(context.Context, *climb.Search, []dataset.Row, []dataset.Row) (map[string][]tuner.Outcome, error) {
	return nil, nil
}

func TestATaskWithNoSimpleMethodStillHasItsClassifierScored(t *testing.T) {
	result := tuneAll(t, withoutSimpleMethods{tuner.Multiclass(colours)}, obedient(), thirds(colourRows(150)), tuner.Settings{MaxIterations: 2})
	if _, ok := result.NoModel["words alone"]; !ok || len(result.NoModel) != 1 {
		t.Errorf("got %v", result.NoModel)
	}
}
