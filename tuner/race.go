package tuner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/prompt"
)

// race scores a candidate against the best on growing blocks of the deciding
// rows. A block can drop the candidate, but only all the rows can keep it.
func (s *search) race(ctx context.Context, move Move, candidate prompt.Prompt) (Step, error) {
	need := s.runner.unpaid(candidate, s.validation).plus(s.judgingOf(len(s.validation)))
	s.runner.begin(move.Name, need.calls)
	s.reserveFor(candidate)
	if err := s.runner.budget.affords(need); err != nil {
		return Step{}, err
	}
	trial, err := s.newTrial(ctx, candidate)
	if err != nil {
		return Step{}, err
	}
	if move.edits {
		trial.runner = s.bounded()
	}
	var step Step
	for _, n := range s.blocks(candidate) {
		outcomes, fitted, err := trial.score(ctx, n)
		if err != nil {
			return Step{}, err
		}
		rival, err := s.bestOn(ctx, n)
		if err != nil {
			return Step{}, err
		}
		pair := s.objective.pair(rival, outcomes)
		signal := s.signal(pair, rival, outcomes)
		last, cheaper := n == len(s.validation), clearlyCheaper(outcomes, rival)
		// A prompt of several requests gives several answers a row, so it must lead sooner.
		halfway := 2*n >= len(s.validation) || n*outcomes[0].Cost.Requests >= len(s.validation)
		if !last && (move.keep == keepAlways || !hopeless(signal.pairing, halfway && s.heldOut && !cheaper && move.keep == keepIfBetter)) {
			continue
		}
		step = Step{Prompt: fitted, Measure: s.objective.measure(outcomes), Gain: pair.gain}
		if !last {
			step.Reason = fmt.Sprintf("dropped after %d of %d rows", n, len(s.validation))
			break
		}
		step.Kept, step.Reason = s.accept(move, signal, candidate, cheaper)
		switch {
		case !step.Kept:
		case move.keep != keepAlways && s.belowStart(outcomes) && !s.belowStart(s.best.Outcomes):
			step.Kept, step.Reason = false, "scored lower than the starting prompt"
		default:
			step.Reason = s.despite(step.Reason, pair.gain)
		}
	}
	return step, step.usable()
}

// A signal is the comparison that decides a race.
type signal struct {
	pairing
	// logLoss reports that it is of log loss. vetoed reports that the objective fell: clearly, or
	// where nothing is held out, at all.
	logLoss, vetoed bool
}

func (s *search) signal(objective pairing, rival, outcomes []Outcome) signal {
	vetoed := objective.gain < -stats.Tiny && (!s.heldOut || objective.gain < -2*objective.se-stats.Tiny)
	if pair, ok := byLogLoss(rival, outcomes); ok && s.settings.joins() {
		return signal{pair, true, vetoed}
	}
	return signal{objective, false, vetoed}
}

// minBlock is the fewest rows on which a candidate is dropped.
const minBlock = 20

// blocks returns the numbers of rows after which a race is judged. A prompt that
// is fitted on replies is fitted on the block alone, so it can be compared only
// with another that is.
func (s *search) blocks(candidate prompt.Prompt) []int {
	all, least := len(s.validation), minBlock
	for _, part := range partsOf(candidate) {
		if part.minRows != nil {
			least = max(least, part.minRows(candidate, all))
		}
	}
	if needsReplies(candidate) && (!s.heldOut || !needsReplies(s.best.Prompt)) {
		least = all
	}
	blocks := []int{(all + 3) / 4, (all + 1) / 2, (3*all + 3) / 4}
	return append(slices.DeleteFunc(blocks, func(n int) bool { return n < least || n >= all }), all)
}

// bestOn returns the best prompt's outcomes on the first n validation rows. It makes no call.
func (s *search) bestOn(ctx context.Context, n int) ([]Outcome, error) {
	if n == len(s.validation) || !needsReplies(s.best.Prompt) {
		return s.best.Outcomes[:n], nil
	}
	return s.outcomesOf(ctx, s.best.Prompt, n)
}

// hopeless reports whether a candidate is unlikely to be kept: it is clearly
// behind, or it needs a lead by now and has none.
func hopeless(pair pairing, needsLead bool) bool {
	if needsLead {
		return pair.gain < stats.Tiny
	}
	return pair.gain < -pair.se-stats.Tiny
}

// accept decides on a candidate that has been scored on all the validation rows.
func (s *search) accept(move Move, pair signal, candidate prompt.Prompt, cheaper bool) (kept bool, reason string) {
	bar := pair.se
	switch {
	case !s.heldOut:
		bar = 0
	case isSlow(candidate) && !isSlow(s.best.Prompt):
		bar *= 1.5
	case move.screens && !pair.logLoss:
		bar /= 2
	}
	switch {
	case move.keep == keepAlways:
		return true, cmp.Or(move.owed, "gives answers a confidence")
	case pair.vetoed:
		return false, "scored lower"
	case pair.gain > bar+stats.Tiny && pair.logLoss:
		return true, fmt.Sprintf("lowered the log loss by %.3f (±%.3f)", pair.gain, pair.se)
	case pair.gain > bar+stats.Tiny && s.heldOut && pair.gain <= pair.se+stats.Tiny:
		return true, fmt.Sprintf("gained more than half the noise (±%.3f)", pair.se)
	case pair.gain > bar+stats.Tiny && s.heldOut:
		return true, fmt.Sprintf("gained more than the noise (±%.3f)", pair.se)
	case pair.gain > bar+stats.Tiny:
		return true, "scored higher"
	case move.keep == keepIfNoWorse && pair.gain >= -pair.se-stats.Tiny:
		return true, "not clearly worse"
	case pair.gain > -stats.Tiny && cheaper && !s.settings.Classic:
		return true, "about as good, with fewer tokens"
	case pair.logLoss && pair.gain <= pair.se+stats.Tiny:
		return false, "no clear gain in log loss"
	case pair.gain > pair.se+stats.Tiny:
		return false, "gained too little for its cost"
	case pair.gain > stats.Tiny:
		return false, fmt.Sprintf("gained no more than the noise (±%.3f)", pair.se)
	case pair.gain > -stats.Tiny:
		return false, "no gain"
	}
	return false, "scored lower"
}

// clearlyCheaper reports whether outcomes took at most four fifths of their rival's tokens.
func clearlyCheaper(outcomes, rival []Outcome) bool {
	tokens := func(outcomes []Outcome) (sum int) {
		for _, o := range outcomes {
			sum += o.Cost.PromptTokens + o.Cost.ReplyTokens
		}
		return sum
	}
	return tokens(rival) > 0 && 5*tokens(outcomes) <= 4*tokens(rival)
}

// reserveFor keeps back what it takes to test the baseline and the winner, be that the best or the candidate.
func (s *search) reserveFor(candidate prompt.Prompt) {
	if s.runner.budget.limit == (price{}) {
		return
	}
	cost := func(p prompt.Prompt) price { return s.runner.unpaid(p, s.testRows).plus(s.judgingOf(len(s.testRows))) }
	s.runner.budget.reserve = cost(s.start).plus(cost(candidate).max(cost(s.best.Prompt)))
}

func (s *search) judgingOf(rows int) price {
	return price{s.judging.calls * rows, s.judging.tokens * rows}
}
