package data

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runlog"
)

// CountLooks returns how many finished runs of the names have given a verdict on most of these rows.
func CountLooks(ctx context.Context, a app.App, rows []dataset.Row, names ...string) (looks int, err error) {
	err = a.ReadRunLog(ctx, func(log *runlog.Log) error {
		runs, err := log.Runs(ctx)
		for _, run := range runs {
			if err != nil || run.Summary == nil || run.State == runlog.Running || !slices.Contains(names, run.Name) {
				continue
			}
			var split dataset.Split
			if split, err = log.Rows(ctx, run.ID); 2*len(dataset.Overlap(rows, split.Test)) > len(rows) {
				looks++
			}
		}
		return err
	})
	return looks, err
}
