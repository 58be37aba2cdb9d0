// Package runs finds past runs of either kind, resumes them and deletes them.
package runs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/refine"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	loop "github.com/prompttune/prompttune/tuner/refine"
)

// List returns every run, newest first.
func List(ctx context.Context, a app.App) ([]runlog.Run, error) {
	runs := []runlog.Run{}
	err := a.ReadRunLog(ctx, func(log *runlog.Log) (err error) {
		runs, err = log.Runs(ctx)
		return err
	})
	return runs, err
}

// A Stored is a run as the run log has it. The settings are those of its kind.
type Stored struct {
	runlog.Tuning
	TuneSettings   tune.Settings
	RefineSettings refine.Settings
	RefineResult   refine.Result
	// own is set by [Find] for a run that this user began.
	own bool
}

// Find reads the run with an ID, or else the newest run of that name.
func Find(ctx context.Context, a app.App, id string) (run Stored, err error) {
	log, err := runlog.OpenReadOnly(ctx, a.RunLogPath())
	if errors.Is(err, fs.ErrNotExist) {
		return run, app.Invalidf("there is no run %q: %w; if it used another catalog, name that with --catalog", id, err)
	} else if err != nil {
		return run, err
	}
	defer log.Close()
	run, err = Read(ctx, log, id)
	run.own = err == nil && log.IsOwn(ctx, run.ID, a.Secret)
	return run, err
}

// Read is [Find] in a log that is open.
func Read(ctx context.Context, log *runlog.Log, id string) (run Stored, err error) {
	if run.Tuning, err = log.Tuning(ctx, id); err != nil {
		return run, err
	}
	if run.Kind == runlog.KindTune {
		return run, log.Settings(ctx, run.ID, &run.TuneSettings)
	}
	run.RefineResult = refine.Result{Run: run.ID, Model: run.Model, Result: loop.Result{Steps: []loop.Step{}}}
	err = cmp.Or(log.Settings(ctx, run.ID, &run.RefineSettings), log.Result(ctx, run.ID, &run.RefineResult))
	run.RefineResult.State = run.State
	return run, err
}

// Resume replays a run from its stored rows and replies, and goes on with it. It returns the result of the run's kind.
func Resume(ctx context.Context, a app.App, req spec.Resume) (tuned *tune.Result, refined *refine.Result, err error) {
	if err := req.Check(); err != nil {
		return nil, nil, err
	}
	run, err := Find(ctx, a, req.Run)
	if err == nil && !run.own {
		err = run.admit(a, req)
	}
	switch {
	case err != nil:
	case run.State == runlog.Running:
		err = busy(run.ID)
	case run.Kind == runlog.KindRefine:
		refined, err = refine.Resume(ctx, a, run.Run, run.RefineSettings, run.RefineResult, req)
	default:
		tuned, err = tune.Resume(ctx, a, run.Tuning, run.TuneSettings, req)
	}
	return tuned, refined, err
}

// admit checks that a request gives again what somebody else's run would reach. Its commands then start where the user is.
func (run *Stored) admit(a app.App, req spec.Resume) error {
	if s := &run.RefineSettings; run.Kind == runlog.KindRefine {
		s.Dir, s.Scoring.Dir = a.Dir, a.Dir
		return req.CheckForeign(a, run.ID, spec.Reach{Commands: s.MCP, Scoring: s.Scoring, Models: s.Models})
	}
	job := &run.TuneSettings.Spec
	job.Program.Dir, job.Scoring.Dir = a.Dir, a.Dir
	return req.CheckForeign(a, run.ID, job.Reach())
}

// WithRequest returns a version with the request to the mutator that made it, if the run log has that.
func WithRequest(ctx context.Context, a app.App, v catalog.Version) (catalog.Version, error) {
	if v.Run == "" || v.Request != "" {
		return v, nil
	}
	err := a.ReadRunLog(ctx, func(log *runlog.Log) error {
		steps, err := log.Steps(ctx, v.Run)
		if i := slices.IndexFunc(steps, func(s runlog.Step) bool { return s.Number == v.Step && s.Kept && s.Move == v.Move }); i >= 0 {
			v.Request = steps[i].Request
		}
		return err
	})
	return v, err
}
