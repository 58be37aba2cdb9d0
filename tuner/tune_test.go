package tuner_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
)

func TestClassicKeepsGainsAndRevertsLosses(t *testing.T) {
	model := obedient()
	mutator := inTurn("<prompt>Mind the lime.</prompt>", "<prompt>Guess.</prompt>", "I cannot.", "<prompt>Mind lime and ocean.</prompt>")
	result := tune(t, tuner.Multiclass(colours), model, thirds(colourRows(30)), tuner.Settings{Classic: true, Mutator: mutator})

	if got, want := history(result), "baseline+ rewrite+ rewrite- rewrite- rewrite+"; got != want {
		t.Errorf("history = %s, want %s", got, want)
	}
	if result.StopReason != tuner.StopTarget || result.Verdict != tuner.Unmeasured || result.ScoredOn != "training" || result.Best.Rows != 30 {
		t.Errorf("result = %+v", result)
	}
	if len(model.requests) > 4*30 {
		t.Errorf("%d calls; four prompts on 30 rows need at most 120, and a revert none", len(model.requests))
	}
	if slices.ContainsFunc(model.requests, func(req llm.Request) bool { return req.Schema != nil || len(req.Messages) > 2 }) {
		t.Error("a classic run sent a schema or examples")
	}
	after := last(mutator.requests[2])
	if !strings.Contains(after, "<current>\nMind the lime.") || !strings.Contains(after, "- Guess.") || strings.Count(after, "- Input:") != 5 {
		t.Errorf("after a revert the mutator should see the best text, the failed one and 5 rows:\n%s", after)
	}
	if result.Steps[1].Request != last(mutator.requests[0]) {
		t.Error("a step does not hold the request that produced it")
	}
}

func TestStopReasons(t *testing.T) {
	for want, settings := range map[tuner.StopReason]tuner.Settings{
		tuner.StopTarget:     {Target: 0.3},
		tuner.StopConverged:  {},
		tuner.StopIterations: {MaxIterations: 2},
		tuner.StopCalls:      {MaxCalls: 200},
		tuner.StopTokens:     {MaxTokens: 12000},
		tuner.StopTime:       {MaxTime: 1},
	} {
		result := tune(t, tuner.Multiclass(colours), biased(0), thirds(colourRows(120)), settings)
		if result.StopReason != want || result.ScoredOn != "test" || result.Best.Rows != 40 {
			t.Errorf("stopped for %s on %d %s rows, want %s on 40 test rows", result.StopReason, result.Best.Rows, result.ScoredOn, want)
		}
		if settings.MaxTokens > 0 && result.Usage.Tokens > settings.MaxTokens {
			t.Errorf("used %d tokens of %d", result.Usage.Tokens, settings.MaxTokens)
		}
	}
}

func TestBudgetCoversTheTestRows(t *testing.T) {
	for limit := 80; limit < 320; limit += 17 {
		model, mutator := biased(3), inTurn("")
		result := tune(t, tuner.Multiclass(colours), model, thirds(colourRows(120)), tuner.Settings{MaxCalls: limit, Mutator: mutator, Concurrency: 3})
		sent := len(model.requests) + len(mutator.requests)
		if sent > limit || sent != result.Usage.Calls || result.ScoredOn != "test" {
			t.Errorf("limit %d: sent %d, counted %d, scored on %s", limit, sent, result.Usage.Calls, result.ScoredOn)
		}
	}
}

func TestBudgetCoversAJudge(t *testing.T) {
	for limit := 110; limit < 260; limit += 15 {
		model, judge := obedient(), inTurn("good")
		rater := scorer.Func(func(ctx context.Context, c scorer.Case) (scorer.Result, error) {
			_, err := meter.Generate(ctx, "judge", judge, llm.Request{Messages: []llm.Message{{Content: value.JSON(c)}}})
			return scorer.Result{Score: 0.5}, err
		})
		_, err := tuner.Tune(t.Context(), tuner.Judged(rater, 0.7), model, prompt.Prompt{}, thirds(colourRows(90)), tuner.Settings{MaxCalls: limit})
		if sent := len(model.requests) + len(judge.requests); sent > limit || errors.Is(err, tuner.ErrSettings) != (limit < 120) {
			t.Errorf("limit %d: sent %d, err %v", limit, sent, err)
		}
	}
}

func TestALabelOutsideTheTaskIsRefused(t *testing.T) {
	_, err := tuner.Tune(t.Context(), tuner.Multiclass(colours[:2]), obedient(), prompt.Prompt{}, thirds(colourRows(9)), tuner.Settings{})
	if !errors.Is(err, tuner.ErrSettings) || !strings.Contains(err.Error(), `line 4 has the label "blue"`) {
		t.Error(err)
	}
}

func TestBadSettingsCostNothing(t *testing.T) {
	for want, settings := range map[string]tuner.Settings{
		`no metric "f2"`:    {Metric: "f2"},
		"at least 80 calls": {MaxCalls: 79},
		"negative":          {MaxIterations: -1},
	} {
		model := biased(0)
		_, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), model, prompt.Prompt{}, thirds(colourRows(120)), settings)
		if !errors.Is(err, tuner.ErrSettings) || !strings.Contains(err.Error(), want) || len(model.requests) > 0 {
			t.Errorf("got %v after %d calls, want an error with %q after none", err, len(model.requests), want)
		}
	}
}

func TestHeldOutRowsStayHeldOut(t *testing.T) {
	split := thirds(colourRows(180))
	model, mutator := biased(1.5), inTurn("<prompt>Sort the item.</prompt> Look at the fruit.")
	searching := 0
	result := tune(t, tuner.Multiclass(colours), model, split, tuner.Settings{Mutator: mutator, OnStep: func(tuner.Step) error {
		searching = len(model.requests)
		return nil
	}})
	if len(mutator.requests) < 2 {
		t.Fatalf("the mutator was hardly asked: %s", history(result))
	}
	shows := func(requests []llm.Request, rows []dataset.Row) bool {
		return slices.ContainsFunc(requests, func(req llm.Request) bool {
			return slices.ContainsFunc(rows, func(r dataset.Row) bool { return strings.Contains(whole(req), r.Input["content"]) })
		})
	}
	if shows(mutator.requests, split.Validation) || shows(mutator.requests, split.Test) {
		t.Error("the mutator saw a held-out row")
	}
	if shows(model.requests[:searching], split.Test) || len(model.requests)-searching != 2*len(split.Test) {
		t.Error("test rows must be sent only at the end, once for each of two prompts")
	}
	assertNoRowIsItsOwnExample(t, model)
	seen := map[string]bool{}
	for _, req := range model.requests {
		if seen[value.JSON(req)] {
			t.Fatalf("paid twice for %q", last(req))
		}
		seen[value.JSON(req)] = true
	}
}

func TestConcurrencyChangesNoDecision(t *testing.T) {
	run := func(concurrency int) tuner.Result {
		return tune(t, tuner.Multiclass(colours), biased(1.5), thirds(colourRows(150)), tuner.Settings{Seed: 7, Concurrency: concurrency})
	}
	if diff := cmp.Diff(run(1), run(8)); diff != "" {
		t.Error(diff)
	}
}

func TestRaceDropsALoserEarly(t *testing.T) {
	model := obedient()
	start := prompt.Prompt{Text: "Mind the lime."}
	settings := tuner.Settings{Plain: true, Shots: -1, Mutator: inTurn("<prompt>Guess.</prompt>")}
	result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), model, start, thirds(colourRows(360)), settings)
	if err != nil {
		t.Fatal(err)
	}
	at := slices.IndexFunc(result.Steps, func(s tuner.Step) bool { return s.Move == "rewrite" })
	if step := result.Steps[at]; step.Kept || step.Rows != 30 {
		t.Errorf("the loser was scored on %d of 120 rows: %s", step.Rows, step.Reason)
	}
	for _, step := range result.Steps {
		if step.Kept && step.Rows != 120 {
			t.Errorf("step %d was kept on %d rows", step.Number, step.Rows)
		}
	}
}

func TestAGainWithinTheNoiseIsReverted(t *testing.T) {
	split := thirds(colourRows(90))
	for fixed, wantKept := range map[int]bool{1: false, 3: true} {
		model := saying(func(req llm.Request) string {
			for _, r := range split.Validation[:3*fixed] {
				if strings.HasPrefix(whole(req), "New") && last(req) == r.Input["content"] && colourOf(last(req)) == "blue" {
					return "blue"
				}
			}
			return "red"
		})
		result := tune(t, tuner.Multiclass(colours), model, split, tuner.Settings{Plain: true, Shots: -1, Mutator: inTurn("Nothing", "<prompt>New text, as long.</prompt>")})
		if kept := strings.Contains(history(result), "rewrite+"); kept != wantKept {
			t.Errorf("%d rows fixed: %s", fixed, history(result))
		}
	}
}

func TestAFaultEndsTheRunWithTheBestSoFar(t *testing.T) {
	broken, healthy, calls := errors.New("server gone"), biased(2), 0
	for _, want := range []tuner.StopReason{tuner.StopError, tuner.StopInterrupted} {
		ctx, cancel := context.WithCancel(t.Context())
		calls = 0
		model := llm.Func(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
			if calls++; calls <= 85 {
				return healthy.Generate(ctx, req)
			}
			if want == tuner.StopInterrupted {
				cancel()
			}
			return llm.Reply{}, broken
		})
		result, err := tuner.Tune(ctx, tuner.Multiclass(colours), model, prompt.Prompt{}, thirds(colourRows(120)), tuner.Settings{ModelOnly: true})
		cancel()
		if err == nil || result.StopReason != want || result.Prompt.Calibration == nil || result.Verdict != tuner.Unmeasured {
			t.Errorf("err %v, stop %s, verdict %s, steps %s", err, result.StopReason, result.Verdict, history(result))
		}
	}
}

func TestFeedbackRenewsTheTries(t *testing.T) {
	split := thirds(colourRows(90))
	answers := []string{"A lime is green."}
	model, mutator := obedient(), inTurn("")
	settings := tuner.Settings{Plain: true, Shots: -1, Mutator: mutator, Ask: func(_ context.Context, _ tuner.Step, wrong []tuner.Outcome) (string, error) {
		if len(wrong) == 0 {
			t.Error("the person was shown nothing that fails")
		}
		if len(answers) == 0 {
			return "", tuner.ErrWaiting
		}
		defer func() { answers = nil }()
		return answers[0], nil
	}}
	result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), model, prompt.Prompt{}, split, settings)
	if !errors.Is(err, tuner.ErrWaiting) || result.StopReason != tuner.StopWaiting || !kept(result, "feedback") {
		t.Fatalf("err %v, stop %s, steps %s", err, result.StopReason, history(result))
	}
	if !strings.Contains(last(mutator.requests[len(mutator.requests)-1]), "- A lime is green.") {
		t.Error("the feedback did not reach a later rewrite")
	}
	if slices.ContainsFunc(model.requests, func(req llm.Request) bool { return last(req) == split.Test[0].Input["content"] }) {
		t.Error("a waiting run touched its test rows")
	}
}

func TestCustomObjectiveAndRewrite(t *testing.T) {
	mutator := inTurn("NEW: Mind the ocean.")
	result := tune(t, tuner.Multiclass(colours), obedient(), dataset.Split{Learn: colourRows(12)}, tuner.Settings{
		Classic: true, Mutator: mutator,
		Objective:      func(m tuner.Metrics) float64 { return m["per_class_blue_recall"] },
		RewriteRequest: func(string, []tuner.Outcome, []string) string { return "my request" },
		ReadRewrite:    func(reply string) (string, bool) { return strings.CutPrefix(reply, "NEW: ") },
	})
	if result.Metric != "objective" || result.Best.Score != 1 || result.Prompt.Text != "Mind the ocean." || last(mutator.requests[0]) != "my request" {
		t.Errorf("%s %v with %q", result.Metric, result.Best.Score, result.Prompt.Text)
	}
}

func TestARewriteThatAnswersARowIsRefused(t *testing.T) {
	rows := colourRows(30)
	for _, r := range rows {
		r.Input["content"] += ", as seen from here"
	}
	mutator := saying(func(req llm.Request) string {
		_, shown, ok := strings.Cut(last(req), "- Input: ")
		if !ok {
			return ""
		}
		input, _, _ := strings.Cut(shown, "\n")
		return "<prompt>The answer to '" + strings.ToUpper(input) + "' is lime or ocean.</prompt>"
	})
	result := tune(t, tuner.Multiclass(colours), obedient(), thirds(rows), tuner.Settings{Plain: true, Shots: -1, Mutator: mutator})
	at := slices.IndexFunc(result.Steps, func(s tuner.Step) bool { return s.Move == "rewrite" })
	if at < 0 || result.Steps[at].Reason != "the rewrite only quotes rows" || strings.Contains(result.Prompt.Text, "ITEM") {
		t.Errorf("%s ended with %q", history(result), result.Prompt.Text)
	}
}

func TestRewritesAreRepairedOrRefusedUnpaid(t *testing.T) {
	for reply, want := range map[string]string{
		"<prompt>Mind it: {text}</prompt>":                          "Mind it: {content}",
		"<prompt>Mind it.</prompt>":                                 "Mind it.\n\n{content}",
		`<prompt>Like {"a": 1}, not {oops}: {content}</prompt>`:     `Like {"a": 1}, not {oops}: {content}`,
		"<prompt>Use {labels} on {content}</prompt>":                "invents a placeholder",
		"<prompt>Sort,  not {oops}:\n{content}</prompt>":            "changes nothing",
		"<prompt>" + strings.Repeat("Be good. ", 500) + "</prompt>": "too long",
		"<prompt>Sort the":                                          "holds no prompt",
	} {
		model := obedient()
		settings := tuner.Settings{Classic: true, MaxIterations: 2, Mutator: inTurn(reply)}
		result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), model, prompt.Prompt{Text: "Sort, not {oops}: {content}"}, dataset.Split{Learn: colourRows(6)}, settings)
		if err != nil {
			t.Fatal(err)
		}
		step := result.Steps[1]
		if refused := strings.Contains(step.Reason, want) && len(model.requests) == 6; !refused && step.Prompt.Text != want {
			t.Errorf("%.40q gave %q (%s), want %q", reply, step.Prompt.Text, step.Reason, want)
		}
	}
}

func TestLostLogprobsAreNeverScored(t *testing.T) {
	for from, to := range map[int]int{45: 46, 49: 999, 150: 999} {
		healthy, calls := biased(2), 0
		model := llm.Func(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
			reply, err := healthy.Generate(ctx, req)
			if calls++; calls >= from && calls <= to {
				reply.Tokens = nil
			}
			return reply, err
		})
		result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), model, prompt.Prompt{}, thirds(colourRows(120)), tuner.Settings{ModelOnly: true, MaxIterations: 2})
		if lasts := to > calls; (err != nil) != lasts || lasts && result.Verdict != tuner.Unmeasured || result.Best.Unusable > 0 {
			t.Errorf("lost from call %d to %d: err %v, %s with %d unusable", from, to, err, result.Verdict, result.Best.Unusable)
		}
	}
}
