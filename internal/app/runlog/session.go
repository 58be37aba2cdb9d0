package runlog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/prompttune/prompttune/internal/filelock"
)

// A Session is one process's hold on a run, and the only way to write to it.
// It is safe for concurrent use.
type Session struct {
	// Run is the run as it was before this session began.
	Run Run

	log    *Log
	unlock func() error
	// secret is nil for a run that is somebody else's, which a resume does not make one's own.
	secret func() []byte

	mu      sync.Mutex
	journal map[key]string
}

// Begin records a new run, gives it an ID, and locks it. The settings are
// stored as JSON, and must hold all that a resume needs.
func (l *Log) Begin(ctx context.Context, run Run, settings any) (*Session, error) {
	return l.begin(ctx, run, func(id string) []statement { return putSettings(id, settings, l.Secret) })
}

func (l *Log) begin(ctx context.Context, run Run, with func(id string) []statement) (*Session, error) {
	run.ID, run.State = newID(), Running
	unlock, err := filelock.Lock(l.lockPath(run.ID))
	if err != nil {
		return nil, l.db.Explain(err)
	}
	insert := stmt(`INSERT INTO runs (id, kind, name, model, digest, task, metric, source, state, created_at, updated_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?10, ?10)`,
		run.ID, run.Kind, run.Name, run.Model, run.Digest, run.Task, run.Metric, run.Source, run.State, now())
	if err := l.write(ctx, append([]statement{insert}, with(run.ID)...)...); err != nil {
		return nil, errors.Join(err, unlock())
	}
	return &Session{Run: run, log: l, unlock: unlock, secret: l.Secret, journal: map[key]string{}}, nil
}

// lockPath names a run's lock, which is how a killed run is told from a slow one.
func (l *Log) lockPath(id string) string { return l.realPath + "-" + id + ".lock" }

// newID returns a short ID that is easy to read and type. It is random, because
// versions carry it into other people's catalogs.
func newID() string {
	const letters = "bcdfghjkmnpqrstvwxz23456789"
	id := make([]byte, 7)
	rand.Read(id)
	for i, b := range id {
		id[i] = letters[int(b)%len(letters)]
	}
	return string(id)
}

// Resume locks a run that [Log.Get] would find, and marks it as running. Check
// first whatever may refuse the resume. It fails with [ErrNotFound] or [ErrBusy].
func (l *Log) Resume(ctx context.Context, id string) (*Session, error) {
	run, err := l.find(ctx, id)
	if err != nil {
		return nil, err
	}
	unlock, err := filelock.Lock(l.lockPath(run.ID))
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", run.ID, err)
	}
	s := &Session{log: l, unlock: unlock}
	if l.IsOwn(ctx, run.ID, l.Secret) {
		s.secret = l.Secret
	}
	if s.Run, err = l.find(ctx, run.ID); err == nil {
		s.journal, err = l.readJournal(ctx, run.ID)
	}
	if err == nil {
		err = l.write(ctx, setState(run.ID, Running, nil))
	}
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	if s.Run.State == Running {
		s.Run.State = Interrupted
	}
	return s, nil
}

// Close frees the run. If End was not called, the run shows as interrupted.
func (s *Session) Close() error { return s.unlock() }

// SaveSettings replaces the run's settings, as when a resume raises a limit.
func (s *Session) SaveSettings(ctx context.Context, settings any) error {
	return s.log.write(ctx, putSettings(s.Run.ID, settings, s.secret)...)
}

// SaveResult replaces the run's result, which is stored as JSON.
func (s *Session) SaveResult(ctx context.Context, result any) error {
	return s.log.write(ctx, putPart(s.Run.ID, partResult, result))
}

// SaveNotes replaces the notes on the run's models and servers, which a replay would not find again.
func (s *Session) SaveNotes(ctx context.Context, notes []string) error {
	return s.log.write(ctx, putPart(s.Run.ID, partNotes, notes))
}

// Notes returns what [Session.SaveNotes] last stored for the run.
func (s *Session) Notes(ctx context.Context) (notes []string, err error) {
	err = s.log.readPart(ctx, s.Run.ID, partNotes, &notes)
	return notes, err
}

// SaveProgress shows other processes how far the run has come.
func (s *Session) SaveProgress(ctx context.Context, p Progress) error {
	return s.log.write(ctx, stmt(`UPDATE runs SET progress = ?, updated_at = ? WHERE id = ?`, asJSON{p}, now(), s.Run.ID))
}

// AddFeedback stores what a person said after a step.
func (s *Session) AddFeedback(ctx context.Context, afterStep int, text string) error {
	return s.log.write(ctx,
		stmt(`INSERT INTO feedback (run, after_step, text, created_at) VALUES (?, ?, ?, ?)`, s.Run.ID, afterStep, text, now()),
		putPart(s.Run.ID, partQuestion, nil))
}

// End records the state in which the session leaves the run, and the cause if
// it failed. A run that is [Done] has no more use for its journal, and keeps only the keys, by which [Log.Delete] finds its cached replies.
func (s *Session) End(ctx context.Context, state State, cause error) error {
	statements := []statement{setState(s.Run.ID, state, cause)}
	if state == Done {
		statements = append(statements, stmt(`UPDATE journal SET value = '' WHERE run = ?`, s.Run.ID))
	}
	return s.log.write(ctx, statements...)
}

// Discard removes a run that was refused before its first step.
func (s *Session) Discard(ctx context.Context) error {
	return s.log.write(ctx, deleteRun(s.Run.ID)...)
}

func setState(id string, state State, cause error) statement {
	message := ""
	if state == Failed && cause != nil {
		message = cause.Error()
	}
	return stmt(`UPDATE runs SET state = ?, error = ?, updated_at = ? WHERE id = ?`, state, message, now(), id)
}
