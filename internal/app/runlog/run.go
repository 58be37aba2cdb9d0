package runlog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/prompttune/prompttune/internal/filelock"
	"github.com/prompttune/prompttune/tuner"
)

// The kinds of run.
const (
	KindTune   = "tune"
	KindRefine = "refine"
)

// A State says whether a run is going, and if not, why.
type State string

// The states of a run. All but Done can be resumed once no process drives the run.
const (
	Running     State = "running"
	Waiting     State = "waiting"     // for a person's feedback
	Interrupted State = "interrupted" // by a signal, or because its process died
	Failed      State = "failed"
	Stopped     State = "stopped" // at a limit, which a resume may raise
	Done        State = "done"
)

// A Run is the heading of one run: what a list of runs shows.
type Run struct {
	ID     string `json:"run"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Model  string `json:"model"`
	Digest string `json:"digest"`
	Task   string `json:"task,omitempty"`
	Metric string `json:"metric,omitempty"`
	// Source is the data file, as it was named.
	Source string `json:"source,omitempty"`
	State  State  `json:"state"`
	// Error is why the run failed.
	Error string `json:"error,omitempty"`
	// Summary is nil until a tuning run has its verdict.
	Summary   *Summary  `json:"summary,omitempty"`
	Progress  Progress  `json:"progress"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// A Summary is a tuning run's result in brief.
type Summary struct {
	// Version is the catalog's number for the best prompt.
	Version  int           `json:"version"`
	Verdict  tuner.Verdict `json:"verdict"`
	ScoredOn string        `json:"scored_on"`
	Baseline float64       `json:"baseline"`
	Best     float64       `json:"best"`
}

// Progress is how far a run's latest sweep over rows had come, as [tuner.Progress] says it.
type Progress struct {
	Stage string      `json:"stage"`
	Done  int         `json:"done"`
	Total int         `json:"total"`
	Usage tuner.Usage `json:"usage"`
}

// Feedback is what a person told a run.
type Feedback struct {
	// AfterStep is the number of the last step before the run asked.
	AfterStep int `json:"after_step"`
	// Text is "" where the person accepted the best so far.
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at"`
}

// Runs returns every run, newest first.
func (l *Log) Runs(ctx context.Context) ([]Run, error) {
	runs, err := l.selectRuns(ctx, "ORDER BY rowid DESC")
	for i := 0; err == nil && i < len(runs); i++ {
		runs[i], err = l.withTrueState(ctx, runs[i])
	}
	return runs, err
}

// Get returns the run with an ID, or else the newest run of that name. It fails with [ErrNotFound].
func (l *Log) Get(ctx context.Context, id string) (Run, error) {
	run, err := l.find(ctx, id)
	if err != nil {
		return Run{}, err
	}
	return l.withTrueState(ctx, run)
}

func (l *Log) find(ctx context.Context, id string) (Run, error) {
	runs, err := l.selectRuns(ctx, "WHERE ?1 IN (id, name) ORDER BY id = ?1 DESC, rowid DESC LIMIT 1", id)
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, fmt.Errorf("%w %q in %s", ErrNotFound, id, l.path)
	}
	return runs[0], nil
}

// withTrueState marks a run as interrupted if its process died before it could say so.
func (l *Log) withTrueState(ctx context.Context, run Run) (Run, error) {
	if run.State != Running || filelock.Held(l.lockPath(run.ID)) {
		return run, nil
	}
	run, err := l.find(ctx, run.ID) // it may have ended since it was read
	if run.State == Running {
		run.State = Interrupted
	}
	return run, err
}

func (l *Log) selectRuns(ctx context.Context, clause string, args ...any) ([]Run, error) {
	const query = `SELECT id, kind, name, model, digest, task, metric, source, state, error, summary, progress, created_at, updated_at FROM runs `
	return collect(ctx, l, func(rows *sql.Rows, r *Run) error {
		return rows.Scan(&r.ID, &r.Kind, &r.Name, &r.Model, &r.Digest, &r.Task, &r.Metric, &r.Source, &r.State, &r.Error,
			asJSON{&r.Summary}, asJSON{&r.Progress}, asTime{&r.CreatedAt}, asTime{&r.UpdatedAt})
	}, query+clause, args...)
}

// Settings decodes a run's settings, whose shape is up to its kind, into v.
func (l *Log) Settings(ctx context.Context, id string, v any) error {
	return l.readPart(ctx, id, partSettings, v)
}

// Result decodes a run's latest result into v, and leaves v alone if it has none.
func (l *Log) Result(ctx context.Context, id string, v any) error {
	return l.readPart(ctx, id, partResult, v)
}

// Feedback returns what people told a run, oldest first.
func (l *Log) Feedback(ctx context.Context, id string) ([]Feedback, error) {
	return collect(ctx, l, func(rows *sql.Rows, f *Feedback) error {
		return rows.Scan(&f.AfterStep, &f.Text, asTime{&f.CreatedAt})
	}, `SELECT after_step, text, created_at FROM feedback WHERE run = ? ORDER BY rowid`, id)
}
