package workbench

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/spec/scorerspec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/tuner"
)

// StartTune queues a run on an upload, with its columns and labels as they are when its turn comes.
// A request may name no file, server or scorer, so the job's are replaced with the workbench's own.
func (w *Workbench) StartTune(ctx context.Context, u Upload, job spec.Spec) (Job, error) {
	if err := cmp.Or(refs.CheckName(job.Name), w.confined(job).Check()); err != nil {
		return Job{}, err
	}
	if err := w.checkModels(ctx, job.Models); err != nil {
		return Job{}, err
	}
	return w.submit(ctx, Job{Title: "Tune " + job.Name + " on " + job.Models.Task.Name, Upload: u.ID, Tune: &job})
}

// confined returns a job with the workbench's servers, no test file, and no scorer but a judge's criteria.
func (w *Workbench) confined(job spec.Spec) spec.Spec {
	asked, criteria := job.Models, job.Scoring.Criteria
	job.Test, job.Models, job.Scoring = data.Source{}, w.server, spec.DefaultScoring
	job.Models.Task.Name, job.Models.Embedder.Name, job.Scoring.Criteria = asked.Task.Name, asked.Embedder.Name, criteria
	if job.Search.Plain || asked.Embedder.Name == spec.NoModel { // the workbench's server for embeddings is not needed
		job.Models.Embedder = spec.Model{Name: asked.Embedder.Name}
	}
	return job
}

func (w *Workbench) checkModels(ctx context.Context, m spec.Models) error {
	names, err := w.Models(ctx)
	switch {
	case err != nil:
		return err
	case !slices.Contains(names.Chat, m.Task.Name):
		return invalidf("the server has no chat model %q: choose one from the list", m.Task.Name)
	case m.Embedder.Named() && !slices.Contains(names.Embedding, m.Embedder.Name):
		return invalidf("the server has no embedding model %q: choose one from the list", m.Embedder.Name)
	}
	return nil
}

func (w *Workbench) tune(ctx context.Context, a app.App, job Job) (result *tune.Result, err error) {
	u, err := w.Upload(ctx, job.Upload)
	if err != nil {
		return nil, err
	}
	entries, err := w.entries(ctx, u)
	if err != nil {
		return nil, err
	}
	req := w.confined(*job.Tune)
	err = w.withData(u, entries, func(file data.Source, opts dataset.Options) (err error) {
		req.Data, req.Read = file, opts
		result, err = tune.Run(ctx, a, req)
		return err
	})
	return result, err
}

// A Resume goes on with a run. Feedback or Accept answers its question, and a run that
// stopped at a limit gets as much again.
type Resume struct {
	Feedback string `json:"feedback,omitempty"`
	Accept   bool   `json:"accept,omitempty"`
}

// StartResume queues the rest of a tuning run, wherever it was begun.
func (w *Workbench) StartResume(ctx context.Context, id string, r Resume) (Job, error) {
	run, err := runs.Find(ctx, w.app, id)
	if err == nil {
		err = w.checkResume(run)
	}
	switch r.Feedback = strings.TrimSpace(r.Feedback); {
	case err != nil:
		return Job{}, err
	case run.State == runlog.Running || run.State == runlog.Done:
		return Job{}, invalidf("run %s is %s, so there is nothing to resume", run.ID, run.State)
	case tune.NeedsFeedback(run.Tuning) && r.Feedback == "":
		return Job{}, invalidf("run %s has used the steps that its feedback gave it: write some more", run.ID)
	case run.State == runlog.Waiting && r == Resume{}:
		return Job{}, invalidf("run %s is waiting for feedback: write some, or accept the best prompt so far", run.ID)
	}
	job, err := w.submit(ctx, Job{Title: "Resume " + run.Name + " on " + run.Model, Run: run.ID, Resume: &r})
	if err != nil {
		return job, err
	}
	// This job takes the place of earlier attempts that came to nothing.
	return job, w.exec(ctx, `DELETE FROM jobs WHERE value ->> 'run' = ? AND id != ? AND upload IS NULL AND value ->> 'began' IS NULL`, run.ID, job.ID)
}

// CheckResume says why a run can be resumed only at the terminal, if that is so.
func (w *Workbench) CheckResume(ctx context.Context, id string) error {
	run, err := runs.Find(ctx, w.app, id)
	if err != nil {
		return err
	}
	return w.checkResume(run)
}

func (w *Workbench) checkResume(run runs.Stored) error {
	if run.Kind != runlog.KindTune {
		return invalidf("run %s is one of %s, which only prompttune resume can go on with", run.ID, run.Kind)
	} else if reason := w.terminalOnly(run.TuneSettings.Spec); reason != "" {
		return invalidf("run %s %s, so only prompttune resume can go on with it", run.ID, reason)
	}
	return nil
}

// terminalOnly keeps a request from starting a program, or reaching a server, that a stored run names. It says what the run does, or returns "".
func (w *Workbench) terminalOnly(s spec.Spec) string {
	specs, err := scorerspec.Parse(s.Scoring.Scorers)
	switch {
	case err != nil:
		return "has a scorer that is not known here"
	case s.Program.Given():
		return "runs a program"
	case slices.ContainsFunc(specs, func(named scorerspec.Spec) bool { return named.Name == scorerspec.Command }):
		return "is scored by a command"
	case slices.ContainsFunc(spec.Roles[1:], func(role *spec.Role) bool {
		stored, own := role.In(&s.Models), role.In(&w.server)
		return stored.HasServer() && (stored.Host != own.Host || stored.API != own.API)
	}):
		return "uses a further model server"
	}
	return ""
}

func (w *Workbench) resume(ctx context.Context, a app.App, job Job) (*tune.Result, error) {
	run, err := runs.Find(ctx, a, job.Run)
	if err == nil {
		err = w.checkResume(run)
	}
	if err != nil {
		return nil, err
	}
	req := spec.Resume{Run: run.ID, Feedback: job.Resume.Feedback, Accept: job.Resume.Accept, Host: &w.server.Task.Host, API: &w.server.Task.API}
	req.Servers = w.server
	if limits := run.TuneSettings.Spec.Search; run.State == runlog.Stopped && run.Result != nil && req.Feedback == "" {
		switch run.Result.StopReason {
		case tuner.StopIterations:
			req.MaxIterations = new(2 * limits.MaxIterations)
		case tuner.StopCalls:
			req.MaxCalls = new(2 * limits.MaxCalls)
		case tuner.StopTokens:
			req.MaxTokens = new(2 * limits.MaxTokens)
		case tuner.StopTime:
			req.MaxTime = &limits.MaxTime
		}
	}
	result, _, err := runs.Resume(ctx, a, req)
	return result, err
}
