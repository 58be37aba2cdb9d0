package tuner

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// scoreBaseline takes the first step, and finds out whether the budget covers a run at all.
func (s *search) scoreBaseline(ctx context.Context) error {
	started, limit := time.Now(), price{s.settings.MaxCalls, s.settings.MaxTokens}
	start := s.start
	s.runner.budget.limit, s.runner.budget.reserve = limit, s.runner.unpaid(start, s.testRows)
	need := s.runner.unpaid(start, s.validation)
	var outcomes []Outcome
	err := s.runner.budget.affords(need)
	if err == nil {
		err = s.embedKnown(ctx)
	}
	if err == nil {
		s.runner.begin("baseline", need.calls)
		outcomes, err = s.outcomesOf(ctx, start, len(s.validation))
	}
	judged, rows := s.runner.budget.judged, len(s.validation)
	s.judging = price{(judged.calls + rows - 1) / rows, (judged.tokens + rows - 1) / rows}
	if err == nil { // only now is it known what a judge adds
		err = s.runner.budget.affords(s.judgingOf(len(s.testRows)))
	}
	if errors.As(err, new(limitError)) {
		need = need.plus(s.runner.budget.reserve).plus(s.judgingOf(rows + len(s.testRows)))
		return fmt.Errorf("%w: the budget does not cover scoring the starting prompt once, which takes at least %d calls and about %d tokens; raise the limit, or use fewer rows", ErrSettings, need.calls, need.tokens)
	}
	if errors.As(err, new(*serverLack)) {
		return fmt.Errorf("%w: the starting prompt cannot run, since %w; tune it as a plain prompt", ErrSettings, err)
	}
	if err != nil {
		return err
	}
	if s.settings.MaxTime > 0 {
		s.runner.budget.deadline = started.Add(s.settings.MaxTime)
	}
	step := Step{Move: "baseline", Kept: true, Reason: "the starting prompt", Prompt: start, Measure: s.objective.measure(outcomes)}
	if err := step.usable(); err != nil {
		return err
	}
	s.tried[candidateKey(start)] = true
	s.noteTooLong(outcomes)
	return s.record(step)
}
