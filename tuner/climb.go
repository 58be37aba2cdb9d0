package tuner

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/stats"
)

// climb is the search: take the move whose turn it is, race its candidate against
// the best, and keep it or not, until the target, a limit, or no move is left.
func (s *search) climb(ctx context.Context) error {
	for {
		state := s.state()
		move, found := s.schedule.next(s.moves(state))
		if s.reachedTarget() && (!found || len(s.steps) >= s.lastStep) {
			s.stop = StopTarget
			return nil
		}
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
		err = s.rejection(candidate)
	}
	var step Step
	if err == nil {
		s.tried[candidateKey(candidate)] = true
		step, err = s.race(ctx, move, candidate)
	}
	if move.free {
		s.freeSteps++
	}
	var lack *serverLack
	if errors.As(err, &lack) && !s.lacks[lack] { // no fault of the move's, so it keeps its turn
		s.lacks[lack], s.notes = true, append(s.notes, lack.note)
	} else {
		s.schedule.record(move.Name, step.Kept)
	}
	if errors.Is(err, ErrNoCandidate) || lack != nil {
		step, err = Step{Reason: strings.TrimPrefix(err.Error(), ErrNoCandidate.Error()+": ")}, nil
	}
	if move.namesSources && len(step.Prompt.Sources) > 0 {
		state.change = sourcesHeld(step.Prompt) + ", " + state.change
	}
	if state.change != "" {
		step.Reason = state.change + ": " + step.Reason
	}
	step.Move, step.Request = move.Name, strings.Join(state.requests, "\n\n---\n\n")
	return step, err
}

// A serverLack is something that a candidate needs, and that a real row has shown the server not to give.
type serverLack struct{ reason, note string }

func (l *serverLack) Error() string { return l.reason }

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
		Rand: rand.New(rand.NewPCG(s.settings.Seed, uint64(len(steps)-s.freeSteps))), search: s,
	}
}

func (s *search) moves(state *State) []Move {
	moves := slices.Concat(commonMoves(state), s.task.Mutate(state))
	for i := 0; s.settings.Classic && i < len(moves); i++ {
		moves[i].Turns = s.lastStep // the classic loop goes on to the limit
	}
	reached, settled := s.reachedTarget(), s.noGainCouldShow()
	return slices.DeleteFunc(moves, func(m Move) bool { return m.keep != keepAlways && (reached || settled && !m.essential) })
}

func (s *search) reachedTarget() bool { return s.best.Score >= s.settings.Target-stats.Tiny }

// noGainCouldShow reports whether the best is so nearly perfect on the validation
// rows that not even a perfect candidate would lead it by two standard errors.
func (s *search) noGainCouldShow() bool {
	const nearly = 0.05
	if s.settings.ModelOnly || !s.heldOut || len(s.feedback) > 0 {
		return false
	}
	var missing []float64
	for _, o := range s.best.Outcomes {
		if !o.Unscored {
			missing = append(missing, 1-o.Score)
		}
	}
	mean, se := stats.MeanSE(missing)
	return mean <= nearly && mean < 2*se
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
