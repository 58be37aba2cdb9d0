package models

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
)

// A JudgeTest is the result of testing a judge before anything is decided by it. It is an event.
type JudgeTest struct {
	Mode scorer.Mode `json:"mode"`
	// Passed reports that the judge did better than chance: see [scorer.BetterThanChance].
	Passed bool           `json:"passed"`
	Trials []scorer.Trial `json:"trials"`
	// Usage is the test's own, which the tuner does not see.
	Usage tuner.Usage `json:"usage"`
}

// ErrJudgeFailed reports a judge that failed its test. It is an [app.ErrInvalid].
var ErrJudgeFailed = fmt.Errorf("%w: the judge failed its test", app.ErrInvalid)

// TestJudge tests the judge on a few rows, and fails if the judge does. It returns nil if there is no judge, or no row has a reference.
func TestJudge(ctx context.Context, a app.App, s Scorer, rows []dataset.Row) (_ *JudgeTest, err error) {
	const enough = 4
	if s.judge == nil {
		return nil, nil
	}
	var cases []scorer.Case
	for _, row := range rows {
		if reference := row.Want[dataset.Answer]; strings.TrimSpace(reference) != "" && len(cases) < enough {
			cases = append(cases, scorer.Case{Input: words.Labelled(row.Input), Reference: reference})
		}
	}
	if len(cases) == 0 {
		a.Warnf("the judge cannot be tested without reference answers, so read some of the answers that it rates highly")
		return nil, nil
	}
	a.Notef("Testing the judge %s on %d rows with a reference.", s.JudgeInfo.Name, len(cases))
	var test JudgeTest
	if test.Trials, err = scorer.Pretest(meter.With(ctx, test.count), s.judge, cases); err != nil {
		return nil, fmt.Errorf("testing the judge: %w", err)
	}
	test.Mode, test.Passed = s.judge.Mode(), scorer.BetterThanChance(test.Trials)
	if a.Send(test); test.Passed {
		return &test, nil
	}
	var lost []string
	for _, trial := range slices.DeleteFunc(slices.Clone(test.Trials), scorer.Trial.Passed) {
		lost = append(lost, fmt.Sprintf("above %s on %d of %d rows", trial.Rival, trial.Wins, trial.Rows))
	}
	return &test, errkind.Errorf(ErrJudgeFailed, "the judge %s failed its test, so its scores cannot be trusted: it rated the reference answer %s. "+
		"Use a larger --judge-model or clearer --criteria, or leave out both to compare answers with the references word by word",
		s.JudgeInfo.Name, strings.Join(lost, ", and "))
}

// count is a meter.Func.
func (t *JudgeTest) count(ctx context.Context, _ string, model llm.Model, req llm.Request) (llm.Reply, error) {
	reply, err := model.Generate(ctx, req)
	if reply.Cached {
		t.Usage.Cached++
	} else {
		t.Usage.Calls++
	}
	t.Usage.Tokens += reply.PromptTokens + reply.ReplyTokens
	t.Usage.ModelSeconds += reply.Duration.Seconds()
	return reply, err
}
