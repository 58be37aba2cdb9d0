package sqlitedb

import (
	"errors"
	"fmt"

	"github.com/prompttune/prompttune/internal/errkind"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// The kinds of error, for [errors.Is].
var (
	ErrNotExist = errors.New("no such file")
	ErrForeign  = errors.New("the file is of another kind")
	ErrNewer    = errors.New("the file was written by a newer release")
	ErrOlder    = errors.New("the file was written by an older release")
	ErrReadOnly = errors.New("the file is read-only")
)

func (db *DB) notExist() error {
	return errkind.Errorf(ErrNotExist, "there is no %s at %s", db.schema.Kind, db.path)
}

func (db *DB) foreign() error {
	return errkind.Errorf(ErrForeign, "%s is not a prompttune %s, and was left as it is", db.path, db.schema.Kind)
}

// Explain turns an error of SQLite's into one that names the file and what to
// do. Other errors, and nil, come back as they are.
func (db *DB) Explain(err error) error {
	file := "the " + db.schema.Kind + " " + db.path
	switch resultCode(err) {
	case sqlite3.SQLITE_OK:
		return err
	case sqlite3.SQLITE_NOTADB:
		return db.foreign()
	case sqlite3.SQLITE_READONLY:
		return errkind.Errorf(ErrReadOnly, "cannot write to %s: the file or its folder is read-only", file)
	case sqlite3.SQLITE_CANTOPEN:
		return fmt.Errorf("cannot open %s: check the permissions of the file and its folder, and that the disk has room", file)
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("cannot write to %s: the disk is full; free some space and try again", file)
	case sqlite3.SQLITE_IOERR:
		return fmt.Errorf("cannot use %s: the disk failed, is full or is over a quota (%s)", file, err.Error())
	case sqlite3.SQLITE_BUSY:
		return fmt.Errorf("another process has kept %s locked: try again when it has finished", file)
	case sqlite3.SQLITE_CORRUPT:
		return fmt.Errorf("%s is damaged: restore it from a copy", file)
	}
	return fmt.Errorf("%s: %w", file, err)
}

// resultCode returns the primary result code of an error of SQLite's, and SQLITE_OK for any other.
func resultCode(err error) int {
	var e *sqlite.Error
	if errors.As(err, &e) {
		return e.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}
