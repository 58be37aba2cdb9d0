package catalog

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"

	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/internal/sqlitedb"
	"github.com/prompttune/prompttune/internal/text/neardup"
)

// UsedRows returns an opaque record of the rows that any version of the names,
// or any ancestor of one, has learned or validated on. It holds fingerprints and no
// texts. Give it to a split, in dataset.SplitOptions, to keep those rows out of the test.
func (c *Catalog) UsedRows(ctx context.Context, names ...string) (record []byte, err error) {
	err = c.db.Read(ctx, func(tx *sql.Tx) error {
		var all [][]byte
		for _, name := range names {
			records, err := findRecords(ctx, tx, `p.name = ?`, name)
			if err != nil {
				return err
			}
			all = append(all, records...)
		}
		joined, err := neardup.ParseRecord(all...)
		record = joined.Bytes()
		return err
	})
	return record, err
}

// AddUsedRows joins a record, as [Catalog.UsedRows] gives it, to that of one version.
func (c *Catalog) AddUsedRows(ctx context.Context, id ID, record []byte) error {
	return c.db.Write(ctx, func(tx *sql.Tx) error {
		l, number, err := locate(ctx, tx, refs.Ref{Name: id.Name, Number: id.Number}, id.Model)
		if err != nil {
			return err
		}
		return l.addUsedRows(ctx, tx, number, record)
	})
}

// findRecords returns the distinct records of the versions v, of lines p, that meet a condition.
func findRecords(ctx context.Context, tx *sql.Tx, where string, args ...any) ([][]byte, error) {
	if format, err := storedFormat(ctx, tx); err != nil || format < 2 { // format 1 has none
		return nil, err
	}
	return sqlitedb.Column[[]byte](ctx, tx, `SELECT record FROM row_records WHERE hash IN
		(SELECT u.hash FROM prompts p JOIN versions v ON v.prompt_id = p.id JOIN used_rows u ON u.version_id = v.id WHERE `+where+`)`, args...)
}

// recordOf returns a version's record, or nil.
func recordOf(ctx context.Context, tx *sql.Tx, id ID) ([]byte, error) {
	records, err := findRecords(ctx, tx, `p.name = ? AND p.model_key = ? AND v.number = ?`, id.Name, modelname.Key(id.Model), id.Number)
	if len(records) == 0 {
		return nil, err
	}
	return records[0], err
}

// addUsedRows joins records to the one that a version has.
func (l line) addUsedRows(ctx context.Context, tx *sql.Tx, number int, records ...[]byte) error {
	id := ID{l.name, l.model, number}
	own, err := recordOf(ctx, tx, id)
	if err != nil {
		return err
	}
	joined, err := neardup.ParseRecord(append(records, own)...)
	if err != nil {
		return errorf(ErrInvalid, "%s cannot be stored: %w", id.Ref(), err)
	} else if len(joined) == 0 {
		return nil
	}
	record := joined.Bytes()
	hash := fmt.Sprintf("%x", sha256.Sum256(record))
	if _, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO row_records VALUES (?, ?)`, hash, record); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `INSERT OR REPLACE INTO used_rows VALUES (`+versionID+`, ?3)`, l.id, number, hash); err != nil || own == nil {
		return err
	}
	return dropUnusedRecords(ctx, tx)
}

func dropUnusedRecords(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM row_records WHERE hash NOT IN (SELECT hash FROM used_rows)`)
	return err
}
