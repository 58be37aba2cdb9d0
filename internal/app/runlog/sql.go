package runlog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"time"

	"github.com/prompttune/prompttune/internal/sqlitedb"
)

// The names of a run's parts.
const (
	partSettings = "settings"
	partSeal     = "seal"
	partResult   = "result"
	partRows     = "rows"
	partOrigins  = "origins"
	partShape    = "shape"
	partBaseline = "baseline outcomes"
	partBest     = "best outcomes"
	partSearch   = "search outcomes"
	partQuestion = "question"
	partStanding = "standing"
	partNotes    = "notes"
)

// readPart decodes a part into v, and leaves v alone if the run has no such part.
func (l *Log) readPart(ctx context.Context, id, name string, v any) error {
	err := l.db.QueryRowContext(ctx, `SELECT value FROM parts WHERE run = ? AND name = ?`, id, name).Scan(asJSON{v})
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return l.db.Explain(err)
}

// A statement is SQL with its arguments.
type statement struct {
	query string
	args  []any
}

func stmt(query string, args ...any) statement { return statement{query, args} }

func putPart(id, name string, v any) statement {
	return stmt(`INSERT OR REPLACE INTO parts (run, name, value) VALUES (?, ?, ?)`, id, name, asJSON{v})
}

// write runs statements as one transaction. It goes on when ctx is cancelled:
// an interrupted run has the most need of its last writes.
func (l *Log) write(ctx context.Context, statements ...statement) error {
	return l.db.Write(context.WithoutCancel(ctx), func(tx *sql.Tx) error {
		for _, s := range statements {
			var err error
			if prepared, ok := l.prepared[s.query]; ok {
				_, err = tx.Stmt(prepared).Exec(s.args...)
			} else {
				_, err = tx.Exec(s.query, s.args...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// collect returns a value for each row of a query.
func collect[T any](ctx context.Context, l *Log, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	all, err := sqlitedb.All(ctx, l.db, scan, query, args...)
	return all, l.db.Explain(err)
}

// asJSON carries a Go value to or from a TEXT column.
type asJSON struct{ v any }

func (j asJSON) Value() (driver.Value, error) {
	data, err := json.Marshal(j.v)
	return string(data), err
}

func (j asJSON) Scan(src any) error {
	text, _ := src.(string)
	return json.Unmarshal([]byte(text), j.v)
}

// asTime reads a time that now wrote.
type asTime struct{ t *time.Time }

func (a asTime) Scan(src any) (err error) {
	text, _ := src.(string)
	*a.t, err = time.Parse(time.RFC3339, text)
	return err
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }
