package sqlitedb_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/prompttune/prompttune/internal/sqlitedb"
)

const createNotes = `CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')`

func schemaOf(migrations ...string) sqlitedb.Schema {
	fsys := fstest.MapFS{}
	for i, script := range migrations {
		fsys[fmt.Sprintf("migrations/%03d.sql", i+1)] = &fstest.MapFile{Data: []byte(script)}
	}
	return sqlitedb.Schema{Kind: "notebook", ApplicationID: 7, Migrations: fsys}
}

func open(t *testing.T, path string, schema sqlitedb.Schema) *sqlitedb.DB {
	t.Helper()
	db, err := sqlitedb.Open(t.Context(), path, schema)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func wantColumn(t *testing.T, db *sqlitedb.DB, query string, want ...string) {
	t.Helper()
	if got, err := sqlitedb.Column[string](t.Context(), db, query); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

func TestMigrations(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd #%41 name.db")
	open(t, path, schemaOf(createNotes))
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	const insert = `INSERT INTO notes VALUES ('new')`
	if _, err := sqlitedb.OpenReadOnly(t.Context(), path, schemaOf(createNotes, insert)); !errors.Is(err, sqlitedb.ErrOlder) {
		t.Errorf("read-only: %v", err)
	}
	if _, err := sqlitedb.Open(t.Context(), path, schemaOf(createNotes, insert, "no SQL")); err == nil {
		t.Error("a broken migration passed")
	}
	for range 2 {
		wantColumn(t, open(t, path, schemaOf(createNotes, insert)), `SELECT text FROM notes`, "kept", "new")
	}
	if _, err := sqlitedb.Open(t.Context(), path, schemaOf(createNotes)); !errors.Is(err, sqlitedb.ErrNewer) {
		t.Errorf("an older release: %v", err)
	}
}

// SQLite ignores a misspelt pragma.
func TestPragmasReachEveryConnection(t *testing.T) {
	for wal, want := range map[bool]string{false: "delete 2 1 60000", true: "wal 1 1 60000"} {
		schema, path := schemaOf(createNotes), filepath.Join(t.TempDir(), "notes.db")
		schema.WAL = wal
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				db, err := sqlitedb.Open(t.Context(), path, schema)
				if err != nil {
					t.Error(err)
					return
				}
				defer db.Close()
				db.SetMaxIdleConns(0) // so that the next query gets a new one
				wantColumn(t, db, `SELECT concat_ws(' ', journal_mode, synchronous, foreign_keys, timeout)
					FROM notes, pragma_journal_mode, pragma_synchronous, pragma_foreign_keys, pragma_busy_timeout`, want)
			})
		}
		wg.Wait()
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "notes.db"), schemaOf(createNotes))
	err := db.Write(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.Exec(`PRAGMA max_page_count = 4; DELETE FROM notes; INSERT INTO notes VALUES (zeroblob(100000))`)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "notes.db: the disk is full") {
		t.Errorf("got %v", err)
	}
	wantColumn(t, db, `SELECT text FROM notes`, "kept")
}
