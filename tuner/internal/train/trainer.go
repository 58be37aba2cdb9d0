// Package train makes a prompt a candidate of a search. It trains what a prompt can hold beside its words (a
// calibration, classifiers, stages, a pool of examples), and sees that no row is scored by anything made from it.
package train

import (
	"context"
	"slices"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
	"github.com/prompttune/prompttune/tuner/task"
)

// A trainer is the side of a search that knows prompts.
type trainer struct {
	*climb.Search
	task task.Task
	// start is the starting prompt as the search may use it.
	start prompt.Prompt
	// owesConfidence reports that the winner's answers must have a confidence, if any move can give one.
	owesConfidence bool

	groups  []int        // of the validation rows; near-duplicates share one
	folds   []int        // of the validation rows
	longest *dataset.Row // found on first use
	// extra holds labelled rows beyond the search's own, for the sources.
	extra    []dataset.Row
	evidence *knownRows // made on first use
	// sourcesBy is when the training of sources must end after the search, or zero. outOfTime reports that one was stopped.
	sourcesBy time.Time
	outOfTime bool
	// offered holds the untrained sources that suit the rows, and unfit says why there are no more.
	offered   []prompt.Source
	unfit     []string
	limitNote string // the one of the notes that is about the error limit
	// screensByScore reports that the server gave no log probabilities to screen edits by.
	screensByScore bool
}

// hooks returns the work that a prompt needs around the climb.
func (s *trainer) hooks() climb.Hooks {
	hooks := climb.Hooks{Training: s, Prepare: s.embedKnown, Finish: s.finish}
	b, ok := s.task.(task.Builtin)
	if !ok {
		return hooks
	}
	hooks.Explain = func(ctx context.Context, wrong []measure.Outcome) error {
		return b.Explain(meter.With(ctx, s.Runner.Send), s.Best.Prompt.Text, wrong)
	}
	hooks.NoModel = func(ctx context.Context, known, rows []dataset.Row) (map[string][]measure.Outcome, error) {
		methods, err := b.NoModel(ctx, s.Search, known, rows)
		if err == nil && len(known) > 0 && s.start.Graded {
			return methods, s.likenessAlone(ctx, methods, known, rows)
		}
		if err == nil && len(known) > 0 && len(s.offered) > 0 {
			if methods == nil { // a task may have no simple method
				methods = map[string][]measure.Outcome{}
			}
			err = s.sourcesAlone(ctx, methods, rows)
		}
		return methods, err
	}
	return hooks
}

// finish trains the winner on all but the test rows, and says what could not be trained.
func (s *trainer) finish(ctx context.Context) error {
	if err := s.refit(ctx); err != nil {
		return err
	}
	if err := s.restoreStart(ctx); err != nil {
		return err
	}
	s.noteUnfitted()
	if b, ok := s.task.(task.Builtin); ok {
		return b.Review(ctx, s.Search)
	}
	return nil
}

func (s *trainer) Sources() []prompt.Source { return s.offered }

func (s *trainer) NeedsConfidence() bool { return s.owesConfidence }

func (s *trainer) CanCalibrate(p prompt.Prompt) bool {
	return !s.Settings.Plain && (p.Graded || !s.Lacks(errNoLogprobs)) && s.enoughToCalibrate(p)
}

func (s *trainer) Train(ctx context.Context, p prompt.Prompt) (prompt.Prompt, error) {
	return s.fitOnRows(ctx, p, nil)
}

// Fits reports whether a prompt leaves room in the context for a long row and its answer.
func (s *trainer) Fits(p prompt.Prompt) bool {
	return size(p, s.longRow()) <= prompts.ContextSize(p, s.Settings.Model)
}

// size estimates the tokens of a prompt's largest request for a row, with its reply.
func size(p prompt.Prompt, row dataset.Row) int {
	return runner.TokenCounter{}.Largest(prompts.RequestsOf(p, row))
}

// longRow returns the longest row of the search that the starting prompt has room for.
func (s *trainer) longRow() dataset.Row {
	if s.longest != nil {
		return *s.longest
	}
	start, rows := s.start, slices.Concat(s.Learn, s.Validation)
	slices.SortStableFunc(rows, func(a, b dataset.Row) int {
		return len(prompts.TextOf(start, b.Input)) - len(prompts.TextOf(start, a.Input))
	})
	requests, tokens := prompts.Renderer(start), runner.TokenCounter{}
	i := slices.IndexFunc(rows, func(row dataset.Row) bool {
		return tokens.Largest(requests(row)) <= prompts.ContextSize(start, s.Settings.Model)
	})
	s.longest = &rows[max(i, 0)]
	return *s.longest
}
