package runlog

import (
	"context"
	"fmt"

	"github.com/prompttune/prompttune/internal/filelock"
)

// Delete removes runs with all their rows, steps, feedback and cached replies, and the rows that [Log.Seen]
// gives. Nothing of them stays in the file. If one of the runs is going, it fails with [ErrBusy] and removes none.
func (l *Log) Delete(ctx context.Context, ids ...string) error {
	statements := []statement{stmt(`DELETE FROM seen`)}
	for _, id := range ids {
		unlock, err := filelock.Lock(l.lockPath(id))
		if err != nil {
			return fmt.Errorf("run %s: %w", id, err)
		}
		defer unlock() //nolint:errcheck // a lock file that stays behind holds no lock
		statements = append(append(statements, stmt(`DELETE FROM cache WHERE key IN (SELECT key FROM journal WHERE run = ?)`, id)), deleteRun(id)...)
	}
	if err := l.write(ctx, statements...); err != nil {
		return err
	}
	return l.compact(ctx)
}

func deleteRun(id string) (statements []statement) {
	for _, table := range []string{"journal", "feedback", "steps", "parts"} {
		statements = append(statements, stmt(`DELETE FROM `+table+` WHERE run = ?`, id))
	}
	return append(statements, stmt(`DELETE FROM runs WHERE id = ?`, id))
}

// compact writes the file anew and empties its write-ahead log, since both keep the bytes of what was deleted.
func (l *Log) compact(ctx context.Context) error {
	_, err := l.db.ExecContext(ctx, `VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	return l.db.Explain(err)
}
