// Package refine improves a single answer. A generator drafts, a critic says what
// is wrong, and the generator tries again, until a draft is accepted, a limit is
// reached, or a person is needed.
package refine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/scorer"
)

// Run has model draft an answer to task until the critic accepts one. A draft
// that is not accepted is no error: see [Result.StopReason].
//
// A run depends only on its settings and on what models, tools and people
// answer, so with those answers recorded it can be replayed.
func Run(ctx context.Context, model llm.Model, task string, s Settings) (Result, error) {
	if err := s.Check(task); err != nil {
		return Result{}, err
	}
	s.Drafts = cmp.Or(s.Drafts, 1)
	if critic, ok := s.Critic.(ModelCritic); s.Critic == nil || ok && critic.Model == nil {
		critic.Model, critic.ContextSize = model, cmp.Or(critic.ContextSize, s.Generator.Options.ContextSize)
		s.Critic = critic
	}
	l := &loop{Settings: s, model: model, task: task, steps: []Step{}}
	ctx = meter.With(ctx, l.budget.generate)
	for {
		reason, err := l.try(ctx)
		if err != nil || reason == StopAccepted || s.Ask == nil {
			return l.result(reason), err
		}
		answer, err := s.Ask(ctx, l.result(reason))
		feedback := strings.TrimSpace(answer.Feedback)
		switch {
		case err != nil:
			return l.result(""), err
		case answer.Accept:
			err = l.record(Step{Role: RoleUser, Round: l.rounds, Critique: &Critique{Accepted: true}})
			return l.result(StopAccepted), err
		case feedback == "":
			return l.result(reason), nil
		}
		l.guidance, l.Limits = append(l.guidance, feedback), cmp.Or(answer.Limits, l.Limits)
		l.best.critique.NeedsInput = false
		if err := l.record(Step{Role: RoleUser, Round: l.rounds, Text: feedback}); err != nil {
			return l.result(""), err
		}
	}
}

// loop is the state of one run.
type loop struct {
	Settings
	model  llm.Model
	task   string
	budget budget

	rounds   int
	best     draft    // of the last round
	stuck    bool     // the last round changed nothing
	earlier  []string // the critic's feedback on each round's best
	guidance []string // the person's
	steps    []Step
	traced   int // tokens that steps account for
}

// A draft is a text with its critique, if it has had one.
type draft struct {
	text     string
	cut      bool
	lookups  []llm.Message // the tool calls and results that it rests on
	critique Critique
}

// try runs rounds under fresh limits, until there is a reason to stop.
func (l *loop) try(ctx context.Context) (StopReason, error) {
	limits := l.withDefaults(l.Drafts)
	l.budget.renew(limits)
	since := len(l.earlier)
	for range limits.MaxIterations {
		err := l.round(ctx)
		var limit spent
		switch {
		case err != nil && !errors.As(err, &limit):
			return "", err
		case l.best.critique.Accepted:
			return StopAccepted, nil
		case err != nil:
			return StopReason(limit), nil
		case l.best.critique.NeedsInput, l.Patience > 0 && repeats(ctx, l.earlier[since:]) >= l.Patience:
			return StopNeedsInput, nil
		}
	}
	return StopIterations, nil
}

// round writes the drafts, has each criticised, and keeps the best, even if it
// is stopped on the way.
func (l *loop) round(ctx context.Context) (err error) {
	round := l.rounds + 1
	var drafts []draft
	for len(drafts) < l.Drafts && err == nil {
		if len(drafts) > 0 && l.budget.callsLeft() < len(drafts)+2 {
			break // one more draft would leave some without a critique
		}
		var d draft
		if d, err = l.write(ctx, Step{Round: round, Draft: len(drafts) + 1}); err == nil {
			drafts = append(drafts, d)
		}
	}
	for i := 0; i < len(drafts) && err == nil; i++ {
		if drafts[i].critique, err = l.criticise(ctx, drafts[i]); err == nil {
			err = l.record(Step{Role: RoleCritic, Round: round, Draft: i + 1, Critique: &drafts[i].critique})
		}
	}
	if len(drafts) > 0 {
		l.keep(slices.MaxFunc(drafts, func(a, b draft) int { return cmp.Compare(a.rank(), b.rank()) }))
	}
	return err
}

func (l *loop) keep(best draft) {
	l.rounds++
	l.stuck = best.text == "" || best.text == l.best.text
	if best.text != "" || l.best.text == "" { // an empty reply does not wipe out a draft
		l.best = best
	}
	l.earlier = append(l.earlier, best.critique.Feedback)
}

func (d draft) rank() float64 {
	switch {
	case d.text == "":
		return -2
	case d.cut:
		return -1
	case d.critique.Accepted:
		return 2 + d.critique.Score
	}
	return d.critique.Score
}

// criticise spends no call on a draft that cannot be accepted whatever it says.
func (l *loop) criticise(ctx context.Context, d draft) (Critique, error) {
	switch {
	case d.text == "":
		return Critique{Feedback: "The answer is empty."}, nil
	case d.cut:
		return Critique{Feedback: "The answer was cut off at the limit on its length. Write a shorter one."}, nil
	}
	earlier := slices.DeleteFunc(slices.Clone(l.earlier), func(s string) bool { return s == "" })
	return l.Critic.Critique(ctx, Review{
		Prompt: l.Generator.Text, Task: l.task, Criteria: l.Criteria, Draft: d.text,
		Earlier: earlier, Guidance: slices.Clone(l.guidance),
	})
}

// repeats counts the feedback that is worded much like the last, itself included.
func repeats(ctx context.Context, feedback []string) (n int) {
	const alike = 0.7
	for _, earlier := range feedback {
		if r, err := scorer.TokenF1().Score(ctx, scorer.Case{Output: earlier, Reference: feedback[len(feedback)-1]}); err == nil && r.Score >= alike {
			n++
		}
	}
	return n
}

func (l *loop) record(step Step) error {
	used := l.budget.usage().Tokens
	step.Tokens, l.traced = used-l.traced, used
	l.steps = append(l.steps, step)
	if l.OnStep == nil {
		return nil
	}
	return l.OnStep(step)
}

func (l *loop) result(reason StopReason) Result {
	return Result{
		Draft: l.best.text, Feedback: l.best.critique.Feedback, Accepted: reason == StopAccepted, StopReason: reason,
		Iterations: l.rounds, Steps: slices.Clone(l.steps), Usage: l.budget.usage(),
	}
}
