// Package catalog keeps the versions of prompts in one SQLite file.
//
// Versions are numbered from 1 for each name and model. A version never
// changes and a number is never used twice, but scores can be added to a
// version, and tags such as "production" can be moved between versions.
//
// A ref is "name@3", "name@production", or "name" for the newest version that was
// added or that a tuning run ended with.
// Model names fold as Ollama's do, so "Llama3.2" is "llama3.2:latest". Where a
// method takes a name and a model, the model may be "" if the name has only one.
// Each model has its own tags, and a tag with no model follows its latest move on any.
package catalog

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"io/fs"

	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/internal/sqlitedb"
)

// Errors that callers can test for with [errors.Is].
var (
	// ErrNotFound reports an unknown name, model, version or tag.
	ErrNotFound = errors.New("not found")
	// ErrAmbiguous reports a name that has several models, where none was given.
	ErrAmbiguous = errors.New("several models")
	// ErrInvalid reports a name, tag, ref, score or import that is not well formed.
	ErrInvalid = refs.ErrInvalid
	// ErrTagged reports a version that cannot be deleted because a tag points to it.
	ErrTagged = errors.New("tagged")

	// ErrNoCatalog reports that there is no catalog to open, or no folder to create it in.
	ErrNoCatalog = sqlitedb.ErrNotExist
	// ErrNotCatalog reports a file that is something else. It is left unchanged.
	ErrNotCatalog = sqlitedb.ErrForeign
	// ErrNewerFormat reports a catalog or an export that a newer release wrote.
	ErrNewerFormat = sqlitedb.ErrNewer
	// ErrReadOnly reports a write to a catalog that is read-only, or was opened so.
	ErrReadOnly = sqlitedb.ErrReadOnly
)

var errorf = errkind.Errorf

//go:embed migrations
var migrations embed.FS

var schema = sqlitedb.Schema{Kind: "catalog", ApplicationID: 0x50546361 /* PTca */, Migrations: migrations, OldestReadable: 1}

// A Catalog is an open catalog file. It is safe for concurrent use, and caches
// nothing: what another process writes is seen by the next call.
type Catalog struct {
	db *sqlitedb.DB
	// The statements behind Get, which apps call on every request.
	getNumber, getTag *sql.Stmt
}

// Open opens the catalog at path for reading and writing. It creates the file,
// or brings an older one up to date, if need be.
func Open(ctx context.Context, path string) (*Catalog, error) {
	db, err := sqlitedb.Open(ctx, path, schema)
	if err != nil {
		return nil, err
	}
	return prepare(ctx, db)
}

// OpenReadOnly opens the catalog at path, which may be in a read-only folder.
// It never creates or migrates a file.
func OpenReadOnly(ctx context.Context, path string) (*Catalog, error) {
	db, err := sqlitedb.OpenReadOnly(ctx, path, schema)
	if err != nil {
		return nil, err
	}
	return prepare(ctx, db)
}

// OpenFS opens a catalog in an [embed.FS], or another file system that does not
// change, read-only.
func OpenFS(ctx context.Context, fsys fs.FS, name string) (*Catalog, error) {
	db, err := sqlitedb.OpenFS(ctx, fsys, name, schema)
	if err != nil {
		return nil, err
	}
	return prepare(ctx, db)
}

func prepare(ctx context.Context, db *sqlitedb.DB) (*Catalog, error) {
	c := &Catalog{db: db}
	var errs [2]error
	c.getNumber, errs[0] = db.PrepareContext(ctx, selectNumber)
	c.getTag, errs[1] = db.PrepareContext(ctx, selectTag)
	if err := errors.Join(errs[:]...); err != nil {
		db.Close()
		return nil, db.Explain(err)
	}
	return c, nil
}

// Close closes the catalog.
func (c *Catalog) Close() error { return c.db.Close() }
