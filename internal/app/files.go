package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/aimu"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/tuner/refine"
)

// A CatalogMode says what a request does to the catalog.
type CatalogMode int

// The ways to open a catalog.
const (
	ReadCatalog   CatalogMode = iota // reads a catalog that exists
	ChangeCatalog                    // changes a catalog that exists
	AddToCatalog                     // creates the catalog if need be
)

// OpenCatalog opens the catalog. The caller closes it.
func (a App) OpenCatalog(ctx context.Context, mode CatalogMode) (*catalog.Catalog, error) {
	open := catalog.OpenReadOnly
	if mode == AddToCatalog {
		open = catalog.Open
	}
	cat, err := open(ctx, a.Catalog)
	switch {
	case errors.Is(err, catalog.ErrNoCatalog) && mode != AddToCatalog:
		return nil, fmt.Errorf("%w: make one with prompttune tune, add or import, or name another with --catalog", err)
	case errors.Is(err, catalog.ErrNotCatalog) && aimu.IsCatalog(ctx, a.Catalog):
		return nil, invalidf("%s is a catalog of the Python package aimu, and was left as it is: copy it into a new one with prompttune import %[1]s --catalog prompttune.db", a.Catalog)
	case errors.Is(err, catalog.ErrNotCatalog):
		return nil, fmt.Errorf("%w: name another file with --catalog", err)
	case err == nil && mode == ChangeCatalog:
		cat.Close()
		return catalog.Open(ctx, a.Catalog)
	}
	return cat, err
}

// WithCatalog calls f with the open catalog.
func (a App) WithCatalog(ctx context.Context, mode CatalogMode, f func(*catalog.Catalog) error) error {
	cat, err := a.OpenCatalog(ctx, mode)
	if err != nil {
		return err
	}
	defer cat.Close()
	if err = f(cat); errors.Is(err, catalog.ErrAmbiguous) {
		return fmt.Errorf("%w with --model", err)
	}
	return err
}

// Version reads one version. The model may be "" if the name has only one.
func (a App) Version(ctx context.Context, ref, model string) (v catalog.Version, err error) {
	err = a.WithCatalog(ctx, ReadCatalog, func(cat *catalog.Catalog) (err error) {
		v, err = cat.Get(ctx, ref, model)
		return err
	})
	return v, err
}

// VersionPreferring reads ref for the model if that model has it, and else as if no model was named.
func (a App) VersionPreferring(ctx context.Context, ref, model string) (catalog.Version, error) {
	v, err := a.Version(ctx, ref, model)
	if errors.Is(err, catalog.ErrNotFound) {
		return a.Version(ctx, ref, "")
	}
	return v, err
}

// RunLogPath returns the path of the run log beside the catalog.
func (a App) RunLogPath() string { return runlog.PathFor(a.Catalog) }

// OpenRunLog opens the run log for writing, and creates it if need be.
func (a App) OpenRunLog(ctx context.Context) (log *runlog.Log, err error) {
	var limit int64 = runlog.DefaultCacheLimit
	if a.CacheLimit != nil {
		if limit, err = a.CacheLimit(); err != nil {
			return nil, err
		}
	}
	if log, err = runlog.Open(ctx, a.RunLogPath()); err == nil {
		log.CacheLimit = limit
	}
	return log, err
}

// readRunLog calls read with the run log, if there is one.
func (a App) readRunLog(ctx context.Context, read func(*runlog.Log) error) error {
	log, err := runlog.OpenReadOnly(ctx, a.RunLogPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer log.Close()
	return read(log)
}

// Runs returns every run, newest first.
func (a App) Runs(ctx context.Context) ([]runlog.Run, error) {
	runs := []runlog.Run{}
	err := a.readRunLog(ctx, func(log *runlog.Log) (err error) {
		runs, err = log.Runs(ctx)
		return err
	})
	return runs, err
}

// A StoredRun is a run as the run log has it. The settings are those of its kind.
type StoredRun struct {
	runlog.Tuning
	TuneSettings   TuneSettings
	RefineSettings RefineSettings
	RefineResult   RefineResult
}

// FindRun reads the run with an ID, or else the newest run of that name.
func (a App) FindRun(ctx context.Context, id string) (run StoredRun, err error) {
	log, err := runlog.OpenReadOnly(ctx, a.RunLogPath())
	if errors.Is(err, fs.ErrNotExist) {
		return run, invalidf("there is no run %q: %w; if it used another catalog, name that with --catalog", id, err)
	} else if err != nil {
		return run, err
	}
	defer log.Close()
	return ReadRun(ctx, log, id)
}

// ReadRun is [App.FindRun] in a log that is open.
func ReadRun(ctx context.Context, log *runlog.Log, id string) (run StoredRun, err error) {
	if run.Tuning, err = log.Tuning(ctx, id); err != nil {
		return run, err
	}
	if run.Kind == runlog.KindTune {
		err = log.Settings(ctx, run.ID, &run.TuneSettings)
		run.TuneSettings.upgrade()
		return run, err
	}
	run.RefineResult = RefineResult{Run: run.ID, Model: run.Model, Result: refine.Result{Steps: []refine.Step{}}}
	err = cmp.Or(log.Settings(ctx, run.ID, &run.RefineSettings), log.Result(ctx, run.ID, &run.RefineResult))
	run.RefineResult.State = run.State
	return run, err
}

// WithRequest returns a version with the request to the mutator that made it, if the run log has that.
func (a App) WithRequest(ctx context.Context, v catalog.Version) (catalog.Version, error) {
	if v.Run == "" || v.Request != "" {
		return v, nil
	}
	err := a.readRunLog(ctx, func(log *runlog.Log) error {
		steps, err := log.Steps(ctx, v.Run)
		if i := slices.IndexFunc(steps, func(s runlog.Step) bool { return s.Number == v.Step && s.Kept && s.Move == v.Move }); i >= 0 {
			v.Request = steps[i].Request
		}
		return err
	})
	return v, err
}
