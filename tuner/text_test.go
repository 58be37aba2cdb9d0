package tuner_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

func tuneText(t *testing.T, model llm.Model, start prompt.Prompt, settings tuner.Settings) tuner.Result {
	t.Helper()
	settings.Plain, settings.Shots = true, -1
	result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), model, start, thirds(colourRows(120)), settings)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// answering returns a mutator that gives some replies in turn to the requests that hold a phrase, and nothing to others.
func answering(phrase string, replies ...string) *recorder {
	next := inTurn(replies...)
	return saying(func(req llm.Request) string {
		if !strings.Contains(last(req), phrase) {
			return ""
		}
		return next.answer(req).Text
	})
}

func TestScreeningKeepsTheEditThatHelps(t *testing.T) {
	model := obedient()
	mutator := answering("missing instruction", `{"guess_1": "Be very careful.", "guess_2": "Mind lime and ocean, in JSON.", "guess_3": "Sure, here it is. Mind lime and ocean."}`, "Mind the lime.")
	result := tuneText(t, model, prompt.Prompt{Text: "Sort it."}, tuner.Settings{Mutator: mutator})
	if result.Prompt.Text != "Sort it.\nMind lime and ocean." || result.Best.Score != 1 {
		t.Errorf("%s ended with %q", history(result), result.Prompt.Text)
	}
	if useless := slices.DeleteFunc(model.requests, func(req llm.Request) bool { return !strings.Contains(whole(req), "careful") }); len(useless) != 16 {
		t.Errorf("a useless edit cost %d calls, and the first half of the screen has 16", len(useless))
	}
}

func TestARuleThatRestatesTheTextIsNotAdded(t *testing.T) {
	const start = "Sort it.\nLook at each word of the text with great care."
	for _, request := range []string{"missing instruction", "general instruction"} {
		mutator := answering(request, "Look at each lime word of the text with great care.")
		for _, step := range tuneText(t, obedient(), prompt.Prompt{Text: start}, tuner.Settings{Mutator: mutator}).Steps {
			if strings.Count(step.Prompt.Text, "great care") > 1 {
				t.Errorf("%s tried %q", step.Move, step.Prompt.Text)
			}
		}
	}
}

func TestAnInstructionIsInducedFromTheStartingText(t *testing.T) {
	mutator := saying(func(req llm.Request) string {
		switch {
		case !strings.Contains(last(req), "missing instruction"):
			return ""
		case strings.Contains(last(req), "Mind the"):
			t.Errorf("the mutator is shown its own instruction: %q", last(req))
		}
		return "Mind the lime."
	})
	result := tuneText(t, obedient(), prompt.Prompt{Text: "Sort it."}, tuner.Settings{Mutator: mutator})
	if result.Prompt.Text != "Sort it.\nMind the lime." {
		t.Errorf("%s ended with %q", history(result), result.Prompt.Text)
	}
}

func TestEditsThatHelpOnOtherRowsAreMerged(t *testing.T) {
	mutator := answering("general instruction", "Mind the lime.", "Mind the ocean.")
	result := tuneText(t, obedient(), prompt.Prompt{Text: "Sort it."}, tuner.Settings{Mutator: mutator})
	if steps := stepsOf(result, "rule"); len(steps) != 1 || steps[0].Score != 1 {
		t.Errorf("%s ended with %q", history(result), result.Prompt.Text)
	}
}

func TestDescribeGoesOnFromTheUsersDefinitions(t *testing.T) {
	mutator := answering(`definition of "green"`, "{\n \"green\": \"Tastes of l\\u0069me. And it goes on until it is cu")
	inText := tuneText(t, obedient(), prompt.Prompt{Text: "Sort it.\n- green: a fruit\n- blue: water"}, tuner.Settings{Mutator: mutator})
	if inText.Prompt.Text != "Sort it.\n- green: a fruit. Tastes of lime.\n- blue: water" || inText.Prompt.Labels[1].Description != "" {
		t.Errorf("%s ended with %+v", history(inText), inText.Prompt)
	}
	listed := tuneText(t, obedient(), prompt.Prompt{Text: "Sort it.", Labels: []prompt.Label{{Name: "green", Description: "A fruit."}}}, tuner.Settings{Mutator: mutator})
	if listed.Prompt.Text != "Sort it." || listed.Prompt.Labels[0].Description != "A fruit. Tastes of lime." {
		t.Errorf("%s ended with %+v", history(listed), listed.Prompt)
	}
}

func TestDefinitionsThatHelpOnlyTogetherAreKept(t *testing.T) {
	mutator := saying(func(req llm.Request) string {
		if name := regexp.MustCompile(`definition of "(\w+)"`).FindStringSubmatch(last(req)); name != nil {
			return fmt.Sprintf(`{%q: "Smells of %s."}`, name[1], cues[name[1]])
		}
		return ""
	})
	model := saying(func(req llm.Request) string {
		if strings.Count(req.Messages[0].Content, "Smells of") < len(colours) {
			return "red"
		}
		return colourOf(last(req))
	})
	if result := tuneText(t, model, prompt.Prompt{Text: "Sort it."}, tuner.Settings{Mutator: mutator}); result.Best.Score != 1 {
		t.Errorf("%s ended with %+v", history(result), result.Prompt)
	}
}

func TestALockedPassageOutlivesARewrite(t *testing.T) {
	start := prompt.Prompt{Text: "Sort it. Never promise a refund. Be brief with people."}
	mutator := answering("<current>", "<prompt>To enhance the classification task, try this. Mind lime and ocean.</prompt>")
	result := tuneText(t, obedient(), start, tuner.Settings{Mutator: mutator, Keep: []string{"Never promise a refund."}})
	if result.Prompt.Text != "Mind lime and ocean.\nNever promise a refund." || !slices.Equal(result.Dropped, []string{"Sort it.", "Be brief with people."}) {
		t.Errorf("%s ended with %q, and dropped %q", history(result), result.Prompt.Text, result.Dropped)
	}
	_, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), obedient(), start, thirds(colourRows(30)), tuner.Settings{Keep: []string{"refunds"}})
	if !errors.Is(err, tuner.ErrSettings) {
		t.Errorf("a passage that the prompt lacks gave %v", err)
	}
}

func TestAUsersTextIsTriedBeforeAnyFit(t *testing.T) {
	for text, want := range map[string]string{"Sort it.": "describe", "": "calibrate"} {
		result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), biased(3), prompt.Prompt{Text: text}, thirds(colourRows(90)),
			tuner.Settings{ModelOnly: true, MaxIterations: 2, Mutator: inTurn("")})
		if err != nil || result.Steps[1].Move != want {
			t.Errorf("from %q: %s, %v", text, history(result), err)
		}
	}
}

// thoughtful knows every colour once it has reasoned, and else only red. Its probabilities say when it is guessing.
func thoughtful(helps bool) *recorder {
	return &recorder{answer: func(req llm.Request) llm.Reply {
		if strings.Contains(last(req), "step by step") {
			return llm.Reply{Text: "I see " + cues[colourOf(last(req))] + "."}
		}
		label, sure := "red", colourOf(last(req)) == "red"
		if thought := req.Messages[len(req.Messages)-2].Content; helps && strings.HasPrefix(thought, "I see") {
			label, sure = colourOf(thought), true
		}
		var top []llm.Token
		noise := chance(whole(req))
		for _, colour := range colours {
			top = append(top, llm.Token{Text: colour, Logprob: noise.Float64() - 10})
			if colour == label && sure {
				top[len(top)-1].Logprob = -0.1
			}
		}
		return llm.Reply{Text: label, Tokens: []llm.Token{{Text: label, Top: top}}}
	}}
}

func TestReasoningMustEarnItsCost(t *testing.T) {
	task, split := tuner.Multiclass(colours), thirds(colourRows(150))
	for _, c := range []struct {
		reason        string
		helps, wanted bool
	}{{"", true, true}, {"", false, false}, {tuner.ReasonNever, true, false}, {tuner.ReasonAlways, false, true}} {
		result := tune(t, task, thoughtful(c.helps), split, tuner.Settings{Reason: c.reason, Shots: -1})
		if result.Prompt.Reasons() != c.wanted || c.helps && c.wanted && result.Best.Score != 1 {
			t.Errorf("%+v: %.2f after %s", c, result.Best.Score, history(result))
		}
	}
}

func TestOnlyUnsureRowsAreReasonedAbout(t *testing.T) {
	// The rows' words tell nothing: only the model knows what each code stands for.
	rows, known := colourRows(150), thoughtful(true)
	var meanings []string
	for _, r := range rows {
		code := fmt.Sprintf("%016x", chance(r.Input["content"]).Uint64())
		meanings, r.Input["content"] = append(meanings, code, r.Input["content"]), code
	}
	decode := strings.NewReplacer(meanings...)
	model := &recorder{answer: func(req llm.Request) llm.Reply {
		req.Messages = slices.Clone(req.Messages)
		for i, m := range req.Messages {
			req.Messages[i].Content = decode.Replace(m.Content)
		}
		return known.answer(req)
	}}
	result := tuneAll(t, tuner.Multiclass(colours), model, thirds(rows), tuner.Settings{Shots: -1})
	for _, o := range result.Best.Outcomes {
		if sure := o.Answer.Label == "red"; o.Score != 1 || sure != (o.Answer.Reason == "") {
			t.Fatalf("%q got %+v after %s", o.Row.Input, o.Answer, history(result))
		}
	}
}

func TestALimitThatEndsTheEditsLeavesTheFitItsTurn(t *testing.T) {
	for stop, settings := range map[tuner.StopReason]tuner.Settings{tuner.StopCalls: {MaxCalls: 130}, tuner.StopIterations: {MaxIterations: 2}} {
		settings.Mutator = inTurn("Be careful.", "Read it twice.")
		result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), obedient(), prompt.Prompt{Text: "Sort it."}, thirds(colourRows(120)), settings)
		if err != nil || result.StopReason != stop || result.Best.Score != 1 || stop == tuner.StopCalls && result.Usage.Calls > 130 {
			t.Errorf("%.2f at %s after %s and %d calls: %v", result.Best.Score, result.StopReason, history(result), result.Usage.Calls, err)
		}
	}
}
