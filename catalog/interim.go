package catalog

import (
	"context"
	"database/sql"

	"github.com/prompttune/prompttune/internal/naming/refs"
)

// EndWith records that a run ended with a version that it stored as [Version.Interim],
// so that the name alone can mean that version.
func (c *Catalog) EndWith(ctx context.Context, id ID) error {
	return c.db.Write(ctx, func(tx *sql.Tx) error {
		l, number, err := locate(ctx, tx, refs.Ref{Name: id.Name, Number: id.Number}, id.Model)
		if err != nil {
			return err
		}
		return l.setInterim(ctx, tx, number, false)
	})
}

func (l line) setInterim(ctx context.Context, tx *sql.Tx, number int, interim bool) error {
	query := `DELETE FROM interim WHERE version_id = ` + versionID
	if interim {
		query = `INSERT INTO interim VALUES (` + versionID + `)`
	}
	_, err := tx.ExecContext(ctx, query, l.id, number)
	return err
}

// storedFormat returns the file's format. A file that is only read is never migrated, so it may be an earlier one.
func storedFormat(ctx context.Context, tx *sql.Tx) (format int, err error) {
	err = tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&format)
	return format, err
}

// isInterim returns an SQL condition that holds for the interim rows v of versions.
func isInterim(ctx context.Context, tx *sql.Tx) (string, error) {
	format, err := storedFormat(ctx, tx)
	if format < 3 { // it has none
		return `FALSE`, err
	}
	return `EXISTS (SELECT 1 FROM interim WHERE version_id = v.id)`, err
}

// current returns the number that the name alone means: the newest version that
// is not interim, or while there is no such version, the newest of all.
func (l line) current(ctx context.Context, tx *sql.Tx) (number int, err error) {
	interim, err := isInterim(ctx, tx)
	if err == nil {
		err = tx.QueryRowContext(ctx, `SELECT coalesce(
			(SELECT number FROM versions v WHERE prompt_id = ?1 AND NOT `+interim+` ORDER BY number DESC LIMIT 1),
			(SELECT max(number) FROM versions WHERE prompt_id = ?1))`, l.id).Scan(&number)
	}
	return number, err
}
