package tuner_test

import (
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
)

// namesWell names the right label for about four rows in five, and its probabilities say less than that.
func (w world) namesWell() *recorder {
	weak := w.model(1.2)
	return &recorder{answer: func(req llm.Request) llm.Reply {
		reply := weak.answer(req)
		if chance("names", last(req)).IntN(10) < 7 {
			reply.Text = w.labels[last(req)]
		}
		return reply
	}}
}

func TestNoMoveLeavesARunBelowItsStart(t *testing.T) {
	w := newWorld(200, 2)
	for from := 0; from < len(w.rows); from += 40 {
		rows := w.rows[from:][:40]
		for name, split := range map[string]dataset.Split{"nothing held out": {Learn: rows}, "held out": {Learn: rows[:10], Validation: rows[10:]}} {
			result := tuneAll(t, tuner.Multiclass(colours), w.namesWell(), split, tuner.Settings{MaxIterations: 4})
			for _, step := range result.Steps {
				if step.Kept && step.Rows > 0 && step.Score < result.Baseline.Score || step.Kept && step.Gain < -1e-9 && !strings.Contains(step.Reason, "fell by") {
					t.Errorf("%s, from row %d: %s was kept at %.2f (%s), and the start has %.2f", name, from, step.Move, step.Score, step.Reason, result.Baseline.Score)
				}
			}
		}
	}
}

func TestAConfidenceThatCostsScoreIsStoredButDoesNotEndTheRun(t *testing.T) {
	w := newWorld(150, 1)
	perfect := &recorder{answer: func(req llm.Request) llm.Reply {
		return llm.Reply{Text: w.labels[last(req)], Tokens: w.model(0.5).answer(req).Tokens}
	}}
	for rate, coverage := range map[float64]float64{0.1: 1, 0.01: 0} { // 50 rows with no mistake can promise 10%, but not 1%
		result := tuneAll(t, tuner.Multiclass(colours), perfect, thirds(w.rows), tuner.Settings{MaxError: rate, MaxIterations: 2})
		if history(result) != "baseline+ join+ refit+ restore+" || result.Best.Score != 1 || !strings.Contains(strings.Join(result.Notes, " "), "use the version of step 3") {
			t.Errorf("%s scores %.2f, notes %q", history(result), result.Best.Score, result.Notes)
		}
		if unsure := result.Best.Outcomes[0].Answer.Unsure; unsure != (coverage == 0) || result.Prompt.NeverSure() != unsure {
			t.Errorf("at a limit of %v, unsure is %v", rate, unsure)
		}
	}
}

func TestTheNoteOnGoingBackNamesAStepThatWasKept(t *testing.T) {
	rows := colourRows(60)
	model := &recorder{answer: func(req llm.Request) llm.Reply {
		for _, row := range rows[10:] { // right only if it is asked once, with no reasoning
			if last(req) == row.Input["content"] && len(req.Messages) <= 2 && !strings.Contains(strings.ToLower(req.Messages[0].Content), "step") {
				return llm.Reply{Text: row.Want[dataset.Answer]}
			}
		}
		return llm.Reply{Text: "unsure"}
	}}
	result := tuneAll(t, tuner.Judged(scorer.TokenF1(), 0.7), model, thirds(rows), tuner.Settings{Reason: tuner.ReasonAlways, MaxIterations: 4})
	if got := history(result); !strings.HasSuffix(got, "- restore+") || !strings.Contains(strings.Join(result.Notes, " "), "use the version of step 2") {
		t.Errorf("%s, notes %q", got, result.Notes)
	}
}
