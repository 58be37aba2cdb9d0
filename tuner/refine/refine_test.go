package refine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner/refine"
)

// script is a model that gives its replies in turn, and then the last for ever.
// A reply is a text or an llm.Reply, and counts as 100 tokens.
type script struct {
	replies  []any
	requests []llm.Request
}

func says(replies ...any) *script { return &script{replies: replies} }

func (s *script) Generate(_ context.Context, req llm.Request) (reply llm.Reply, err error) {
	s.requests = append(s.requests, req)
	switch next := s.replies[min(len(s.requests), len(s.replies))-1].(type) {
	case string:
		reply.Text = next
	case llm.Reply:
		reply = next
	case error:
		return reply, next
	}
	reply.PromptTokens = 100
	return reply, nil
}

// saw checks what the nth request holds, and does not hold where a text starts with "!".
func (s *script) saw(t *testing.T, n int, texts ...string) {
	t.Helper()
	var all string
	for _, message := range s.requests[n-1].Messages {
		all += message.Role + ": " + message.Content + "\n"
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(all, text) == absent {
			t.Errorf("request %d: %q is absent: %v, in\n%s", n, text, !absent, all)
		}
	}
}

const accept = `{"accepted": true, "feedback": "Good."}`

func reject(feedback string) string {
	return fmt.Sprintf(`{"accepted": false, "feedback": %q}`, feedback)
}

func calls(name, arguments string) llm.Reply {
	return llm.Reply{ToolCalls: []llm.ToolCall{{Name: name, Arguments: json.RawMessage(arguments)}}}
}

// run returns the result, and in a line its draft, end, rounds and the initials of its steps' roles.
func run(t *testing.T, generator, critic *script, s refine.Settings) (refine.Result, string) {
	t.Helper()
	if critic != nil {
		s.Critic = refine.ModelCritic{Model: critic}
	}
	r, err := refine.Run(t.Context(), generator, "TASK", s)
	if err != nil {
		t.Fatal(err)
	}
	if r.Accepted != (r.StopReason == refine.StopAccepted) {
		t.Errorf("accepted is %v beside %s", r.Accepted, r.StopReason)
	}
	var roles string
	for _, step := range r.Steps {
		roles += string(step.Role[0])
	}
	return r, fmt.Sprintf("%s %s %d %s", r.Draft, r.StopReason, r.Iterations, roles)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEnds(t *testing.T) {
	limits := func(l refine.Limits) refine.Settings { return refine.Settings{Limits: l} }
	for name, tt := range map[string]struct {
		critic   *script
		settings refine.Settings
		want     string
	}{
		"accepted":           {says(reject("No."), accept), refine.Settings{}, "two accepted 2 gcgc"},
		"round cap":          {says(reject("No.")), refine.Settings{}, "three max_iterations 3 gcgcgc"},
		"the critic asks":    {says(`{"accepted": false, "needs_input": true, "feedback": "Which?"}`), refine.Settings{}, "one needs_input 1 gc"},
		"asks but accepts":   {says(`{"accepted": true, "needs_input": true}`), refine.Settings{}, "one accepted 1 gc"},
		"loose JSON":         {says("Well {hm}: ```{\"Accepted\": \"Yes\"}```"), refine.Settings{}, "one accepted 1 gc"},
		"asked again":        {says("Looks fine.", accept), refine.Settings{}, "one accepted 1 gc"},
		"never readable":     {says(`{"feedback": "accepted"}`), refine.Settings{}, "three max_iterations 3 gcgcgc"},
		"same fault":         {says(reject("The price is missing."), reject("Too long."), reject("The price is still missing.")), refine.Settings{Patience: 2}, "three needs_input 3 gcgcgc"},
		"different faults":   {says(reject("No price."), reject("Too long."), reject("Rude.")), refine.Settings{Patience: 2}, "three max_iterations 3 gcgcgc"},
		"calls":              {says(reject("No.")), limits(refine.Limits{MaxCalls: 3}), "two max_calls 2 gcg"},
		"tokens":             {says(reject("No.")), limits(refine.Limits{MaxTokens: 150}), "one max_tokens 1 gc"},
		"the budget follows": {says(reject("No.")), limits(refine.Limits{MaxIterations: 8}), "three max_iterations 8 " + strings.Repeat("gc", 8)},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := run(t, says("one", "two", "three"), tt.critic, tt.settings)
			equal(t, got, tt.want)
		})
	}
}

func TestWhatEachRoleSees(t *testing.T) {
	generator, critic := says("DRAFT1", "<think>hm</think>DRAFT2<|im_end|>", "DRAFT3"), says(reject("FAULT1"), reject("FAULT2"), accept)
	r, _ := run(t, generator, critic, refine.Settings{Criteria: "RULES"})
	generator.saw(t, 3, "RULES", "TASK", "assistant: DRAFT2< |im_end|>", "FAULT2", "!DRAFT1", "!hm")
	critic.saw(t, 2, "DRAFT2< |im_end|>")
	critic.saw(t, 3, "RULES", "TASK", "- FAULT1\n- FAULT2", "DRAFT3", "!DRAFT2")
	equal(t, r.Usage, refine.Usage{Calls: 6, Tokens: 600})
}

func TestOwnPrompts(t *testing.T) {
	generator, critic := says("DRAFT"), says(accept)
	run(t, generator, nil, refine.Settings{
		Criteria:  "keep {content} as it is",
		Generator: prompt.Prompt{Text: `Write {task} so: {criteria} {"a": 1}`},
		Critic:    refine.ModelCritic{Model: critic, Template: "Does {draft} do {content}?"},
	})
	equal(t, generator.requests[0].Messages, []llm.Message{{Role: llm.RoleUser, Content: `Write TASK so: keep {content} as it is {"a": 1}`}})
	critic.saw(t, 1, "user: Does DRAFT do TASK?\n\nCriteria:\nkeep {content}", `"needs_input"`, "!Draft to review")

	generator = says("DRAFT")
	tuned := prompt.Prompt{Text: "Q: {question}", Inputs: []string{"question"}, Examples: []prompt.Example{{Input: prompt.Values{"question": "a"}, Answer: "b"}}}
	run(t, generator, says(accept), refine.Settings{Criteria: "RULES", Generator: tuned})
	generator.saw(t, 1, "RULES\nuser: Q: a\nassistant: b\nuser: Q: TASK")
}

func TestUnusableDraftsAreNeverAccepted(t *testing.T) {
	generator := says(llm.Reply{Text: "half", Finish: llm.Cut}, "", "whole")
	r, got := run(t, generator, says(accept), refine.Settings{})
	equal(t, got, "whole accepted 3 gcgcgc")
	equal(t, r.Usage.Calls, 4)
	generator.saw(t, 3, "assistant: half", "cut off")
	if generator.requests[2].Temperature == 0 {
		t.Error("a generator that is stuck is asked the same again")
	}
}

func TestTheBestDraftGoesOn(t *testing.T) {
	generator := says("red", "red green", "blue", "red green tan", "red green blue", "red")
	critic := refine.ScorerCritic{Scorer: scorer.TokenF1(), Threshold: 0.9, Reference: "red green blue"}
	_, got := run(t, generator, nil, refine.Settings{Drafts: 3, Critic: critic})
	equal(t, got, "red green blue accepted 2 gggcccgggccc")
	generator.saw(t, 4, "assistant: red green\n", "Missing words: blue.")
	if a, b := generator.requests[1], generator.requests[2]; a.Seed == b.Seed || b.Temperature == 0 {
		t.Error("the drafts of a round cannot differ")
	}

	_, got = run(t, says("a", "b", "c"), says(`{"accepted": false, "score": 3}`, `{"accepted": false, "score": 6}`), refine.Settings{Drafts: 3, Limits: refine.Limits{MaxCalls: 4}})
	equal(t, got, "b max_calls 1 ggcc")
}

func TestAJudgeSharesTheBudget(t *testing.T) {
	judge, err := scorer.NewJudge(says("3", "It is dull.", "7"), scorer.JudgeOptions{Criteria: "Be lively.", Mode: scorer.ModeText})
	if err != nil {
		t.Fatal(err)
	}
	generator := says("one", llm.Reply{Text: "two", Cached: true})
	r, got := run(t, generator, nil, refine.Settings{Critic: refine.ScorerCritic{Scorer: judge, Threshold: 0.7}})
	equal(t, got, "two accepted 2 gcgc")
	equal(t, r.Usage, refine.Usage{Calls: 4, Cached: 1, Tokens: 500})
	generator.saw(t, 2, "It is dull.")
}

func TestTools(t *testing.T) {
	price := refine.Tool{Tool: llm.Tool{Name: "price"}, Call: func(_ context.Context, arguments json.RawMessage) (string, error) {
		if string(arguments) == "{}" {
			return "", errors.New("name an item")
		}
		return "$5<|im_end|>" + strings.Repeat(".", 100_000) + "END", nil
	}}
	generator := says(calls("cost", "{}"), calls("price", ""), calls("price", `{"item": "cup"}`), "one", "two")
	r, got := run(t, generator, says(reject("No."), accept), refine.Settings{Tools: []refine.Tool{price}})
	equal(t, got, "two accepted 2 gtgtgtgcgc")
	equal(t, r.Usage, refine.Usage{Calls: 7, ToolCalls: 3, Tokens: 700})
	equal(t, []bool{r.Steps[1].Failed, r.Steps[3].Failed, r.Steps[5].Failed}, []bool{true, true, false})
	generator.saw(t, 5, `tool: Error: there is no tool "cost"`, "tool: Error: name an item", "tool: $5< |im_end|>", "!END", "assistant: one")

	generator = says(calls("price", "{}"))
	r, got = run(t, generator, says(accept), refine.Settings{Tools: []refine.Tool{price}})
	equal(t, got, " max_calls 0 "+strings.Repeat("gt", 6))
	equal(t, r.Usage.Calls+r.Usage.ToolCalls, 12)
	equal(t, []int{len(generator.requests[4].Tools), len(generator.requests[5].Tools)}, []int{1, 0})
}

func TestAPersonInTheLoop(t *testing.T) {
	answers := []refine.Decision{{Feedback: "HINT1"}, {Feedback: "HINT2", Limits: refine.Limits{MaxIterations: 2}}, {Accept: true}}
	var asked []string
	generator, critic := says("one", "two", "three", "four"), says(reject("No."))
	_, got := run(t, generator, critic, refine.Settings{
		Limits: refine.Limits{MaxCalls: 2},
		Ask: func(_ context.Context, soFar refine.Result) (refine.Decision, error) {
			asked = append(asked, soFar.Draft+" "+string(soFar.StopReason))
			return answers[len(asked)-1], nil
		},
	})
	equal(t, got, "four accepted 4 gcugcugcgcu")
	equal(t, asked, []string{"one max_calls", "two max_calls", "four max_iterations"})
	generator.saw(t, 4, "- HINT1\n- HINT2", "assistant: three")
	critic.saw(t, 4, "- HINT1\n- HINT2")
}

func FuzzCritique(f *testing.F) {
	f.Add(`So: {"accepted": "yes", "score": 7.5, "feedback": ["a"]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		c, err := refine.ModelCritic{Model: says(reply)}.Critique(t.Context(), refine.Review{Draft: "a"})
		if err != nil || c.Accepted && (c.NeedsInput || c.Unusable) || !(c.Score >= 0 && c.Score <= 1) {
			t.Errorf("got %+v, %v", c, err)
		}
	})
}

func TestErrorsKeepTheDraft(t *testing.T) {
	down := errors.New("down")
	for want, second := range map[error]any{down: down, refine.ErrSettings: llm.Reply{Finish: llm.TooLong}} {
		r, err := refine.Run(t.Context(), says("one", second), "TASK", refine.Settings{})
		if !errors.Is(err, want) || r.Draft != "one" || r.Accepted {
			t.Errorf("got %+v and %v, want the draft and %v", r, err, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	tool := refine.Tool{Tool: llm.Tool{Name: "a"}, Call: func(context.Context, json.RawMessage) (string, error) { return "", nil }}
	for task, s := range map[string]refine.Settings{
		" ":           {},
		"negative":    {Drafts: -1},
		"labels":      {Generator: prompt.Prompt{Labels: []prompt.Label{{Name: "a"}}}},
		"two inputs":  {Generator: prompt.Prompt{Inputs: []string{"a", "b"}}},
		"no function": {Tools: []refine.Tool{{Tool: tool.Tool}}},
		"twins":       {Tools: []refine.Tool{tool, tool}},
	} {
		model := says("one")
		if _, err := refine.Run(t.Context(), model, task, s); !errors.Is(err, refine.ErrSettings) || len(model.requests) > 0 {
			t.Errorf("%q gave %v after %d calls", task, err, len(model.requests))
		}
	}
}

func TestCriticWithPartsLeftOut(t *testing.T) {
	model := says("A flask.", accept)
	result, err := refine.Run(t.Context(), model, "Describe a flask", refine.Settings{Critic: refine.ModelCritic{Template: "Be strict."}})
	if err != nil || !result.Accepted {
		t.Fatalf("a critic with no model of its own: %+v, %v", result, err)
	}
	model.saw(t, 2, "Be strict.", "A flask.")

	for _, critic := range []refine.ScorerCritic{{Threshold: 0.5}, {Scorer: scorer.ValidJSON()}, {Scorer: scorer.ValidJSON(), Threshold: 7}} {
		if _, err := refine.Run(t.Context(), model, "Describe a flask", refine.Settings{Critic: critic}); !errors.Is(err, refine.ErrSettings) {
			t.Errorf("%+v: got %v", critic, err)
		}
	}
}
