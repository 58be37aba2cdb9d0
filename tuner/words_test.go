package tuner_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
)

// replying returns a mutator that answers by the first phrase of some pairs that a request holds, and nothing to others.
func replying(pairs ...string) *recorder {
	return saying(func(req llm.Request) string {
		for pair := range slices.Chunk(pairs, 2) {
			if strings.Contains(last(req), pair[0]) {
				return pair[1]
			}
		}
		return ""
	})
}

func TestTheMutatorSeesTheWholePromptAndWholeRows(t *testing.T) {
	start, rows := "Sort it. "+strings.Repeat("Take care. ", 200)+"The end of the prompt.", colourRows(120)
	for _, r := range rows {
		r.Input["content"] = strings.Repeat("padding ", 300) + "\n" + r.Input["content"]
	}
	for _, room := range []int{1 << 20, 9000} {
		mutator := &recorder{answer: func(req llm.Request) llm.Reply {
			if len(last(req)) > room {
				return llm.Reply{Finish: llm.TooLong}
			}
			return llm.Reply{}
		}}
		settings := tuner.Settings{Plain: true, Shots: -1, Mutator: mutator}
		result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), obedient(), prompt.Prompt{Text: start}, thirds(rows), settings)
		if err != nil {
			t.Fatal(err)
		}
		for _, move := range []string{"describe", "induce", "rewrite", "redefine", "rule"} {
			request := stepsOf(result, move)[0].Request
			if !strings.Contains(request, start) || !strings.Contains(request, strings.Repeat("padding ", 300)+"\n    item") {
				t.Errorf("with room for %d, %s was asked %.300q", room, move, request)
			}
		}
	}
}

func TestARewriteFollowsItsDiagnosisAndLosesNoRuleOfTheUsers(t *testing.T) {
	const start = "You sort the parcels of a large shop by their colour.\nNever promise a refund to anyone.\n\nParcel:\n{content}"
	model := saying(func(req llm.Request) string {
		rules, parcel, _ := strings.Cut(last(req), "Parcel:")
		if label := colourOf(parcel); strings.Contains(rules, cues[label]) {
			return label
		}
		return "red"
	})
	mutator := replying("found:\nFruit and water.", "<prompt>Mind lime and ocean.\nParcel: {content}</prompt>", "For each kind of mistake", "Fruit and water.")
	result := tuneText(t, model, prompt.Prompt{Text: start}, tuner.Settings{Mutator: mutator})
	assertEqual(t, result.Prompt.Text, strings.Replace(start, "anyone.\n", "anyone.\nMind lime and ocean.\n", 1))
}

func TestVersionsThatAreRightOnOtherRowsAreMerged(t *testing.T) {
	rewrites := inTurn("<prompt>Mind the lime.</prompt>", "<prompt>Think of an ocean.</prompt>", "")
	mutator := saying(func(req llm.Request) string {
		if strings.Contains(last(req), "Write a new prompt") {
			return rewrites.answer(req).Text
		}
		return ""
	})
	result := tuneText(t, obedient(), prompt.Prompt{Text: "Sort it."}, tuner.Settings{Mutator: mutator})
	if !kept(result, "merge") || result.Prompt.Text != "Mind the lime.\nThink of an ocean." || result.Best.Score != 1 {
		t.Errorf("%s ended with %q", history(result), result.Prompt.Text)
	}
}

func TestDefinitionsAreMendedFromWrongRows(t *testing.T) {
	mutator := replying(`"changes"`, `{"cause": "x", "changes": [{"name": "green", "description": "A lime."}, {"name": "pink", "description": "No label."}, {"name": "blue", "description": "An ocean."}, {"name": "red", "description": "Cut o`)
	result := tuneText(t, obedient(), prompt.Prompt{Text: "Sort it."}, tuner.Settings{Mutator: mutator})
	assertEqual(t, result.Prompt.Labels, []prompt.Label{{Name: "red"}, {Name: "green", Description: "A lime."}, {Name: "blue", Description: "An ocean."}})
}

func TestAnInstructionIsFoundAmongGuessesAndTheAnswerKeptShort(t *testing.T) {
	var rows []dataset.Row
	for i := range 60 {
		pair := []string{fmt.Sprint("big", i), fmt.Sprint("tiny", i)}
		rows = append(rows, row(i+2, pair[i%2]+", "+pair[1-i%2], pair[0]))
	}
	model := saying(func(req llm.Request) string {
		pair := strings.Split(last(req), ", ")
		if rules := req.Messages[0].Content; !strings.HasSuffix(rules, "no explanation or full stop.") {
			return "Here is a long essay about " + last(req)
		} else if strings.Contains(rules, "larger") && !strings.Contains(rules, "second") {
			return slices.Min(pair)
		}
		return pair[1]
	})
	guesses := inTurn(`{"guess_1": "Name the second one."}`, "", `{"notice": "Some are larger.", "guess_1": "Name a colour.", "guess_2": "Name the larger one."}`)
	mutator := saying(func(req llm.Request) string {
		if strings.Contains(last(req), "missing instruction") {
			return guesses.answer(req).Text
		}
		return ""
	})
	result, err := tuner.Tune(t.Context(), tuner.Judged(scorer.ExactMatch(), 0.7), model, prompt.Prompt{Text: "Answer."}, thirds(rows), tuner.Settings{Plain: true, Shots: -1, Mutator: mutator})
	if want := "Answer.\nName the larger one.\nReply with only the answer, in a word or two, and no explanation or full stop."; err != nil || result.Prompt.Text != want {
		t.Errorf("%s ended with %q: %v", history(result), result.Prompt.Text, err)
	}
}

func TestAClassicRewriteThatDrawsLongRepliesIsStillKept(t *testing.T) {
	model := &recorder{answer: func(req llm.Request) llm.Reply {
		if rules := req.Messages[0].Content; strings.Contains(rules, "Reflect") && !strings.Contains(rules, "Reply with only") {
			return llm.Reply{Text: "Let me think about", Finish: llm.Cut}
		}
		return obedient().answer(req)
	}}
	result := tune(t, tuner.Multiclass(colours), model, thirds(colourRows(30)), tuner.Settings{Classic: true, Mutator: inTurn("<prompt>Reflect: cherry is red, lime green, ocean blue.</prompt>")})
	if history(result) != "baseline+ rewrite+" || result.Best.Score != 1 {
		t.Errorf("%s ended with %q", history(result), result.Prompt.Text)
	}
}

func TestATrainedVersionComesWithTheBestTextAndItsTestScore(t *testing.T) {
	settings := tuner.Settings{Mutator: replying("general instruction", "Mind the lime.")}
	result, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), obedient(), prompt.Prompt{Text: "Sort it."}, thirds(colourRows(180)), settings)
	if err != nil || len(result.Prompt.Sources) == 0 || result.Pasted == nil {
		t.Fatalf("%s gave %+v: %v", history(result), result.Pasted, err)
	}
	pasted := result.Pasted
	if text := result.Steps[pasted.Step-1].Prompt.Text; text != "Sort it.\nMind the lime." || pasted.Score != 40.0/60 || pasted.Verdict != tuner.Better || result.Best.Score != 1 {
		t.Errorf("%q scored %.2f, %s, beside %.2f", text, pasted.Score, pasted.Verdict, result.Best.Score)
	}
}

func TestAnEarlyStepIsNeverToldToGiveTheFinalAnswer(t *testing.T) {
	mutator := inTurn("")
	if _, err := tuner.TuneTexts(context.Background(), findAndName, nil, twoTexts, thirds(colourRows(90)), tuner.Settings{Mutator: mutator}); err != nil {
		t.Fatal(err)
	}
	early := slices.DeleteFunc(mutator.requests, func(req llm.Request) bool {
		return !strings.Contains(last(req), "<current>\nFind the clue.") && !strings.Contains(last(req), "was told: Find the clue.")
	})
	for _, req := range early {
		if text := last(req); strings.Contains(text, "Wanted:") || strings.Contains(text, "Answer:") || !strings.Contains(text, "The whole program should have ended with") {
			t.Fatalf("the first step's request is:\n%s", text)
		}
	}
	if len(early) == 0 {
		t.Error("the first step had no turn")
	}
}
