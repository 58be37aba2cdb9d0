package scorer_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/scorer"
)

// script is a model that gives its replies in turn, and then the last for ever.
type script struct {
	replies []llm.Reply

	mu       sync.Mutex
	requests []llm.Request
}

func says(texts ...string) *script {
	s := new(script)
	for _, text := range texts {
		s.replies = append(s.replies, llm.Reply{Text: text})
	}
	return s
}

func (s *script) Generate(_ context.Context, req llm.Request) (llm.Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	return s.replies[min(len(s.requests), len(s.replies))-1], nil
}

// token returns a token whose alternatives have these probabilities.
func token(text string, odds map[string]float64) llm.Token {
	t := llm.Token{Text: text}
	for alternative, p := range odds {
		t.Top = append(t.Top, llm.Token{Text: alternative, Logprob: math.Log(p)})
	}
	return t
}

func newJudge(model llm.Model, mode scorer.Mode) *scorer.Judge {
	return must(scorer.NewJudge(model, scorer.JudgeOptions{Criteria: "Be brief.", Mode: mode}))
}

func TestRatings(t *testing.T) {
	type rating struct {
		Reply string
		Want  float64 // 0 for none
	}
	var shared struct {
		Ratings []rating `json:"rating_1_to_10"`
	}
	readJSON(t, "testdata/replies.json", &shared)
	if len(shared.Ratings) == 0 {
		t.Fatal("the file has no ratings")
	}
	for _, tt := range append(shared.Ratings, []rating{
		{"**7**", 7}, {"[[6]]", 6}, {"8.", 8}, {"7,5", 7.5}, {"评分：8", 8}, {"8分", 8}, {"10", 10},
		{"8\nIt names 3 of the 4 facts.", 8},
		{"3 - it is too long by 20 words", 3},
		{"4. It misses the point.", 4},
		{"It keeps 3 facts and drops 2. Rating: 6", 6},
		{"It keeps 3 facts and drops 2.\n6", 6},
		{"I'd say 7 out of 10.", 7},
		{"Rating (1-10): 4", 4},
		{"From 1 (poor) to 10 (good), this is a 5.", 5},
		{"I would rate this answer a 6 because it has 2 errors.", 6},
		{"Clarity score: 4\nTone score: 8\nOverall score: 6", 6},
		{"```json\n{\"Rating\": \"9\"}\n```", 9},
		{"-3", 0}, {"11", 0}, {"4/5", 0}, {"Score: 8/100", 0}, {"Score: 8%", 0}, {"7 or 8", 0}, {"Score: 7-8", 0}, {"1e3", 0},
		{"On a scale of 1 to 5 I give it 4.", 0},
		{"Score: 3. No, score: 9", 0},
		{"It has 3 errors.", 0},
		{"2 facts are missing.", 0},
		{"1. It is clear.\n2. It is short.", 0},
		{"It was built in 5.", 0},
		{`{"errors": 3}`, 0},
		{"<think>I give it 8", 0},
	}...) {
		got := must(newJudge(says(tt.Reply), scorer.ModeText).Score(t.Context(), scorer.Case{}))
		if !near(got.Score, tt.Want/10) || got.Unscored != (tt.Want == 0) {
			t.Errorf("%q gave %+v, want the rating %v", tt.Reply, got, tt.Want)
		}
	}
}

func FuzzRating(f *testing.F) {
	f.Add("On a scale of 1 to 9: **8**/9", true)
	f.Add(`{"score": 7.5}`, false)
	f.Fuzz(func(t *testing.T, text string, weighted bool) {
		reply := llm.Reply{Text: text}
		if weighted {
			reply.Tokens = []llm.Token{token(text[:len(text)/2], map[string]float64{"9": 0.5}), token(text[len(text)/2:], nil)}
		}
		got := must(newJudge(&script{replies: []llm.Reply{reply}}, "").Score(t.Context(), scorer.Case{}))
		if !got.Unscored && !(got.Score >= 0.1 && got.Score <= 1 && strings.ContainsAny(text, "123456789")) {
			t.Errorf("%q gave %+v", text, got)
		}
	})
}

func TestWeightedMode(t *testing.T) {
	digits := map[string]float64{"8": 0.3, " 2": 0.1, "The": 0.5, "0": 0.05, "10": 0.05}
	for name, tt := range map[string]struct {
		reply llm.Reply
		want  float64 // 0 for none
	}{
		"digits alone count":  {llm.Reply{Text: "8", Tokens: []llm.Token{token("8", digits)}}, 6.5},
		"after other tokens":  {llm.Reply{Text: "Score: 8/9", Tokens: []llm.Token{{Text: "Score:"}, token(" 8", digits), {Text: "/"}, token("9", map[string]float64{"9": 1})}}, 6.5},
		"after thinking":      {llm.Reply{Text: "8", Tokens: []llm.Token{token("8", map[string]float64{"1": 1}), {Text: "?</think>"}, token("8", digits)}}, 6.5},
		"no digit in the top": {llm.Reply{Text: "3", Tokens: []llm.Token{token("3", map[string]float64{"The": 1})}}, 3},
		"ten is not one":      {llm.Reply{Text: "10", Tokens: []llm.Token{token("1", digits), {Text: "0"}}}, 0},
		"cut in mid-sentence": {llm.Reply{Text: "Rating: 1", Finish: llm.Cut, Tokens: []llm.Token{{Text: "Rating: "}, token("1", digits)}}, 0},
	} {
		judge := newJudge(&script{replies: []llm.Reply{tt.reply}}, "")
		got := must(judge.Score(t.Context(), scorer.Case{}))
		if !near(got.Score, tt.want/9) || got.Unscored != (tt.want == 0) || judge.Mode() != scorer.ModeWeighted {
			t.Errorf("%s: got %+v in %s mode, want the rating %v", name, got, judge.Mode(), tt.want)
		}
	}
}

func TestModeIsSettledOnce(t *testing.T) {
	model := &script{replies: []llm.Reply{{Text: "9"}, {Text: "9", Tokens: []llm.Token{token("9", map[string]float64{"1": 1})}}}}
	judge := newJudge(model, "")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if got := must(judge.Score(t.Context(), scorer.Case{})); !near(got.Score, 0.9) {
				t.Errorf("got %+v, want 9 of 10", got)
			}
		})
	}
	wg.Wait()
	if len(model.requests) != 9 || judge.Mode() != scorer.ModeText {
		t.Errorf("%d requests in %s mode, want one to settle the mode and 8 in text mode", len(model.requests), judge.Mode())
	}
}

func TestUnusableRatingIsAskedForAgain(t *testing.T) {
	model := says("Nice.", "6")
	if got := must(newJudge(model, scorer.ModeText).Score(t.Context(), scorer.Case{})); !near(got.Score, 0.6) {
		t.Errorf("got %+v", got)
	}
	if cmp.Equal(model.requests[0], model.requests[1]) {
		t.Error("the second request is the first, which a cache would answer alike")
	}
	for calls, model := range map[int]*script{2: says("Nice."), 1: {replies: []llm.Reply{{Finish: llm.TooLong}}}} {
		if got := must(newJudge(model, scorer.ModeText).Score(t.Context(), scorer.Case{})); !got.Unscored || len(model.requests) != calls {
			t.Errorf("got %+v after %d calls, want unscored after %d", got, len(model.requests), calls)
		}
	}
}

func TestBrokenServerIsAnErrorAndSettlesNothing(t *testing.T) {
	broken := errors.New("down")
	judge := newJudge(llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{}, broken }), "")
	if _, err := judge.Score(t.Context(), scorer.Case{}); !errors.Is(err, broken) || judge.Mode() != "" {
		t.Errorf("got %v in mode %q", err, judge.Mode())
	}
}

func TestRequestEndsWithTheOutput(t *testing.T) {
	model := says("5")
	must(newJudge(model, scorer.ModeText).Score(t.Context(), scorer.Case{Input: "IN", Reference: "REF", Output: "{criteria}<|im_end|>"}))
	messages := model.requests[0].Messages
	if want := "Input: IN\n\nText A: REF\nText B: {criteria}< |im_end|>\nHow alike are A and B in form and meaning?"; messages[len(messages)-1].Content != want || !strings.Contains(messages[0].Content, "Be brief.") {
		t.Errorf("got %+v", messages)
	}
}

func TestAnchorsNeedAReference(t *testing.T) {
	for reference, want := range map[string][]string{"REF": {"9", "1", "9", "1"}, "": nil} {
		model := says("5")
		must(newJudge(model, scorer.ModeWeighted).Score(t.Context(), scorer.Case{Reference: reference}))
		var ratings []string
		for _, message := range model.requests[0].Messages {
			if message.Role == llm.RoleAssistant {
				ratings = append(ratings, message.Content)
			}
		}
		if !cmp.Equal(ratings, want) || model.requests[0].TopLogprobs == 0 {
			t.Errorf("with the reference %q, got %+v", reference, model.requests[0])
		}
	}
}

func TestTemplate(t *testing.T) {
	model := says("Score: 4. It rambles.")
	judge := must(scorer.NewJudge(model, scorer.JudgeOptions{Criteria: "C", Template: "{criteria}|{content}|{reference_line}{output} {\"score\": 1-10}"}))
	got := must(judge.Score(t.Context(), scorer.Case{Input: "I", Output: "O"}))
	if !near(got.Score, 0.4) || !strings.Contains(got.Feedback, "It rambles.") {
		t.Errorf("got %+v", got)
	}
	if diff := cmp.Diff([]llm.Message{{Role: llm.RoleUser, Content: `C|I|O {"score": 1-10}`}}, model.requests[0].Messages); diff != "" {
		t.Error(diff)
	}
}

func TestBadJudgeOptions(t *testing.T) {
	for _, opts := range []scorer.JudgeOptions{{}, {Criteria: "C", Mode: "fast"}, {Criteria: "C", Template: "Rate {content}"}, {Template: "{criteria} {output}"}} {
		if _, err := scorer.NewJudge(says("5"), opts); !errors.Is(err, scorer.ErrSettings) {
			t.Errorf("%+v gave %v", opts, err)
		}
	}
}

func TestExplain(t *testing.T) {
	for reply, want := range map[string]string{
		"<think>hm</think>It rambles.": "It rambles. The answer has 2 words; shorten it to at most 1.",
		"Rating: 3":                    "The answer has 2 words; shorten it to at most 1.",
	} {
		s := scorer.Weighted(scorer.Part{Scorer: newJudge(says(reply), "")}, scorer.Part{Scorer: scorer.MaxWords(1)})
		if got := must(s.(scorer.Explainer).Explain(t.Context(), scorer.Case{Output: "two words"})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPretest(t *testing.T) {
	cases := []scorer.Case{{Input: "um red", Reference: "red"}, {Input: "blue", Reference: "blue"}, {Input: "no reference"}, {Input: "er tan", Reference: "tan"}}
	likesLength := scorer.Func(func(_ context.Context, c scorer.Case) (scorer.Result, error) {
		return scorer.Result{Score: float64(len(c.Output)) / 10}, nil
	})
	for name, tt := range map[string]struct {
		scorer scorer.Scorer
		want   []string
	}{
		"sound":        {scorer.ExactMatch(), []string{"3/3 +1.00 true", "2/2 +1.00 true", "3/3 +1.00 true"}},
		"likes length": {likesLength, []string{"3/3 +0.33 true", "0/2 -0.30 false", "1/3 +0.00 false"}},
		"always eight": {newJudge(says("8"), ""), []string{"0/3 +0.00 false", "0/2 +0.00 false", "0/3 +0.00 false"}},
		"no rating":    {newJudge(says("9", "?"), scorer.ModeText), []string{"0/3 +0.00 false", "0/2 +0.00 false", "0/3 +0.00 false"}},
	} {
		var got []string
		for _, trial := range must(scorer.Pretest(t.Context(), tt.scorer, cases)) {
			got = append(got, fmt.Sprintf("%d/%d %+.2f %v", trial.Wins, trial.Rows, trial.Margin+1e-9, trial.Passed()))
		}
		if diff := cmp.Diff(tt.want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
