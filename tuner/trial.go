package tuner

import (
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/prompt"
)

// outerFolds is the number of parts in which the validation rows are scored, each
// by a prompt that was fitted on the others.
const outerFolds = 5

// A trial scores one prompt on the validation rows, so that no row meets anything
// made from itself: an example, a list of values, or a calibration.
type trial struct {
	*search
	runner *Runner
	// whole is fitted on all the rows of the search, and without[k] on all but fold k.
	// Neither is fitted on replies yet.
	whole   prompt.Prompt
	without []prompt.Prompt
	scored  []Outcome // so far, if more rows cannot change them
}

func (s *search) newTrial(ctx context.Context, p prompt.Prompt) (t *trial, err error) {
	t = &trial{search: s, runner: s.runner}
	if t.whole, err = s.fitOnRows(ctx, p, nil); len(partsOf(p)) == 0 && (s.heldOut || len(p.Examples) == 0) {
		return t, err
	}
	t.without = make([]prompt.Prompt, outerFolds)
	for fold := 0; fold < outerFolds && err == nil; fold++ {
		t.without[fold], err = s.fitOnRows(ctx, p, pick(s.validation, t.inFold(fold, 0, len(s.validation))))
	}
	return t, err
}

// outcomesOf returns a prompt's outcomes on the first n validation rows.
func (s *search) outcomesOf(ctx context.Context, p prompt.Prompt, n int) ([]Outcome, error) {
	t, err := s.newTrial(ctx, p)
	if err != nil {
		return nil, err
	}
	outcomes, _, err := t.score(ctx, n)
	return outcomes, err
}

// repliesOf returns a prompt fitted on all rows but not yet on replies, and its replies to the validation rows.
func (s *search) repliesOf(ctx context.Context, p prompt.Prompt) (prompt.Prompt, []observation, error) {
	t, err := s.newTrial(ctx, p)
	if err != nil {
		return p, nil, err
	}
	seen, err := t.observe(ctx, len(s.validation))
	return t.whole, seen, err
}

// known returns all rows but the test rows.
func (s *search) known() []dataset.Row {
	if !s.heldOut {
		return slices.Clone(s.learn)
	}
	return slices.Concat(s.learn, s.validation)
}

// inFold returns the places, from one to before another, of a fold's validation rows.
func (t *trial) inFold(fold, from, to int) []int {
	var places []int
	for i := from; i < to; i++ {
		if t.folds[i] == fold {
			places = append(places, i)
		}
	}
	return places
}

// score returns the outcomes of the first n validation rows, and the prompt as fitted on them all.
func (t *trial) score(ctx context.Context, n int) ([]Outcome, prompt.Prompt, error) {
	if t.without == nil {
		outcomes, err := t.applyWith(ctx, t.runner, t.whole, t.validation[len(t.scored):n])
		t.scored = append(t.scored, outcomes...)
		return t.scored, t.whole, err
	}
	seen, err := t.observe(ctx, n)
	if err != nil {
		return nil, t.whole, err
	}
	outcomes := append(slices.Clone(t.scored), make([]Outcome, n-len(t.scored))...)
	for fold, p := range t.without {
		places := t.inFold(fold, len(t.scored), n)
		others := slices.DeleteFunc(slices.Clone(seen), func(o observation) bool { return o.fold == fold })
		if p, err = t.fitOnReplies(ctx, p, others); err != nil {
			return nil, t.whole, err
		}
		part, err := t.applyWith(ctx, t.runner, p, pick(t.validation, places))
		if err != nil {
			return nil, t.whole, err
		}
		for i, place := range places {
			outcomes[place] = part[i]
		}
	}
	if !needsReplies(t.whole) {
		t.scored = outcomes
	}
	if n < len(t.validation) { // a candidate is never kept on a block, so it needs no whole fit
		return outcomes, t.whole, nil
	}
	fitted, err := t.fitOnReplies(ctx, t.whole, seen)
	return outcomes, fitted, err
}

// observe returns the replies to the first n validation rows, if the prompt is fitted on replies.
func (t *trial) observe(ctx context.Context, n int) ([]observation, error) {
	var all []observation
	for fold := 0; needsReplies(t.whole) && fold < outerFolds; fold++ {
		places := t.inFold(fold, 0, n)
		seen, err := t.runner.observe(ctx, t.without[fold], pick(t.validation, places), pick(t.groups, places))
		if err != nil {
			return nil, err
		}
		for _, o := range seen {
			o.fold = fold
			all = append(all, o)
		}
	}
	return all, nil
}

// apply is the task's Apply, held to its contract.
func (s *search) apply(ctx context.Context, p prompt.Prompt, rows []dataset.Row) ([]Outcome, error) {
	return s.applyWith(ctx, s.runner, p, rows)
}

func (s *search) applyWith(ctx context.Context, r *Runner, p prompt.Prompt, rows []dataset.Row) ([]Outcome, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	outcomes, err := s.task.Apply(ctx, r, p, rows)
	if err == nil && len(outcomes) != len(rows) {
		err = fmt.Errorf("the task's Apply gave %d outcomes for %d rows", len(outcomes), len(rows))
	}
	return outcomes, err
}
