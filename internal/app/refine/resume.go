package refine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/tuner"
	loop "github.com/prompttune/prompttune/tuner/refine"
)

// Resume replays a run, whose result so far is last, and goes on with it.
func Resume(ctx context.Context, a app.App, run runlog.Run, s Settings, last Result, req spec.Resume) (*Result, error) {
	answer := loop.Decision{Feedback: req.Feedback, Accept: req.Accept}
	answered := answer != loop.Decision{}
	if n := len(s.Answers); n > 0 && s.Answers[n-1].Feedback == req.Feedback && (run.State == runlog.Failed || run.State == runlog.Interrupted) {
		answered = false // the same request again, after it was cut short
	}
	switch {
	case req.MaxTime != nil:
		return nil, app.Invalidf("run %s is one of refine, which has no --max-time", run.ID)
	case answered && run.State != runlog.Waiting && run.State != runlog.Stopped:
		return nil, app.Invalidf("run %s is not waiting for feedback: it is %s", run.ID, run.State)
	case req.Accept && last.Draft == "":
		return nil, app.Invalidf("run %s has no draft to accept", run.ID)
	case run.State == runlog.Done:
		last.Usage.Calls, last.Usage.Cached = 0, last.Usage.Calls+last.Usage.Cached
		return &last, nil
	case answered:
		s.Answers = append(s.Answers, answer)
	}
	if used := last.Usage; len(s.Answers) == 0 { // after feedback, the limits count from there
		if err := req.CheckCovers(run.ID, last.Iterations, used.Calls+used.Cached+used.ToolCalls, used.Tokens); err != nil {
			return nil, err
		}
	}
	s.changeLimits(req.Limits(tuner.Settings{}))
	s.Models = req.Models(s.Models)

	r := &refinement{Session: models.New(a, s.Models), stored: s}
	defer r.Close()
	if err := r.connectAll(ctx); err != nil {
		return nil, err
	}
	if r.model.Info.Digest != run.Digest || r.stored.CriticDigest != s.CriticDigest {
		return nil, app.Invalidf("a model of run %s has changed since the run began, so it cannot go on; see its drafts with: prompttune runs %[1]s", run.ID)
	}
	if _, err := r.Begin(ctx, func(log *runlog.Log) (*runlog.Session, error) { return log.Resume(ctx, run.ID) }); err != nil {
		return nil, err
	}
	if !r.Log.Run.UpdatedAt.Equal(run.UpdatedAt) { // another resume came between, so s is stale
		return nil, cmp.Or(r.Log.End(ctx, r.Log.Run.State, nil), fmt.Errorf("run %s: %w", run.ID, runlog.ErrBusy))
	}
	if err := r.save(ctx, answered, len(last.Steps)); err != nil {
		return nil, err
	}
	// The last round is sent again, for what follows to make sense.
	r.replayed = slices.IndexFunc(last.Steps, func(step loop.Step) bool { return step.Round >= last.Iterations })
	return r.finish(ctx)
}

// changeLimits replaces the limits since the last feedback. Those before it must
// stay, or a replay would ask for that feedback at another step.
func (s *Settings) changeLimits(given tuner.Settings) {
	limits := &s.Limits
	for i := range s.Answers {
		s.Answers[i].Limits = cmp.Or(s.Answers[i].Limits, *limits)
		limits = &s.Answers[i].Limits
	}
	limits.MaxIterations = cmp.Or(given.MaxIterations, limits.MaxIterations)
	limits.MaxCalls, limits.MaxTokens = cmp.Or(given.MaxCalls, limits.MaxCalls), cmp.Or(given.MaxTokens, limits.MaxTokens)
}
