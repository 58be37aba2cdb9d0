package climb

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// climb is the search: take the move whose turn it is, race its candidate against
// the best, and keep it or not, until the target, a limit, or no move is left.
func (s *Search) climb(ctx context.Context) error {
	for {
		state := s.state()
		move, found := s.schedule.next(s.moves(state))
		if s.reachedTarget() && (!found || len(s.Steps) >= s.lastStep) {
			s.Stop = StopTarget
			return nil
		}
		if !found || len(s.Steps) >= s.lastStep {
			if s.Stop = StopConverged; found {
				s.Stop = StopIterations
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
		if err := s.Record(step); err != nil {
			return err
		}
	}
}

// try has a move propose a candidate, and races it.
func (s *Search) try(ctx context.Context, move Move, state *State) (Scored, error) {
	s.Runner.Begin(move.Name, 0)
	s.ReserveFor(s.Best.Candidate)
	if err := s.Runner.Budget.Affords(runner.Price{}); err != nil {
		return Scored{}, err
	}
	// The seed depends on no other move, so that adding or dropping one leaves the rest as they were.
	state.Rand = rand.New(rand.NewPCG(s.Settings.Seed, uint64(state.Tries(move.Name)+1)))
	candidate, err := s.propose(ctx, move, state)
	if err == nil {
		err = s.rejection(candidate)
	}
	var step Scored
	if err == nil {
		s.tried[candidate.Key()], move.Screened = true, move.Screened && !state.unscreened
		step, err = s.race(ctx, move, candidate)
	}
	if step.Candidate != nil {
		s.learnFrom(step, move.Edit != nil)
	}
	var lack *ServerLack
	if errors.As(err, &lack) && !s.lacks[lack] { // no fault of the move's, so it keeps its turn
		s.lacks[lack], s.Notes = true, append(s.Notes, lack.Note)
	} else {
		s.schedule.record(move, step.Kept)
	}
	if errors.Is(err, ErrNoCandidate) || lack != nil {
		step, err = Scored{Step: Step{Reason: strings.TrimPrefix(err.Error(), ErrNoCandidate.Error()+": ")}}, nil
	}
	if move.Holds != nil && step.Candidate != nil {
		state.Change = move.Holds(step.Prompt) + ", " + state.Change
	}
	if state.Change != "" {
		step.Reason = state.Change + ": " + step.Reason
	}
	step.Move, step.Request = move.Name, strings.Join(state.requests, "\n\n---\n\n")
	return step, err
}

// learnFrom keeps what later moves on words can use of a race.
func (s *Search) learnFrom(step Scored, onlyWords bool) {
	switch {
	case onlyWords && !step.Kept:
		s.failed(step.Texts)
	case !onlyWords && step.Kept: // the earlier scores were of another kind of prompt
		s.pool = nil
	case !onlyWords:
		return
	}
	s.remember(step.Texts, step.Outcomes, false)
}

// failed notes the sentences by which some texts did not improve on the best.
func (s *Search) failed(texts Texts) {
	var added []string
	for _, text := range texts {
		before := s.Best.Texts.Get(text.Name)
		if sentences := slices.DeleteFunc(words.Sentences(text.Body), func(sentence string) bool { return words.Contains(before, sentence) }); len(sentences) > 0 {
			if text.Defines != "" {
				added = append(added, text.Defines+":")
			}
			added = append(added, sentences...)
		}
	}
	if len(added) > 0 {
		s.failedEdits = append(s.failedEdits, strings.Join(added, " "))
	}
}

func (s *Search) propose(ctx context.Context, move Move, state *State) (Candidate, error) {
	if move.Edit != nil {
		texts, err := move.Edit(ctx, state)
		return s.Best.Candidate.With(texts), err
	}
	p, err := move.Propose(ctx, state)
	if err != nil {
		return nil, err
	}
	return s.Training.Candidate(p), nil
}

// rejection returns why a candidate is not worth a call, or nil.
func (s *Search) rejection(c Candidate) error {
	switch {
	case s.tried[c.Key()]:
		return NoCandidate("it was tried before")
	case s.LostPassage(c.Texts()) != "":
		return NoCandidate("it loses a passage that must be kept")
	}
	return c.Check()
}

// LostPassage returns the first of the passages to keep that the texts lack, or "".
func (s *Search) LostPassage(texts Texts) string {
	for _, passage := range s.Settings.Keep {
		if !texts.Hold(passage) {
			return passage
		}
	}
	return ""
}

// Record adds a step to the history, and reports it.
func (s *Search) Record(step Scored) error {
	step.Number, step.Usage = len(s.Steps)+1, s.Runner.Budget.Usage()
	if step.Metrics == nil {
		step.Metrics = measure.Metrics{}
	}
	s.Steps = append(s.Steps, step.Step)
	if step.Kept {
		s.winner = step.Candidate
	}
	if step.Kept && step.Candidate.Traits().Pastes {
		s.pasted = step
	}
	if step.Kept && step.Rows > 0 {
		s.Best, s.looks = step, 0
	}
	if s.Settings.OnStep == nil {
		return nil
	}
	return s.Settings.OnStep(step.Step)
}

func (s *Search) moves(state *State) []Move {
	moves := slices.Clone(s.Moves(state))
	for i := 0; s.Settings.Classic && i < len(moves); i++ {
		moves[i].Turns = s.lastStep // the classic loop goes on to the limit
	}
	reached, settled := s.reachedTarget(), s.noGainCouldShow()
	return slices.DeleteFunc(moves, func(m Move) bool { return m.Keep != KeepAlways && (reached || settled && !m.Essential) })
}

func (s *Search) reachedTarget() bool {
	if s.Objective.Name == grade.MeanError { // the default target of 1 stands for no error
		return s.Best.Score <= math.Mod(s.Settings.Target, 1)+stats.Tiny
	}
	return s.Best.Score >= s.Settings.Target-stats.Tiny
}

// noGainCouldShow reports whether the best is so nearly perfect on the validation
// rows that not even a perfect candidate would lead it by two standard errors.
func (s *Search) noGainCouldShow() bool {
	const nearly = 0.05
	if !s.HeldOut || len(s.feedback) > 0 {
		return false
	}
	var missing []float64
	for _, o := range s.Best.Outcomes {
		if !o.Unscored {
			missing = append(missing, 1-o.Score)
		}
	}
	mean, se := stats.MeanSE(missing)
	return mean <= nearly && mean < 2*se
}

// askPerson asks for feedback, if there is anyone to ask, and reports whether it renewed the tries.
func (s *Search) askPerson(ctx context.Context, state *State) (bool, error) {
	if s.Settings.Ask == nil {
		return false, nil
	}
	wrong, err := state.Wrong(ctx)
	if err != nil {
		return false, err
	}
	asked := time.Now()
	feedback, err := s.Settings.Ask(ctx, s.Best.Step, wrong)
	if feedback = strings.TrimSpace(feedback); err != nil || feedback == "" {
		return false, err
	}
	if deadline := &s.Runner.Budget.Deadline; !deadline.IsZero() { // a person's time is not the search's
		*deadline = deadline.Add(time.Since(asked))
	}
	s.feedback = append(s.feedback, feedback)
	s.schedule, s.lastStep = schedule{}, len(s.Steps)+max(1, s.Settings.MaxIterations-1)
	return true, nil
}

// TryFreeMove gives a move that makes no call the turn that a limit took from it, and says what
// it gained, if anything. It is no step of its own, so that a resume with a higher limit is still a replay.
func (s *Search) TryFreeMove(ctx context.Context) (string, error) {
	state := s.state()
	move, found := s.schedule.next(slices.DeleteFunc(s.moves(state), func(m Move) bool { return !m.Free }))
	cutShort := slices.Contains([]StopReason{StopCalls, StopTokens, StopTime}, s.Stop) || s.Stop == StopIterations && len(s.Steps) > 1 // one step only scores the start
	if !found || !cutShort {
		return "", nil
	}
	step, err := s.try(ctx, move, state)
	if errors.As(err, new(runner.LimitError)) {
		return "", nil
	}
	if err != nil || !step.Kept {
		return "", err
	}
	s.Best = step
	return step.Reason + "; ", nil
}
