package data

import (
	"context"
	"fmt"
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

// ManyLooks says that test rows have been looked at many times before, or returns "" if they have not.
func ManyLooks(looks int) string {
	const many = 3
	if looks < many {
		return ""
	}
	return fmt.Sprintf("These test rows have been looked at many times: %d earlier runs and edits were scored on them. "+
		"Trying until a score rises fits the prompt to those rows, so confirm the result on new ones.", looks)
}
