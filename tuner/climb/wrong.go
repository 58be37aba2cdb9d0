package climb

import (
	"cmp"
	"context"
	"slices"

	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/measure"
)

// Wrong returns up to [Settings.MaxExamples] learn rows that the best candidate gets
// wrong. They are sampled by seed, cover the kinds of mistake, and are grouped by
// kind, the commonest first. It scores no more learn rows than it needs.
func (s *State) Wrong(ctx context.Context) ([]measure.Outcome, error) {
	limit := s.Settings.MaxExamples
	outcomes, err := s.LearnOutcomes(ctx, func(seen []measure.Outcome) bool { return len(measure.Mistakes(seen)) >= limit })
	if err != nil {
		return nil, err
	}
	return s.sampleWrong(outcomes), nil
}

// Mistakes is [State.Wrong] for a move on words. It adds the scorer's reasons, and half as many rows that are right.
// It starts with the rows that edits are screened on, and looks further each time, so that a mutator meets new ones.
func (s *State) Mistakes(ctx context.Context) (wrong, right []measure.Outcome, err error) {
	best, limit := s.search.Best.Candidate, s.Settings.MaxExamples
	enough := limit + s.search.looks*limit/2
	s.search.looks++
	var outcomes []measure.Outcome
	for block := range slices.Chunk(s.Texts.Cover(best.Unseen(true), learnLimit), 8) {
		more, _, err := best.Screen(ctx, block, false)
		if err != nil {
			return nil, nil, err
		}
		if outcomes = append(outcomes, more...); len(measure.Mistakes(outcomes)) >= enough {
			break
		}
	}
	wrong = s.sampleWrong(outcomes)
	right = slices.DeleteFunc(outcomes, func(o measure.Outcome) bool { return o.Unscored || o.Mistake != "" || o.Score < 1 })
	s.Rand.Shuffle(len(right), func(i, j int) { right[i], right[j] = right[j], right[i] })
	return wrong, right[:min(len(right), (len(wrong)+1)/2)], s.Explain(ctx, wrong)
}

func (s *State) sampleWrong(outcomes []measure.Outcome) []measure.Outcome {
	limit, wrong := s.Settings.MaxExamples, measure.Mistakes(outcomes)
	if len(wrong) == 0 { // all pass, but some could be better
		wrong = slices.DeleteFunc(slices.Clone(outcomes), func(o measure.Outcome) bool { return o.Unscored || o.Score >= 1 })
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
	return lists.Pick(wrong, order)
}

// Explain adds the scorer's reasons to wrong outcomes, where they cost a call.
func (s *State) Explain(ctx context.Context, wrong []measure.Outcome) error {
	if s.search.Explain == nil {
		return nil
	}
	return s.search.Explain(ctx, wrong)
}

// Learn rows are scored a block at a time, and only so many.
const learnBlock, learnLimit = 12, 60

// LearnOutcomes returns the best candidate's outcomes on learn rows, adding blocks until there are enough.
func (s *State) LearnOutcomes(ctx context.Context, enough func([]measure.Outcome) bool) ([]measure.Outcome, error) {
	search := s.search
	if !search.HeldOut {
		return search.Best.Outcomes, nil
	}
	rows := search.Best.Candidate.Unseen(false)
	var outcomes []measure.Outcome
	for block := range slices.Chunk(rows[:min(len(rows), learnLimit)], learnBlock) {
		more, err := search.Best.Candidate.RunUnseen(ctx, block)
		if err != nil {
			return nil, err
		}
		if outcomes = append(outcomes, more...); enough(outcomes) {
			break
		}
	}
	return outcomes, nil
}
