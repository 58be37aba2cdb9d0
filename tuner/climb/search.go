// Package climb is the search itself: it gives each move its turn, races the move's candidate against the
// best so far, keeps to the budget, and gives the verdict. It knows no task and no move by name.
// Package tuner has the names that most callers need.
package climb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// A Search is one run. Whoever makes it sets the rows, the start and the moves, and may set the hooks.
type Search struct {
	Settings  Settings
	Objective measure.Objective
	Runner    *runner.Runner

	// Validation rows decide what is kept. Unless they are HeldOut, they are the learn rows.
	Learn, Validation, TestRows []dataset.Row
	HeldOut                     bool
	Start                       Candidate
	// OwnText reports that the starting instruction is the user's, and was not written for them.
	OwnText bool
	// Moves returns the moves that could improve the best candidate.
	Moves func(*State) []Move
	Hooks

	Best  Scored
	Steps []Step
	Notes []string
	Stop  StopReason

	winner     Candidate       // of the last kept step, which may not have been scored
	pasted     Scored          // the last kept step that can be pasted
	tried      map[string]bool // by key
	schedule   schedule
	lastStep   int // the number of the last step allowed
	feedback   []string
	unforeseen runner.Price // for each row, as the baseline showed
	// screened holds the keys of the edits that were proposed, and failedEdits the new sentences of those that did not help.
	screened    map[string]bool
	failedEdits []string
	pool        pool
	looks       int // how often the best has been asked for its mistakes
	lacks       map[*ServerLack]bool
}

// Hooks are the work that a prompt needs around the climb. Each may be nil.
type Hooks struct {
	Training Training
	// Prepare comes before the baseline, and Finish before the test.
	Prepare, Finish func(context.Context) error
	// Explain adds to the feedback on wrong outcomes, at the cost of model calls.
	Explain func(ctx context.Context, wrong []measure.Outcome) error
	// NoModel answers rows by simple methods, by name, that learn from the known rows.
	NoModel func(ctx context.Context, known, rows []dataset.Row) (map[string][]measure.Outcome, error)
}

// Scored is a step with its candidate, if it had one.
type Scored struct {
	Step
	Candidate Candidate
}

// NewScored returns a step that holds a candidate's prompt and texts.
func NewScored(step Step, c Candidate) Scored {
	step.Prompt, step.Texts = c.Prompt(), c.Texts()
	return Scored{step, c}
}

// New returns a search whose settings have their defaults.
func New(model llm.Model, settings Settings, objective measure.Objective) *Search {
	settings.Reason = cmp.Or(settings.Reason, ReasonAuto)
	settings.Target = cmp.Or(settings.Target, 1)
	settings.MaxIterations = cmp.Or(settings.MaxIterations, 20)
	settings.MaxExamples = cmp.Or(settings.MaxExamples, 5)
	if settings.Mutator == nil {
		settings.Mutator = model
	}
	settings.Mutator, settings.Escalate = meter.Identify(settings.Mutator), meter.Identify(settings.Escalate)
	if !settings.TrainsClassifier() {
		settings.Embedder = nil
	}
	return &Search{
		Settings: settings, Objective: objective, Runner: NewRunner(model, settings), lastStep: settings.MaxIterations,
		tried: map[string]bool{}, screened: map[string]bool{}, lacks: map[*ServerLack]bool{},
	}
}

// SetRows gives the search its rows. With no validation rows, the learn rows decide what is kept.
func (s *Search) SetRows(split dataset.Split) {
	s.Learn, s.Validation, s.TestRows = split.Learn, split.Validation, split.Test
	if s.HeldOut = len(s.Validation) > 0; !s.HeldOut {
		s.Validation = s.Learn
	}
}

// Run scores the start, climbs, and tests the winner. The result holds the best so far even beside an error.
func (s *Search) Run(ctx context.Context) (Result, error) {
	if passage := s.LostPassage(s.Start.Texts()); passage != "" {
		return Result{}, fmt.Errorf("%w: the passage to keep, %q, is not in the starting prompt: copy it exactly", ErrSettings, passage)
	}
	s.Best, s.winner = NewScored(Step{}, s.Start), s.Start
	err := s.scoreBaseline(ctx)
	if err == nil {
		err = s.climb(ctx)
	}
	if s.Stop == StopConverged && s.noGainCouldShow() && s.Settings.Edit == nil {
		s.Note("The search ended early: so few validation rows are still wrong that a further gain could not be told from chance.")
	}
	var limit runner.LimitError
	if errors.As(err, &limit) {
		s.Stop, err = StopReason(limit), nil
	}
	if err == nil && s.Finish != nil {
		err = s.Finish(ctx)
	}
	result := s.trainingResult()
	if err == nil {
		err = s.test(ctx, &result)
	}
	result.StopReason, result.Usage = s.stopReason(ctx, err), s.Runner.Budget.Usage()
	return result, err
}

// Note adds a remark to the result.
func (s *Search) Note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Search) stopReason(ctx context.Context, err error) StopReason {
	switch {
	case err == nil:
		return cmp.Or(s.Stop, StopConverged)
	case errors.Is(err, ErrWaiting):
		return StopWaiting
	case ctx.Err() != nil:
		return StopInterrupted
	}
	return StopError
}

// Known returns all rows but the test rows.
func (s *Search) Known() []dataset.Row {
	if !s.HeldOut {
		return slices.Clone(s.Learn)
	}
	return slices.Concat(s.Learn, s.Validation)
}
