// Package tuner improves a prompt, or the texts of a program, by trying changes on labelled rows,
// and measures the gain on rows that the search never saw.
//
// It is the front of five packages, where its types are documented: climb is the search, move the
// changes that it tries, task the kinds of job, measure the scores, and runner the requests and their budget.
package tuner

import (
	"context"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/modelinfo"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/train"
)

// Tune improves start for a task, and scores the winner once on the split's test
// rows. The tasks of this package give a bare start their labels or fields, and a
// text if it has none.
//
// A search is a function of its arguments, the models' replies and a person's
// feedback: with the same replies, it takes the same steps. The result holds the
// best so far even beside an error.
func Tune(ctx context.Context, t Task, model llm.Model, start prompt.Prompt, split dataset.Split, settings Settings) (Result, error) {
	if settings.Model == (llm.Info{}) {
		info, err := modelinfo.Of(ctx, model)
		if err != nil {
			return Result{}, err
		}
		settings.Model = info
	}
	s, err := train.NewSearch(t, model, start, split, settings)
	if err != nil {
		return Result{}, err
	}
	return s.Run(ctx)
}
