package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/naming/modelname"
)

// Of returns the tuning runs of a name for a model. It fails if one of them is going.
func Of(ctx context.Context, a app.App, name, model string) ([]runlog.Run, error) {
	runs, err := List(ctx, a)
	runs = slices.DeleteFunc(runs, func(run runlog.Run) bool {
		return run.Kind != runlog.KindTune || run.Name != name || modelname.Key(run.Model) != modelname.Key(model)
	})
	if i := slices.IndexFunc(runs, func(run runlog.Run) bool { return run.State == runlog.Running }); i >= 0 {
		return nil, busy(runs[i].ID)
	}
	return runs, err
}

func busy(run string) error {
	return fmt.Errorf("run %s: %w; wait for that to end, or stop it", run, runlog.ErrBusy)
}

// Delete removes runs and their rows from the run log. The versions that they stored stay in the catalog.
func Delete(ctx context.Context, a app.App, runs ...runlog.Run) error {
	if len(runs) == 0 {
		return nil
	}
	if err := a.WithCatalog(ctx, app.ChangeCatalog, func(cat *catalog.Catalog) error { return recordSeenRows(ctx, a, cat) }); err != nil && !errors.Is(err, catalog.ErrNoCatalog) {
		return err
	}
	log, err := a.OpenRunLog(ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	var ids []string
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return log.Delete(ctx, ids...)
}

// recordSeenRows gives the catalog fingerprints of the used rows that only the run log knows, before the log drops them.
func recordSeenRows(ctx context.Context, a app.App, cat *catalog.Catalog) error {
	names, err := cat.Names(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		used, err := data.FindUsedRows(ctx, a, name)
		if err != nil {
			return err
		} else if len(used.Rows) == 0 {
			continue
		}
		record, err := used.Joined()
		if err != nil {
			return err
		}
		versions, err := cat.History(ctx, name, "")
		for i := 0; err == nil && i < len(versions); i++ {
			err = cat.AddUsedRows(ctx, versions[i].ID, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
