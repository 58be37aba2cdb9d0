// Package sqlitedb opens prompttune's SQLite files. It checks that a file is of
// the kind asked for before it changes a byte, and brings it up to date.
package sqlitedb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/prompttune/prompttune/internal/errkind"
	sqlite3 "modernc.org/sqlite/lib"
	"modernc.org/sqlite/vfs"
)

// A Schema describes one kind of file.
type Schema struct {
	// Kind names it in errors, as in "catalog".
	Kind string
	// ApplicationID marks files of this kind.
	ApplicationID int32
	// Migrations holds migrations/*.sql. They run in the order of their names,
	// and a file's format is the number of them that it has had.
	Migrations fs.FS
	// OldestReadable, if set, is the oldest format that can be read without a migration.
	OldestReadable int
	// WAL chooses the write-ahead log, which makes commits cheap, over the
	// rollback journal, which lets a file be embedded or read in a read-only folder.
	WAL bool
}

// A DB is an open file. It is safe for concurrent use.
type DB struct {
	*sql.DB
	path     string
	schema   Schema
	readOnly bool
	embedded *vfs.FS
	// writing queues this process's writers, which SQLite would make poll.
	writing sync.Mutex
	gaps    readGaps
}

const (
	busyMilliseconds = 60_000
	maxConnections   = 8
)

// Open opens a file for reading and writing, and migrates it if need be, or creates it for its owner alone.
func Open(ctx context.Context, path string, schema Schema) (*DB, error) {
	db := &DB{path: path, schema: schema}
	settings := url.Values{"_txlock": {"immediate"}, "_pragma": {"foreign_keys(1)", "synchronous(full)"}}
	if schema.WAL {
		settings["_pragma"] = []string{"foreign_keys(1)", "synchronous(normal)"}
	}
	createPrivate(path)
	if err := db.connectFile(settings); err != nil {
		return nil, err
	}
	return db.checked(db.migrate(ctx))
}

// creating keeps others from opening a file while it is created: closing it would drop their locks on it.
var creating sync.Mutex

// createPrivate creates a missing file for its owner alone. SQLite gives its journals the
// same mode, and says what is wrong if the file cannot be created.
func createPrivate(path string) {
	creating.Lock()
	defer creating.Unlock()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
			file.Close()
		}
	}
}

// OpenReadOnly opens a file that it will not create, migrate or write to.
func OpenReadOnly(ctx context.Context, path string, schema Schema) (*DB, error) {
	db := &DB{path: path, schema: schema, readOnly: true}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, db.notExist()
	}
	// With mode=ro, SQLite could not undo what a killed writer left half done, and
	// would refuse to read. With mode=rw it still opens a write-protected file.
	if err := db.connectFile(url.Values{"mode": {"rw"}, "_pragma": {"query_only(1)"}}); err != nil {
		return nil, err
	}
	err := db.requireReadable(ctx)
	if code := resultCode(err); schema.WAL && (code == sqlite3.SQLITE_READONLY || code == sqlite3.SQLITE_CANTOPEN) {
		// A reader must create the write-ahead log, which a read-only folder forbids. Where there is none, the file is whole.
		if _, statErr := os.Stat(path + "-wal"); errors.Is(statErr, fs.ErrNotExist) {
			db.Close()
			if err = db.connectFile(url.Values{"immutable": {"1"}, "mode": {"ro"}}); err == nil {
				err = db.requireReadable(ctx)
			}
		}
	}
	return db.checked(err)
}

// OpenFS opens a file of fsys, read-only. The file must not change while it is open.
func OpenFS(ctx context.Context, fsys fs.FS, name string, schema Schema) (*DB, error) {
	db := &DB{path: name, schema: schema, readOnly: true}
	if _, err := fs.Stat(fsys, name); err != nil {
		return nil, db.notExist()
	}
	vfsName, embedded, err := vfs.New(fsys)
	if err != nil {
		return nil, db.Explain(err)
	}
	db.embedded = embedded
	settings := url.Values{"vfs": {vfsName}, "mode": {"ro"}, "_pragma": {"temp_store(memory)"}}
	if err := db.connect(url.URL{Opaque: url.PathEscape(name)}, settings); err != nil {
		return nil, errors.Join(err, embedded.Close())
	}
	return db.checked(db.requireReadable(ctx))
}

// OpenForeign opens another program's file, read-only, and checks nothing.
func OpenForeign(path string) (*DB, error) {
	db := &DB{path: path, schema: Schema{Kind: "database"}, readOnly: true}
	if err := db.connectFile(url.Values{"mode": {"ro"}}); err != nil {
		return nil, err
	}
	return db, nil
}

func (db *DB) connectFile(settings url.Values) error {
	abs, err := filepath.Abs(db.path)
	if err != nil {
		return db.Explain(err)
	}
	switch info, err := os.Stat(abs); {
	case err != nil:
	case info.IsDir():
		return errkind.Errorf(ErrForeign, "%s is a folder, not a %s", db.path, db.schema.Kind)
	case !info.Mode().IsRegular(), info.Size() == 1: // SQLite would take either for an empty database, and write to it
		return db.foreign()
	}
	if _, err := os.Stat(filepath.Dir(abs)); errors.Is(err, fs.ErrNotExist) {
		return errkind.Errorf(ErrNotExist, "cannot create the %s %s: its folder does not exist", db.schema.Kind, db.path)
	}
	if abs = filepath.ToSlash(abs); !strings.HasPrefix(abs, "/") {
		abs = "/" + abs // a drive letter
	}
	return db.connect(url.URL{Path: abs}, settings)
}

// connect puts the settings in the address, so that they reach every pooled connection.
func (db *DB) connect(address url.URL, settings url.Values) (err error) {
	settings.Add("_pragma", fmt.Sprintf("busy_timeout(%d)", busyMilliseconds))
	address.Scheme, address.RawQuery = "file", settings.Encode()
	if db.DB, err = sql.Open("sqlite", address.String()); err != nil {
		return db.Explain(err)
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	return nil
}

func (db *DB) checked(err error) (*DB, error) {
	if err != nil {
		db.Close()
		return nil, db.Explain(err)
	}
	return db, nil
}

// Close closes the file.
func (db *DB) Close() error {
	err := db.DB.Close()
	if db.embedded != nil {
		err = errors.Join(err, db.embedded.Close())
	}
	return err
}

// Write runs f in a transaction that holds the write lock from its start, and
// commits it if f returns nil. Errors pass through [DB.Explain].
func (db *DB) Write(ctx context.Context, f func(*sql.Tx) error) error {
	if db.readOnly {
		return errkind.Errorf(ErrReadOnly, "the %s %s was opened read-only", db.schema.Kind, db.path)
	}
	db.writing.Lock()
	defer db.writing.Unlock()
	return db.transact(ctx, nil, f)
}

// Read runs f in a transaction that sees one state of the file.
func (db *DB) Read(ctx context.Context, f func(*sql.Tx) error) error {
	db.BeginRead()
	defer db.EndRead()
	return db.transact(ctx, &sql.TxOptions{ReadOnly: true}, f)
}

func (db *DB) transact(ctx context.Context, opts *sql.TxOptions, f func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, opts)
	if err != nil {
		return db.Explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := f(tx); err != nil {
		return db.Explain(err)
	}
	return db.Explain(tx.Commit())
}

// A Querier is a [DB] or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// All runs a query, and returns what scan makes of each row.
func All[T any](ctx context.Context, q Querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// Column runs a query of one column.
func Column[T any](ctx context.Context, q Querier, query string, args ...any) ([]T, error) {
	return All(ctx, q, func(rows *sql.Rows, item *T) error { return rows.Scan(item) }, query, args...)
}
