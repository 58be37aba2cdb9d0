package train

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// outerFolds is the number of parts in which the validation rows are scored, each
// by a prompt that was fitted on the others.
const outerFolds = 5

// A trial scores one prompt on the validation rows, so that no row meets anything
// made from itself: an example, a list of values, or a calibration.
type trial struct {
	*trainer
	via *runner.Runner
	// whole is fitted on all the rows of the search, and without[k] on all but fold k.
	// Neither is fitted on replies yet.
	whole   prompt.Prompt
	without []prompt.Prompt
	scored  []measure.Outcome // so far, if more rows cannot change them
}

func (s *trainer) newTrial(ctx context.Context, p prompt.Prompt) (t *trial, err error) {
	t = &trial{trainer: s, via: s.Runner}
	if t.whole, err = s.fitOnRows(ctx, p, nil); len(partsOf(p)) == 0 && (s.HeldOut || len(p.Examples) == 0) {
		return t, err
	}
	t.without = make([]prompt.Prompt, outerFolds)
	for fold := 0; fold < outerFolds && err == nil; fold++ {
		t.without[fold], err = s.fitOnRows(ctx, p, lists.Pick(s.Validation, t.inFold(fold, 0, len(s.Validation))))
	}
	return t, err
}

// repliesOf returns a prompt fitted on all rows but not yet on replies, and its replies to the validation rows.
func (s *trainer) repliesOf(ctx context.Context, p prompt.Prompt) (prompt.Prompt, []observation, error) {
	t, err := s.newTrial(ctx, p)
	if err != nil {
		return p, nil, err
	}
	seen, err := t.observe(ctx, len(s.Validation))
	return t.whole, seen, err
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
func (t *trial) score(ctx context.Context, n int) ([]measure.Outcome, prompt.Prompt, error) {
	if t.without == nil {
		outcomes, err := t.untrained(t.whole).RunOn(ctx, t.via, t.Validation[len(t.scored):n])
		t.scored = append(t.scored, outcomes...)
		return t.scored, t.whole, err
	}
	seen, err := t.observe(ctx, n)
	if err != nil {
		return nil, t.whole, err
	}
	outcomes := append(slices.Clone(t.scored), make([]measure.Outcome, n-len(t.scored))...)
	for fold, p := range t.without {
		places := t.inFold(fold, len(t.scored), n)
		others := slices.DeleteFunc(slices.Clone(seen), func(o observation) bool { return o.fold == fold })
		if p, err = t.fitOnReplies(ctx, p, others); err != nil {
			return nil, t.whole, err
		}
		part, err := t.untrained(p).RunOn(ctx, t.via, lists.Pick(t.Validation, places))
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
	if n < len(t.Validation) { // a candidate is never kept on a block, so it needs no whole fit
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
		seen, err := observe(ctx, t.via, t.without[fold], lists.Pick(t.Validation, places), lists.Pick(t.groups, places))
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
