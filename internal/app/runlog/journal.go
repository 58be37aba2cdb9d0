package runlog

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/prompttune/prompttune/scorer"
)

// Recorded returns what call gave the first time that this run put request to
// source, and calls it only if there was no such time. It is how a replay gets
// the same answers from things that no digest describes. Errors are not recorded.
func Recorded[T any](ctx context.Context, s *Session, source string, request any, call func() (T, error)) (T, error) {
	var result T
	k, err := keyOf(source, request)
	if err != nil {
		return result, err
	}
	if stored, ok := s.recall(k); ok {
		err := json.Unmarshal([]byte(stored), &result)
		return result, err
	}
	if result, err = call(); err != nil {
		return result, err
	}
	data, err := json.Marshal(result)
	if err != nil {
		return result, err
	}
	return result, s.log.store(ctx, entry{key: k, value: string(data), session: s})
}

// Scorer returns an outside scorer whose results are [Recorded] under its name.
func (s *Session) Scorer(name string, outside scorer.Scorer) scorer.Scorer {
	return scorer.Func(func(ctx context.Context, c scorer.Case) (scorer.Result, error) {
		return Recorded(ctx, s, "scorer "+name, c, func() (scorer.Result, error) { return outside.Score(ctx, c) })
	})
}

// recall looks in the run's journal. A nil session recalls nothing.
func (s *Session) recall(k key) (string, bool) {
	if s == nil {
		return "", false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	value, ok := s.journal[k]
	return value, ok
}

func (s *Session) remember(k key, value string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.journal[k] = value
}

func (l *Log) readJournal(ctx context.Context, id string) (map[key]string, error) {
	entries, err := collect(ctx, l, func(rows *sql.Rows, e *entry) error {
		var k []byte
		err := rows.Scan(&k, &e.value)
		copy(e.key[:], k)
		return err
	}, `SELECT key, value FROM journal WHERE run = ? AND value != ''`, id)
	journal := make(map[key]string, len(entries))
	for _, e := range entries {
		journal[e.key] = e.value
	}
	return journal, err
}
