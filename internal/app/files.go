package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/versions/aimu"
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
		return nil, Invalidf("%s is a catalog of the Python package aimu, and was left as it is: copy it into a new one with prompttune import %[1]s --catalog prompttune.db", a.Catalog)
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

// Files reads the user's own files of a version.
func (a App) Files(ctx context.Context, id catalog.ID) (files []catalog.File, err error) {
	err = a.WithCatalog(ctx, ReadCatalog, func(cat *catalog.Catalog) (err error) {
		files, err = cat.Files(ctx, id)
		return err
	})
	return files, err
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
		log.CacheLimit, log.Secret = limit, a.Secret
	}
	return log, err
}

// ReadRunLog calls read with the run log, if there is one.
func (a App) ReadRunLog(ctx context.Context, read func(*runlog.Log) error) error {
	log, err := runlog.OpenReadOnly(ctx, a.RunLogPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer log.Close()
	return read(log)
}
