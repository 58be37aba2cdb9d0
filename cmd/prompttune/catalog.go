package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/prompttune/prompttune/catalog"
)

func init() {
	badInput = append(badInput, catalog.ErrNotFound, catalog.ErrAmbiguous, catalog.ErrInvalid, catalog.ErrTagged,
		catalog.ErrNoCatalog, catalog.ErrNotCatalog, catalog.ErrNewerFormat)
}

// catalogMode says what a command does to the catalog.
type catalogMode int

const (
	catalogRead   catalogMode = iota // reads a catalog that exists
	catalogChange                    // changes a catalog that exists
	catalogWrite                     // adds to a catalog, which it creates if need be
)

// openCatalog opens the catalog that --catalog names. The caller closes it.
func (a *app) openCatalog(ctx context.Context, mode catalogMode) (*catalog.Catalog, error) {
	path := a.catalogPath()
	open := catalog.Open
	if mode != catalogWrite {
		open = catalog.OpenReadOnly
	}
	cat, err := open(ctx, path)
	switch {
	case errors.Is(err, catalog.ErrNoCatalog) && mode != catalogWrite:
		return nil, fmt.Errorf("%w: make one with prompttune tune, add or import, or name another with --catalog", err)
	case errors.Is(err, catalog.ErrNotCatalog):
		return nil, fmt.Errorf("%w: name another file with --catalog", err)
	case err == nil && mode == catalogChange:
		cat.Close()
		return catalog.Open(ctx, path)
	}
	return cat, err
}

// getVersion reads one version from the catalog. The model may be "" if the name has only one.
func (a *app) getVersion(ctx context.Context, ref, model string) (catalog.Version, error) {
	cat, err := a.openCatalog(ctx, catalogRead)
	if err != nil {
		return catalog.Version{}, err
	}
	defer cat.Close()
	v, err := cat.Get(ctx, ref, model)
	return v, withModelHint(err)
}

// withModelHint names the flag that settles which model is meant.
func withModelHint(err error) error {
	if errors.Is(err, catalog.ErrAmbiguous) {
		return fmt.Errorf("%w with --model", err)
	}
	return err
}
