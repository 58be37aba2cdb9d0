package tuner

import (
	"cmp"
	"context"
	"slices"

	"github.com/prompttune/prompttune/internal/meter"
)

// Wrong returns up to [Settings.MaxExamples] learn rows that the best prompt gets
// wrong. They are sampled by seed, cover the kinds of mistake, and are grouped by
// kind, the commonest first. It scores no more learn rows than it needs.
func (s *State) Wrong(ctx context.Context) ([]Outcome, error) {
	limit := s.Settings.MaxExamples
	outcomes, err := s.learnOutcomes(ctx, func(seen []Outcome) bool { return len(mistakes(seen)) >= limit })
	if err != nil {
		return nil, err
	}
	return s.sampleWrong(outcomes), nil
}

func (s *State) sampleWrong(outcomes []Outcome) []Outcome {
	limit, wrong := s.Settings.MaxExamples, mistakes(outcomes)
	if len(wrong) == 0 { // all pass, but some could be better
		wrong = slices.DeleteFunc(slices.Clone(outcomes), func(o Outcome) bool { return o.Unscored || o.Score >= 1 })
	}
	s.Rand.Shuffle(len(wrong), func(i, j int) { wrong[i], wrong[j] = wrong[j], wrong[i] })
	counts, turn, order := map[string]int{}, make([]int, len(wrong)), make([]int, len(wrong))
	for i, o := range wrong {
		order[i], turn[i] = i, counts[o.Mistake]
		counts[o.Mistake]++
	}
	byKind := func(a, b int) int {
		return cmp.Or(counts[wrong[b].Mistake]-counts[wrong[a].Mistake], cmp.Compare(wrong[a].Mistake, wrong[b].Mistake))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(turn[a]-turn[b], byKind(a, b)) })
	order = order[:min(limit, len(order))]
	slices.SortStableFunc(order, byKind)
	return pick(wrong, order)
}

// explain adds the scorer's reasons to wrong outcomes, where they cost a call.
func (s *State) explain(ctx context.Context, wrong []Outcome) (_ []Outcome, err error) {
	if t, ok := s.search.builtin.(explainer); ok {
		err = t.explain(meter.With(ctx, s.search.runner.send), s.Best.Text, wrong)
	}
	return wrong, err
}

func mistakes(outcomes []Outcome) []Outcome {
	return slices.DeleteFunc(slices.Clone(outcomes), func(o Outcome) bool { return o.Unscored || o.Mistake == "" })
}

// Learn rows are scored a block at a time, and only so many.
const learnBlock, learnLimit = 12, 60

// learnOutcomes returns the best prompt's outcomes on learn rows, adding blocks until there are enough.
func (s *State) learnOutcomes(ctx context.Context, enough func([]Outcome) bool) ([]Outcome, error) {
	search := s.search
	if !search.heldOut {
		return search.best.Outcomes, nil
	}
	rows := notShown(s.Best, s.Learn)
	var outcomes []Outcome
	for block := range slices.Chunk(rows[:min(len(rows), learnLimit)], learnBlock) {
		for _, part := range search.apart(s.Best, block) {
			p, err := search.fitOnRows(ctx, s.Best, part)
			if err != nil {
				return nil, err
			}
			more, err := search.apply(ctx, p, part)
			if err != nil {
				return nil, err
			}
			outcomes = append(outcomes, more...)
		}
		if enough(outcomes) {
			break
		}
	}
	return outcomes, nil
}
