// Package runlog keeps runs in a SQLite file beside the catalog: their settings,
// rows, steps, outcomes and feedback, and the cache of replies.
//
// A resume is a replay, so a run that can be resumed keeps a journal of all that
// it got from models and scorers. The cache only saves later runs from paying
// again, and may be emptied at any time.
package runlog

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	_ "modernc.org/sqlite"
)

// Errors that callers can test for with [errors.Is].
var (
	// ErrNotFound reports a run that the log does not have.
	ErrNotFound = errors.New("there is no run")
	// ErrBusy reports a run that another process is driving.
	ErrBusy = errors.New("another process is driving it")
)

//go:embed migrations/001_runs.sql
var schema string

// A Log is an open run log. It is safe for concurrent use, and many processes may share its file.
type Log struct {
	// CacheLimit is the most bytes that the cache may hold; past it, the oldest
	// replies go. Change it before the log is used.
	CacheLimit int64

	path     string // as the user named it
	realPath string // the same for every name of the file
	db       *sql.DB
	lookUp   *sql.Stmt

	writing            sync.Mutex // spares this process's writers SQLite's sleep-and-retry
	batching, flushing sync.Mutex
	next               *batch
}

// PathFor returns the path of the run log that goes with a catalog: prompts.runs.db for prompts.db.
func PathFor(catalog string) string { return strings.TrimSuffix(catalog, ".db") + ".runs.db" }

// Open opens the run log at path, and creates or migrates it if need be.
func Open(ctx context.Context, path string) (*Log, error) {
	abs, _ := filepath.Abs(path)
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: abs, RawQuery: "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)"}).String())
	if err == nil {
		_, err = db.ExecContext(ctx, strings.NewReplacer("TABLE ", "TABLE IF NOT EXISTS ", "INDEX ", "INDEX IF NOT EXISTS ").Replace(schema))
	}
	if err != nil {
		return nil, err
	}
	return newLog(ctx, path, db)
}

// OpenReadOnly opens a run log only to read it. If there is none, the error is [fs.ErrNotExist].
func OpenReadOnly(ctx context.Context, path string) (*Log, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return Open(ctx, path)
}

func newLog(ctx context.Context, path string, db *sql.DB) (*Log, error) {
	l := &Log{CacheLimit: DefaultCacheLimit, path: path, db: db, next: new(batch)}
	var err error
	if l.realPath, err = filepath.EvalSymlinks(path); err == nil {
		l.lookUp, err = db.PrepareContext(ctx, `SELECT reply FROM cache WHERE key = ?`)
	}
	if err != nil {
		return nil, errors.Join(l.wrap(err), db.Close())
	}
	return l, nil
}

// Close closes the log.
func (l *Log) Close() error { return l.wrap(errors.Join(l.lookUp.Close(), l.db.Close())) }
