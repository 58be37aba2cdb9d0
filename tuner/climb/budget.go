package climb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// scoreBaseline takes the first step, and finds out whether the budget covers a run at all.
func (s *Search) scoreBaseline(ctx context.Context) error {
	started, limit := time.Now(), runner.Price{Calls: s.Settings.MaxCalls, Tokens: s.Settings.MaxTokens}
	start := s.Start
	s.Runner.Budget.Limit, s.Runner.Budget.Reserve = limit, start.Price(s.TestRows)
	need := start.Price(s.Validation)
	var outcomes []measure.Outcome
	err := s.Runner.Budget.Affords(need)
	if err == nil && s.Prepare != nil {
		err = s.Prepare(ctx)
	}
	if err == nil {
		s.Runner.Begin("baseline", need.Calls)
		outcomes, err = outcomesOf(ctx, start, len(s.Validation))
	}
	spent, rows := s.Runner.Budget.Unforeseen, len(s.Validation)
	s.unforeseen = runner.Price{Calls: (spent.Calls + rows - 1) / rows, Tokens: (spent.Tokens + rows - 1) / rows}
	if err == nil { // only now is it known what a judge or a program asks for a row
		err = s.Runner.Budget.Affords(s.unforeseenFor(len(s.TestRows)))
	}
	if errors.As(err, new(runner.LimitError)) {
		need = need.Plus(s.Runner.Budget.Reserve).Plus(s.unforeseenFor(rows + len(s.TestRows)))
		return fmt.Errorf("%w: the budget does not cover scoring the starting prompt once, which takes at least %d calls and about %d tokens; raise the limit, or use fewer rows", ErrSettings, need.Calls, need.Tokens)
	}
	if errors.As(err, new(*ServerLack)) {
		return fmt.Errorf("%w: the starting prompt cannot run here, since %w: use another server, or tune it as a plain prompt", ErrSettings, err)
	}
	if err != nil {
		return err
	}
	if s.Settings.MaxTime > 0 {
		s.Runner.Budget.Deadline = started.Add(s.Settings.MaxTime)
	}
	step := NewScored(Step{Move: "baseline", Kept: true, Reason: "the starting prompt", Measure: s.Objective.Measure(outcomes)}, start)
	if err := step.Usable(); err != nil {
		return err
	}
	s.tried[start.Key()] = true
	s.noteTooLong(outcomes)
	s.remember(step.Texts, outcomes, false)
	return s.Record(step)
}

// ReserveFor keeps back what it takes to test the baseline and the winner, be that the best or the candidate, and the best that can be pasted.
func (s *Search) ReserveFor(candidate Candidate) {
	if s.Runner.Budget.Limit == (runner.Price{}) {
		return
	}
	winner := s.priceOf(candidate, s.TestRows).Max(s.priceOf(s.Best.Candidate, s.TestRows))
	if s.pasted.Number > 1 && !candidate.Traits().Pastes {
		winner = s.priceOf(candidate, s.TestRows).Plus(s.priceOf(s.pasted.Candidate, s.TestRows)).Max(winner)
	}
	s.Runner.Budget.Reserve = s.priceOf(s.Start, s.TestRows).Plus(winner)
}

// priceOf returns about what it would still cost to score a candidate on rows.
func (s *Search) priceOf(c Candidate, rows []dataset.Row) runner.Price {
	return c.Price(rows).Plus(s.unforeseenFor(len(rows)))
}

func (s *Search) unforeseenFor(rows int) runner.Price {
	return runner.Price{Calls: s.unforeseen.Calls * rows, Tokens: s.unforeseen.Tokens * rows}
}
