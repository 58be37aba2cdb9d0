// Package runlog keeps runs in a SQLite file beside the catalog: their settings,
// rows, steps, outcomes and feedback, and the cache of replies and vectors.
//
// A resume is a replay, so a run that can be resumed keeps a journal of all that
// it got from models and scorers. The cache only saves later runs from paying
// again, and may be emptied at any time.
package runlog

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/filelock"
	"github.com/prompttune/prompttune/internal/sqlitedb"
)

// Errors that callers can test for with [errors.Is].
var (
	// ErrNotFound reports a run that the log does not have.
	ErrNotFound = errors.New("there is no run")
	// ErrBusy reports a run that another process is driving.
	ErrBusy = filelock.ErrHeld
)

//go:embed migrations
var migrations embed.FS

var schema = sqlitedb.Schema{Kind: "run log", ApplicationID: 'P'<<24 | 'T'<<16 | 'R'<<8 | 'L', Migrations: migrations, OldestReadable: 1, WAL: true}

// A Log is an open run log. It is safe for concurrent use, and many processes may share its file.
type Log struct {
	// CacheLimit is the most bytes that the cache may hold; past it, the oldest
	// replies go. Change it before the log is used.
	CacheLimit int64
	// Secret gives the bytes by which [Log.IsOwn] will know the runs that are begun here. Set it before the log is used.
	Secret func() []byte

	path     string // as the user named it
	realPath string // the same for every name of the file
	db       *sqlitedb.DB
	prepared map[string]*sql.Stmt // by query

	// flushing is held while one batch is written, and batching while the next is changed.
	batching, flushing sync.Mutex
	next               *batch
}

// PathFor returns the path of the run log that goes with a catalog: prompts.runs.db for prompts.db.
func PathFor(catalog string) string { return strings.TrimSuffix(catalog, ".db") + ".runs.db" }

// Open opens the run log at path, and creates or migrates it if need be.
func Open(ctx context.Context, path string) (*Log, error) {
	db, err := sqlitedb.Open(ctx, path, schema)
	if err != nil {
		return nil, err
	}
	return newLog(ctx, path, db)
}

// OpenReadOnly opens a run log only to read it. If there is none, the error is [fs.ErrNotExist].
func OpenReadOnly(ctx context.Context, path string) (*Log, error) {
	db, err := sqlitedb.OpenReadOnly(ctx, path, schema)
	if errors.Is(err, sqlitedb.ErrNotExist) {
		return nil, errkind.Errorf(fs.ErrNotExist, "%w", err)
	} else if err != nil {
		return nil, err
	}
	return newLog(ctx, path, db)
}

func newLog(ctx context.Context, path string, db *sqlitedb.DB) (*Log, error) {
	l := &Log{CacheLimit: DefaultCacheLimit, path: path, db: db, next: new(batch)}
	l.prepared = map[string]*sql.Stmt{}
	var err error
	l.realPath, err = filepath.EvalSymlinks(path)
	for _, query := range []string{selectCached, insertCached, insertJournal, evictCached} {
		if err == nil {
			l.prepared[query], err = db.PrepareContext(ctx, query)
		}
	}
	if err != nil {
		return nil, errors.Join(l.db.Explain(err), db.Close())
	}
	return l, nil
}

// Close closes the log.
func (l *Log) Close() error { return l.db.Explain(l.db.Close()) }
