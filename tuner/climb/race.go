package climb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner/measure"
)

// race scores a candidate against the best on growing blocks of the validation
// rows. A block can drop the candidate, but only all the rows can keep it.
func (s *Search) race(ctx context.Context, move Move, candidate Candidate) (Scored, error) {
	need := s.priceOf(candidate, s.Validation)
	s.Runner.Begin(move.Name, need.Calls)
	s.ReserveFor(candidate)
	if err := s.Runner.Budget.Affords(need); err != nil {
		return Scored{}, err
	}
	trial, err := candidate.Trial(ctx, move.CapReplies)
	if err != nil {
		return Scored{}, err
	}
	var step Scored
	for _, n := range s.blocks(candidate) {
		outcomes, fitted, err := trial(ctx, n)
		if err != nil {
			return Scored{}, err
		}
		rival, err := s.bestOn(ctx, n)
		if err != nil {
			return Scored{}, err
		}
		pair := s.Objective.Pair(rival, outcomes)
		signal := s.signal(pair, rival, outcomes)
		last, cheaper := n == len(s.Validation), clearlyCheaper(outcomes, rival) || shorterTools(candidate.Texts(), s.Best.Texts)
		halfway := 2*n >= len(s.Validation)
		if !last && (move.Keep == KeepAlways || !hopeless(signal.Pairing, halfway && s.HeldOut && !cheaper && move.Keep == KeepIfBetter)) {
			continue
		}
		step = NewScored(Step{Measure: s.Objective.Measure(outcomes), Gain: pair.Gain}, fitted)
		if !last {
			step.Reason = fmt.Sprintf("no gain after %d rows, so not kept", n)
			break
		}
		step.Kept, step.Reason = s.accept(move, signal, candidate, cheaper)
		switch {
		case !step.Kept:
		case move.Keep != KeepAlways && s.BelowStart(outcomes) && !s.BelowStart(s.Best.Outcomes):
			step.Kept, step.Reason = false, "scored lower than the starting prompt, so not kept"
		default:
			step.Reason = s.despite(step.Reason, pair.Gain)
		}
	}
	return step, step.Usable()
}

// A signal is the comparison that decides a race.
type signal struct {
	measure.Pairing
	// logLoss reports that it is of log loss. vetoed reports that the objective fell: clearly, or
	// where nothing is held out, at all.
	logLoss, vetoed bool
}

func (s *Search) signal(objective measure.Pairing, rival, outcomes []measure.Outcome) signal {
	vetoed := objective.Gain < -stats.Tiny && (!s.HeldOut || objective.Gain < -2*objective.SE-stats.Tiny)
	if pair, ok := measure.ByLogLoss(rival, outcomes); ok {
		return signal{pair, true, vetoed}
	}
	return signal{objective, false, vetoed}
}

// minBlock is the fewest rows on which a candidate is dropped.
const minBlock = 20

// blocks returns the numbers of rows after which a race is judged. A candidate that
// learns from replies learns from the block alone, so it can be compared only
// with another that does.
func (s *Search) blocks(candidate Candidate) []int {
	all, traits := len(s.Validation), candidate.Traits()
	least := max(minBlock, traits.MinRows)
	if traits.LearnsFromReplies && (!s.HeldOut || !s.Best.Candidate.Traits().LearnsFromReplies) {
		least = all
	}
	blocks := []int{(all + 3) / 4, (all + 1) / 2, (3*all + 3) / 4}
	return append(slices.DeleteFunc(blocks, func(n int) bool { return n < least || n >= all }), all)
}

// bestOn returns the best candidate's outcomes on the first n validation rows. It makes no call.
func (s *Search) bestOn(ctx context.Context, n int) ([]measure.Outcome, error) {
	if n == len(s.Validation) || !s.Best.Candidate.Traits().LearnsFromReplies {
		return s.Best.Outcomes[:n], nil
	}
	return outcomesOf(ctx, s.Best.Candidate, n)
}

// hopeless reports whether a candidate is unlikely to be kept: it is clearly
// behind, or it needs a lead by now and has none.
func hopeless(pair measure.Pairing, needsLead bool) bool {
	if needsLead {
		return pair.Gain < stats.Tiny
	}
	return pair.Gain < -pair.SE-stats.Tiny
}

// outcomesOf returns a candidate's outcomes on the first n validation rows.
func outcomesOf(ctx context.Context, c Candidate, n int) ([]measure.Outcome, error) {
	trial, err := c.Trial(ctx, false)
	if err != nil {
		return nil, err
	}
	outcomes, _, err := trial(ctx, n)
	return outcomes, err
}

// accept decides on a candidate that has been scored on all the validation rows.
func (s *Search) accept(move Move, pair signal, candidate Candidate, cheaper bool) (kept bool, reason string) {
	bar := pair.SE
	switch {
	case !s.HeldOut:
		bar = 0
	case candidate.Traits().Slow && !s.Best.Candidate.Traits().Slow:
		bar *= 1.5
	case move.Screened && !pair.logLoss:
		bar /= 2
	}
	switch {
	case move.Keep == KeepAlways:
		return true, "kept " + cmp.Or(move.Why, "so that answers have a confidence")
	case pair.vetoed:
		return false, "scored lower, so not kept"
	case pair.Gain > bar+stats.Tiny && pair.logLoss:
		return true, "surer of the right answers, so kept"
	case pair.Gain > bar+stats.Tiny && s.HeldOut && pair.Gain <= pair.SE+stats.Tiny:
		return true, "gained here and on the rows to learn from, so kept"
	case pair.Gain > bar+stats.Tiny && s.HeldOut:
		return true, fmt.Sprintf("gained more than the margin of error (±%.3f), so kept", pair.SE)
	case pair.Gain > bar+stats.Tiny:
		return true, "scored higher, so kept"
	case move.Keep == KeepIfNoWorse && pair.Gain >= -pair.SE-stats.Tiny:
		return true, "no clear loss, so kept"
	case pair.Gain > -stats.Tiny && cheaper && !s.Settings.Classic:
		return true, "about as good, with fewer tokens, so kept"
	case pair.logLoss && pair.Gain <= pair.SE+stats.Tiny:
		return false, "not clearly surer of the right answers, so not kept"
	case pair.Gain > pair.SE+stats.Tiny:
		return false, "gained too little for how much slower it is, so not kept"
	case pair.Gain > stats.Tiny:
		return false, fmt.Sprintf("the gain is within the margin of error (±%.3f), so not kept", pair.SE)
	case pair.Gain > -stats.Tiny:
		return false, "no gain, so not kept"
	}
	return false, "scored lower, so not kept"
}

// clearlyCheaper reports whether outcomes took at most four fifths of their rival's tokens.
func clearlyCheaper(outcomes, rival []measure.Outcome) bool {
	tokens := func(outcomes []measure.Outcome) (sum int) {
		for _, o := range outcomes {
			sum += o.Cost.PromptTokens + o.Cost.ReplyTokens
		}
		return sum
	}
	return tokens(rival) > 0 && 5*tokens(outcomes) <= 4*tokens(rival)
}

// shorterTools reports whether the tools' descriptions are a tenth shorter than their rival's. Every request of an app pays for them.
func shorterTools(texts, rival Texts) bool {
	length := func(texts Texts) (sum int) {
		for _, text := range texts.OfKind(ToolDescription, ParameterDescription) {
			sum += len(text.Body)
		}
		return sum
	}
	return length(rival) > 0 && 10*length(texts) <= 9*length(rival)
}

// BelowStart reports whether outcomes on all the validation rows score lower than the starting prompt's.
func (s *Search) BelowStart(outcomes []measure.Outcome) bool {
	before, after := measure.BothScored(s.Steps[0].Outcomes, outcomes)
	return s.Objective.Score(after) < s.Objective.Score(before)-stats.Tiny
}

// despite says that a candidate was kept though it lost some of the objective.
func (s *Search) despite(reason string, gain float64) string {
	if gain > -stats.Tiny {
		return reason
	}
	return fmt.Sprintf("%s, though %s fell by %s", reason, s.Objective.Name, say.Score(-gain))
}
