package train

import (
	"context"
	"slices"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/runner"
)

// A part is the tuner's side of one optional thing that a prompt can hold: how it is fitted.
type part struct {
	in func(prompt.Prompt) bool
	// unfit takes out all that was fitted, and leaves what a move chose.
	unfit func(*prompt.Prompt)
	// fitOnRows, if set, fits the part on the labelled rows of the search, but for some.
	fitOnRows func(ctx context.Context, s *trainer, p *prompt.Prompt, leftOut prompts.InputSet) error
	// fitOnReplies, if set, fits the part on the model's replies.
	fitOnReplies func(ctx context.Context, s *trainer, p *prompt.Prompt, seen []observation) error
}

// allParts is in the order in which parts are fitted.
var allParts []*part

func init() { // not in the declaration, since the parts' functions lead back to it
	allParts = []*part{&retrievalPart, &cutPart, &calibrationPart, &sourcesPart, &joinPart}
}

func partsOf(p prompt.Prompt) []*part {
	return slices.DeleteFunc(slices.Clone(allParts), func(part *part) bool { return !part.in(p) })
}

// needsReplies reports whether p has a part that is fitted on the model's replies.
func needsReplies(p prompt.Prompt) bool {
	return slices.ContainsFunc(partsOf(p), func(part *part) bool { return part.fitOnReplies != nil })
}

// candidateKey returns a key that two prompts share if they differ only in what was fitted.
func candidateKey(p prompt.Prompt) string {
	for _, part := range partsOf(p) {
		part.unfit(&p)
	}
	return value.JSON(p)
}

// fitOnRows returns p with its parts fitted on the rows of the search, and with no trace of the rows left out.
func (s *trainer) fitOnRows(ctx context.Context, p prompt.Prompt, leftOut []dataset.Row) (prompt.Prompt, error) {
	out := prompts.InputsOfRows(p, leftOut)
	p.Examples = slices.DeleteFunc(slices.Clone(p.Examples), func(e prompt.Example) bool { return out.Has(e.Input) })
	for _, part := range partsOf(p) {
		if part.fitOnRows == nil {
			continue
		}
		if err := part.fitOnRows(ctx, s, &p, out); err != nil {
			return p, err
		}
	}
	return p, nil
}

// fitOnReplies returns p with its parts fitted on what was seen.
func (s *trainer) fitOnReplies(ctx context.Context, p prompt.Prompt, seen []observation) (prompt.Prompt, error) {
	ctx, done := s.fitting(ctx, "weigh the model's replies")
	defer done()
	for _, part := range partsOf(p) {
		if part.fitOnReplies == nil {
			continue
		}
		if err := part.fitOnReplies(ctx, s, &p, seen); err != nil {
			return p, err
		}
	}
	return p, nil
}

// cutPart takes a cut's limits from the rows.
var cutPart = part{
	in:    prompts.Cuts,
	unfit: func(p *prompt.Prompt) { p.Cut = &prompt.Cut{} },
	fitOnRows: func(_ context.Context, s *trainer, p *prompt.Prompt, leftOut prompts.InputSet) error {
		if deletions := prompts.DeletionsOf(*p, leftOut.Except(s.Known())); len(prompts.WithSpans(deletions)) > 0 {
			p.Cut = prompts.CutLimits(deletions)
		}
		return nil
	},
}

// fitting returns the context for some fits. They report their progress under a name, and stop
// with a runner.LimitError at the search's deadline. Call done when they have ended.
func (s *trainer) fitting(ctx context.Context, name string) (_ context.Context, done func()) {
	const pause = 200 * time.Millisecond // between reports; most fits end sooner
	last := time.Now()
	ctx = fit.WithProgress(ctx, func(done, total int) {
		if time.Since(last) >= pause {
			last = time.Now()
			s.Runner.Report(name, done, total)
		}
	})
	return until(ctx, s.Runner.Budget.Deadline)
}

// until returns a context that ends with a runner.LimitError at a deadline, unless that is zero.
func until(ctx context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	if deadline.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, deadline, runner.ErrTime)
}
