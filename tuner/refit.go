package tuner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// refit fits the winner once more, on the replies to the learn rows too, and gives
// it its stages. That is one more step, unless it changes nothing.
func (s *search) refit(ctx context.Context) error {
	s.endTimeLimit()
	late, err := s.tryFreeMove(ctx)
	if err != nil {
		return err
	}
	p := s.best.Prompt
	s.reserveFor(p)
	whole, seen, err := s.repliesOf(ctx, p)
	if err != nil {
		return err
	}
	more, err := s.observeLearnRows(ctx, p)
	if err != nil {
		return err
	}
	if len(more) == 0 && len(p.Stages) == 0 && !s.settings.needsConfidence() {
		return nil
	}
	seen = append(seen, more...)
	if whole, err = s.fitOnReplies(ctx, whole, seen); err != nil {
		return err
	}
	p, stages, err := s.cascade(ctx, whole, seen)
	if err != nil || len(more) == 0 && late == "" && value.JSON(p) == value.JSON(s.best.Prompt) {
		return err
	}
	reason := fmt.Sprintf("fitted again on %d rows, none of them test rows", len(seen))
	if stages != "" {
		reason = fmt.Sprintf("fitted again on %d rows, none of them test rows; %s", len(s.knownRows().rows), stages)
	}
	return s.record(Step{Move: "refit", Kept: true, Prompt: p, Reason: late + reason})
}

// endTimeLimit frees the work that follows the search from its deadline. Only sources that are not fitted yet
// keep it. If none was stopped so far they get one more second, which is enough for a few hundred short rows.
func (s *search) endTimeLimit() {
	const grace = time.Second
	deadline := &s.runner.budget.deadline
	if deadline.IsZero() {
		return
	}
	if s.sourcesBy, *deadline = *deadline, (time.Time{}); !s.outOfTime && time.Until(s.sourcesBy) < grace {
		s.sourcesBy = time.Now().Add(grace)
	}
}

// tryFreeMove gives a move that makes no call the turn that a limit took from it, and says what
// it gained, if anything. It is no step of its own, so that a resume with a higher limit is still a replay.
func (s *search) tryFreeMove(ctx context.Context) (string, error) {
	state := s.state()
	move, found := s.schedule.next(slices.DeleteFunc(s.moves(state), func(m Move) bool { return !m.free }))
	if !found || !slices.Contains([]StopReason{StopCalls, StopTokens, StopTime}, s.stop) {
		return "", nil
	}
	step, err := s.try(ctx, move, state)
	if errors.As(err, new(limitError)) {
		return "", nil
	}
	if err != nil || !step.Kept {
		return "", err
	}
	s.best = step
	return step.Reason + "; ", nil
}

// observeLearnRows returns the replies to the learn rows, if p is fitted on replies
// and the budget has room. A slow prompt that this search found goes without.
func (s *search) observeLearnRows(ctx context.Context, p prompt.Prompt) ([]observation, error) {
	rows := notShown(p, s.learn)
	need := s.runner.unpaid(p, rows)
	if !needsReplies(p) || ignoresModel(p) || !s.heldOut || isSlow(p) && s.best.Number > 1 || s.runner.budget.affords(need) != nil {
		return nil, nil
	}
	s.runner.begin("refit", need.calls)
	seen, err := s.observeRows(ctx, s.runner, p, rows, slices.Max(s.groups)+1)
	if errors.As(err, new(limitError)) {
		return nil, nil
	}
	return seen, err
}
