package train

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/runner"
)

// refit fits the winner once more, on the replies to the learn rows too, and gives
// it its stages. That is one more step, unless it changes nothing.
func (s *trainer) refit(ctx context.Context) error {
	s.endTimeLimit()
	late, err := s.TryFreeMove(ctx)
	if err != nil {
		return err
	}
	p := s.Best.Prompt
	s.ReserveFor(s.Best.Candidate)
	whole, seen, err := s.repliesOf(ctx, p)
	if err != nil {
		return err
	}
	more, err := s.observeLearnRows(ctx, p)
	if err != nil {
		return err
	}
	if len(more) == 0 && len(p.Stages) == 0 && !s.Settings.NeedsConfidence() {
		return nil
	}
	seen = append(seen, more...)
	if whole, err = s.fitOnReplies(ctx, whole, seen); err != nil {
		return err
	}
	p, stages, err := s.cascade(ctx, whole, seen)
	if err != nil || len(more) == 0 && late == "" && value.JSON(p) == value.JSON(s.Best.Prompt) {
		return err
	}
	reason := fmt.Sprintf("trained again on %d rows, none of them test rows", len(seen))
	if stages != "" {
		reason = fmt.Sprintf("trained again on %d rows, none of them test rows; %s", len(s.knownRows().rows), stages)
	}
	return s.Record(climb.NewScored(climb.Step{Move: "refit", Kept: true, Reason: late + reason}, s.Candidate(p)))
}

// endTimeLimit frees the work that follows the search from its deadline. Only sources that are not fitted yet
// keep it. If none was stopped so far they get one more second, which is enough for a few hundred short rows.
func (s *trainer) endTimeLimit() {
	const grace = time.Second
	deadline := &s.Runner.Budget.Deadline
	if deadline.IsZero() {
		return
	}
	if s.sourcesBy, *deadline = *deadline, (time.Time{}); !s.outOfTime && time.Until(s.sourcesBy) < grace {
		s.sourcesBy = time.Now().Add(grace)
	}
}

// observeLearnRows returns the replies to the learn rows, if p is fitted on replies
// and the budget has room. A slow prompt that this search found goes without.
func (s *trainer) observeLearnRows(ctx context.Context, p prompt.Prompt) ([]observation, error) {
	rows := prompts.NotShown(p, s.Learn)
	need := s.Runner.Unpaid(p, rows)
	if !needsReplies(p) || prompts.IgnoresModel(p) || !s.HeldOut || prompts.IsSlow(p) && s.Best.Number > 1 || s.Runner.Budget.Affords(need) != nil {
		return nil, nil
	}
	s.Runner.Begin("refit", need.Calls)
	seen, err := s.observeRows(ctx, s.Runner, p, rows, slices.Max(s.groups)+1)
	if errors.As(err, new(runner.LimitError)) {
		return nil, nil
	}
	return seen, err
}
