package runlog

import (
	"context"
	"database/sql"
	"errors"
)

// An Output is a file as a command wrote it.
type Output struct{ Command, Hash string }

// SaveOutput records what was written to an absolute path.
func (l *Log) SaveOutput(ctx context.Context, path string, o Output) error {
	return l.write(ctx, stmt(`INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)`, path, o.Command, o.Hash))
}

// Output returns what was last written to an absolute path, or the zero Output. It fails in a log of format 1.
func (l *Log) Output(ctx context.Context, path string) (o Output, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT command, hash FROM outputs WHERE path = ?`, path).Scan(&o.Command, &o.Hash)
	if errors.Is(err, sql.ErrNoRows) {
		return o, nil
	}
	return o, l.db.Explain(err)
}
