package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Tune improves start for a task, and scores the winner once on the split's test
// rows. The tasks of this package give a bare start their labels or fields, and a
// text if it has none.
//
// A search is a function of its arguments, the models' replies and a person's
// feedback: with the same replies, it takes the same steps. The result holds the
// best so far even beside an error.
func Tune(ctx context.Context, t Task, model llm.Model, start prompt.Prompt, split dataset.Split, settings Settings) (Result, error) {
	s, err := newSearch(t, model, start, split, settings)
	if err != nil {
		return Result{}, err
	}
	if err = s.scoreBaseline(ctx); err == nil {
		err = s.climb(ctx)
	}
	var limit limitError
	if errors.As(err, &limit) {
		s.stop, err = StopReason(limit), nil
	}
	if err == nil {
		err = s.refit(ctx)
	}
	if err == nil {
		err = s.doubtJudge(ctx)
	}
	result := s.trainingResult()
	if err == nil {
		err = s.test(ctx, &result)
	}
	result.StopReason, result.Usage = s.stopReason(ctx, err), s.runner.budget.usage()
	return result, err
}

// A search is one run of [Tune].
type search struct {
	settings  Settings
	task      Task
	objective objective
	runner    *Runner

	learn, testRows []dataset.Row
	// deciding rows decide what is kept: the validation rows, or else the learn rows.
	deciding []dataset.Row
	heldOut  bool
	groups   []int // of the deciding rows; near-duplicates share one
	folds    []int // of the deciding rows
	judging  price // what the scorer's own calls add to a row

	best     Step
	steps    []Step
	tried    map[string]bool // by recipe
	schedule schedule
	lastStep int // the number of the last step allowed
	feedback []string
	notes    []string
	stop     StopReason
	// noLogprobs is set once a real row has shown that the server gives none.
	noLogprobs bool
}

// climb is the search: take the move whose turn it is, race its candidate against
// the best, and keep it or not, until the target, a limit, or no move is left.
func (s *search) climb(ctx context.Context) error {
	for s.best.Score < s.settings.Target-stats.Tiny {
		state := s.state()
		move, found := s.schedule.next(s.moves(state))
		if !found || len(s.steps) >= s.lastStep {
			if s.stop = StopConverged; found {
				s.stop = StopIterations
			}
			if renewed, err := s.askPerson(ctx, state); !renewed {
				return err
			}
			continue
		}
		step, err := s.try(ctx, move, state)
		if err != nil {
			return err
		}
		if err := s.record(step); err != nil {
			return err
		}
	}
	s.stop = StopTarget
	return nil
}

func (s *search) scoreBaseline(ctx context.Context) error {
	started, limit := time.Now(), price{s.settings.MaxCalls, s.settings.MaxTokens}
	start := s.best.Prompt
	s.runner.budget.limit, s.runner.budget.reserve = limit, s.runner.unpaid(start, s.testRows)
	need := s.runner.unpaid(start, s.deciding)
	s.runner.begin("baseline", need.calls)
	var outcomes []Outcome
	err := s.runner.budget.affords(need)
	if err == nil {
		outcomes, _, err = s.newTrial(start).score(ctx, len(s.deciding))
	}
	judged, rows := s.runner.budget.judged, len(s.deciding)
	s.judging = price{(judged.calls + rows - 1) / rows, (judged.tokens + rows - 1) / rows}
	if err == nil { // only now is it known what a judge adds
		err = s.runner.budget.affords(s.judgingOf(len(s.testRows)))
	}
	if errors.As(err, new(limitError)) {
		need = need.plus(s.runner.budget.reserve).plus(s.judgingOf(rows + len(s.testRows)))
		return fmt.Errorf("%w: the budget does not cover scoring the starting prompt once, which takes at least %d calls and about %d tokens; raise the limit, or use fewer rows", ErrSettings, need.calls, need.tokens)
	}
	if errors.Is(err, errNoLogprobs) {
		return fmt.Errorf("%w: the starting prompt is calibrated, and %w; tune it as a plain prompt", ErrSettings, err)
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
	s.tried[recipe(start)] = true
	s.noteTooLong(outcomes)
	return s.record(step)
}

// try has a move propose a candidate, and races it.
func (s *search) try(ctx context.Context, move Move, state *State) (Step, error) {
	s.runner.begin(move.Name, 0)
	s.reserveFor(s.best.Prompt)
	if err := s.runner.budget.affords(price{}); err != nil {
		return Step{}, err
	}
	candidate, err := move.Propose(ctx, state)
	if err == nil {
		err = s.refusal(candidate)
	}
	var step Step
	if err == nil {
		s.tried[recipe(candidate)] = true
		step, err = s.race(ctx, move, candidate)
	}
	if errors.Is(err, errNoLogprobs) && !s.noLogprobs { // no fault of the move's, so it keeps its turn
		s.noLogprobs = true
		s.notes = append(s.notes, "The server gives no log probabilities, so nothing is calibrated and answers have no confidence.")
	} else {
		s.schedule.record(move.Name, step.Kept)
	}
	if errors.Is(err, ErrNoCandidate) || errors.Is(err, errNoLogprobs) {
		step, err = Step{Reason: strings.TrimPrefix(err.Error(), ErrNoCandidate.Error()+": ")}, nil
	}
	if state.change != "" {
		step.Reason = state.change + ": " + step.Reason
	}
	step.Move, step.Request = move.Name, strings.Join(state.requests, "\n\n---\n\n")
	return step, err
}

// record adds a step to the history, and reports it.
func (s *search) record(step Step) error {
	step.Number, step.Usage = len(s.steps)+1, s.runner.budget.usage()
	if step.Metrics == nil {
		step.Metrics = Metrics{}
	}
	s.steps = append(s.steps, step)
	if step.Kept && step.Rows > 0 {
		s.best = step
	}
	if s.settings.OnStep == nil {
		return nil
	}
	return s.settings.OnStep(step)
}

// state returns what the next step's move may see. It holds copies of the steps
// without their outcomes, which are of validation rows.
func (s *search) state() *State {
	steps := slices.Clone(s.steps)
	for i := range steps {
		steps[i].Outcomes = nil
	}
	return &State{
		Settings: s.settings, Best: s.best.Prompt, Learn: s.learn, Steps: steps, Feedback: s.feedback,
		Rand: rand.New(rand.NewPCG(s.settings.Seed, uint64(len(steps)))), search: s,
	}
}

func (s *search) moves(state *State) []Move {
	moves := slices.Concat(correctMove(state), feedbackMove(state), s.task.Mutate(state))
	for i := 0; s.settings.Classic && i < len(moves); i++ {
		moves[i].Turns = s.lastStep // the classic loop goes on to the limit
	}
	return moves
}

// askPerson asks for feedback, if there is anyone to ask, and reports whether it renewed the tries.
func (s *search) askPerson(ctx context.Context, state *State) (bool, error) {
	if s.settings.Ask == nil {
		return false, nil
	}
	wrong, err := state.Wrong(ctx)
	if err != nil {
		return false, err
	}
	asked := time.Now()
	feedback, err := s.settings.Ask(ctx, s.best, wrong)
	if feedback = strings.TrimSpace(feedback); err != nil || feedback == "" {
		return false, err
	}
	if deadline := &s.runner.budget.deadline; !deadline.IsZero() { // a person's time is not the search's
		*deadline = deadline.Add(time.Since(asked))
	}
	s.feedback = append(s.feedback, feedback)
	s.schedule, s.lastStep = schedule{}, len(s.steps)+max(1, s.settings.MaxIterations-1)
	return true, nil
}

func (s *search) stopReason(ctx context.Context, err error) StopReason {
	switch {
	case err == nil:
		return cmp.Or(s.stop, StopConverged)
	case errors.Is(err, ErrWaiting):
		return StopWaiting
	case ctx.Err() != nil:
		return StopInterrupted
	}
	return StopError
}
