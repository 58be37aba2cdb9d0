package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/modelinfo"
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
	if settings.Model == (llm.Info{}) {
		info, err := modelinfo.Of(ctx, model)
		if err != nil {
			return Result{}, err
		}
		settings.Model = info
	}
	s, err := newSearch(t, model, start, split, settings)
	if err != nil {
		return Result{}, err
	}
	if err = s.scoreBaseline(ctx); err == nil {
		err = s.climb(ctx)
	}
	if s.stop == StopConverged && s.noGainCouldShow() {
		s.note("The search ended early: the validation rows could not tell a further gain from chance.")
	}
	var limit limitError
	if errors.As(err, &limit) {
		s.stop, err = StopReason(limit), nil
	}
	if err == nil {
		err = s.refit(ctx)
	}
	if err == nil {
		err = s.restoreStart(ctx)
	}
	if err == nil {
		s.noteUnfitted()
		err = s.review(ctx)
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
	builtin   builtin // the task of this package that task is or embeds, or nil
	objective objective
	runner    *Runner

	// start is the starting prompt as the search may use it.
	start prompt.Prompt
	// ownText reports that its text is the user's.
	ownText bool
	// owesConfidence reports that the winner's answers must have a confidence, if any move can give one.
	owesConfidence bool

	learn, testRows []dataset.Row
	longest         *dataset.Row // found on first use
	// extra holds labelled rows beyond the search's own, for the sources.
	extra    []dataset.Row
	evidence *knownRows // made on first use
	// sourcesBy is when fits of sources must end after the search, or zero. outOfTime reports that one was stopped.
	sourcesBy time.Time
	outOfTime bool
	// offered holds the unfitted sources that suit the rows, and unfit says why there are no more.
	offered []prompt.Source
	unfit   []string
	// validation rows decide what is kept. Unless they are heldOut, they are the learn rows.
	validation []dataset.Row
	heldOut    bool
	groups     []int // of the validation rows; near-duplicates share one
	folds      []int // of the validation rows
	judging    price // what the scorer's own calls add to a row

	best      Step
	steps     []Step
	tried     map[string]bool // by candidateKey
	schedule  schedule
	lastStep  int // the number of the last step allowed
	freeSteps int // of free moves
	feedback  []string
	notes     []string
	limitNote string // the one of notes that is about the error limit
	stop      StopReason
	// screened holds the edited prompts that were proposed, by candidateKey, and failedEdits describes those that did not help.
	screened    map[string]bool
	failedEdits []string
	// screensByScore reports that the server gave no log probabilities to screen edits by.
	screensByScore bool
	lacks          map[*serverLack]bool
}

func (s *search) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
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
