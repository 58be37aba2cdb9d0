package task

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// Review looks at what a judge has rewarded. It has the judge rate the
// references of the few rows where the best prompt's replies are least like
// them, and leaves a note if the references do not come out clearly ahead. A test
// before the search cannot show this: it does not know what the model will write.
func (t judgedTask) Review(ctx context.Context, s *climb.Search) error {
	const enough, unlike, clearly = 4, 0.75, 0.05
	if s.Runner.Budget.Unforeseen.Calls == 0 {
		return nil
	}
	likeness := func(o measure.Outcome) float64 { return words.Overlap(o.Answer.Text, o.Row.Want[dataset.Answer]) }
	strays := slices.DeleteFunc(slices.Clone(s.Best.Outcomes), func(o measure.Outcome) bool {
		return o.Unscored || o.Answer.Problem != "" || o.Row.Want[dataset.Answer] == "" || likeness(o) >= unlike
	})
	if len(strays) < enough {
		return nil
	}
	slices.SortStableFunc(strays, func(a, b measure.Outcome) int { return cmp.Compare(likeness(a), likeness(b)) })
	s.Runner.Begin("check the judge", enough)
	var lines []int
	for _, stray := range strays[:enough] {
		reference := measure.Outcome{Row: stray.Row}
		reference.Answer.Text = stray.Row.Want[dataset.Answer]
		if err := t.rate(meter.With(ctx, s.Runner.Send), s.Best.Prompt.Text, &reference); errors.As(err, new(runner.LimitError)) {
			return nil
		} else if err != nil {
			return err
		}
		if !reference.Unscored && reference.Score < stray.Score+clearly {
			lines = append(lines, stray.Row.Line)
		}
	}
	if 2*len(lines) >= enough {
		s.Note("Of the %d replies that are least like their references, the judge rates %d about as high as the reference itself, or higher (%s). "+
			"Read those replies. If they are bad, the judge rewards the wrong thing: use a larger judge, or add a scorer that compares with the reference.", enough, len(lines), climb.LineList(lines))
	}
	return nil
}
