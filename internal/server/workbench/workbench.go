// Package workbench keeps what people make in the web pages: uploaded files, the
// labels given to their rows, and a queue of jobs on them. All of it is in one
// folder beside the catalog. Callers name things by ID, never by path, and every
// job uses the one model server that the workbench was made with.
package workbench

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/sqlitedb"
	"github.com/prompttune/prompttune/llm"
)

// Errors that callers can test for with [errors.Is], beside those of [app.IsBadInput].
var (
	ErrNotFound = errors.New("not found")
	ErrTooLarge = errors.New("too large")
	// ErrConflict reports a request that the state of a job or an upload rules out for now.
	ErrConflict = errors.New("conflict")
)

func invalidf(format string, args ...any) error {
	return errkind.Errorf(app.ErrInvalid, format, args...)
}

//go:embed migrations
var migrations embed.FS

var schema = sqlitedb.Schema{Kind: "index of uploads", ApplicationID: 'P'<<24 | 'T'<<16 | 'U'<<8 | 'P', Migrations: migrations, WAL: true}

// A Workbench is safe for concurrent use. It makes its folder when it first has something to keep.
type Workbench struct {
	// MaxUpload limits one uploaded file, and MaxStored all of them, in bytes. Change them before the workbench is used.
	MaxUpload, MaxStored int64

	app    app.App
	server spec.Models
	dir    string

	opening sync.Mutex
	db      *sqlitedb.DB

	queue queue

	settingUp  sync.Mutex
	desks      *lru.Cache[deskKey, *desk]
	correcting sync.Mutex
}

// New returns the workbench of an app's catalog.
func New(a app.App, server spec.Models) *Workbench {
	a.OnEvent, a.AskForFeedback, a.AskAboutDraft = nil, nil, nil                    // a run that has a question waits
	server.RetryTime = max(server.RetryTime, llm.DefaultRetryTime)                  // nobody is waiting for a job's reply
	desks, _ := lru.NewWithEvict(mostDesks, func(_ deskKey, d *desk) { d.close() }) // it fails only for a size under 1
	return &Workbench{desks: desks, MaxUpload: 64 << 20, MaxStored: 2 << 30, app: a, server: server, dir: strings.TrimSuffix(a.Catalog, ".db") + ".uploads"}
}

// Close interrupts the jobs, which a later workbench can resume, and closes the files.
func (w *Workbench) Close() error {
	w.queue.close()
	w.desks.Purge()
	w.opening.Lock()
	defer w.opening.Unlock()
	if w.db == nil {
		return nil
	}
	return w.db.Close()
}

// Models lists the server's models.
func (w *Workbench) Models(ctx context.Context) (models.Names, error) {
	return models.List(ctx, w.app, w.server)
}

// index returns the database. It is nil if there is none yet, unless create is set.
func (w *Workbench) index(ctx context.Context, create bool) (_ *sqlitedb.DB, err error) {
	w.opening.Lock()
	defer w.opening.Unlock()
	if w.db != nil {
		return w.db, nil
	}
	path := filepath.Join(w.dir, "index.db")
	if _, err := os.Stat(path); err != nil && !create {
		return nil, nil
	}
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return nil, err
	}
	w.db, err = sqlitedb.Open(ctx, path, schema)
	return w.db, err
}

// write runs a transaction. It goes on when ctx ends: a stopped job must record that it stopped.
func (w *Workbench) write(ctx context.Context, f func(*sql.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	db, err := w.index(ctx, true)
	if err != nil {
		return err
	}
	return db.Write(ctx, f)
}

func (w *Workbench) exec(ctx context.Context, query string, args ...any) error {
	return w.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(query, args...)
		return err
	})
}

// load decodes the one column of JSON that a query selects.
func load[T any](ctx context.Context, w *Workbench, query string, args ...any) ([]T, error) {
	db, err := w.index(ctx, false)
	if db == nil {
		return nil, err
	}
	all, err := sqlitedb.All(ctx, db, func(rows *sql.Rows, v *T) error {
		var text string
		if err := rows.Scan(&text); err != nil {
			return err
		}
		return json.Unmarshal([]byte(text), v)
	}, query, args...)
	return all, db.Explain(err)
}

func newID() string { return strings.ToLower(rand.Text()[:10]) }

var isID = regexp.MustCompile(`^[a-z2-7]{10}$`).MatchString
