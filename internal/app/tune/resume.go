package tune

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner"
)

// Resume replays a run from its stored rows and replies, and goes on with it.
func Resume(ctx context.Context, a app.App, t runlog.Tuning, stored Settings, req spec.Resume) (*Result, error) {
	afterStep, open := outOfTries(t)
	answered := req.Feedback != "" && open || req.Accept && t.Question != nil
	if (req.Feedback != "" || req.Accept) && !answered && !t.WasLastTold(req.Feedback) {
		return nil, app.Invalidf("run %s is not waiting for feedback: it is %s", t.ID, t.State)
	}
	before, used := stored.Spec.Search, t.Usage()
	steps := min(SearchSteps(t), before.MaxIterations) // feedback renews the steps, so there may be more
	if err := req.CheckCovers(t.ID, steps, used.Calls+used.Cached, used.Tokens); err != nil {
		return nil, err
	}
	stored.Spec.Models = req.Models(stored.Spec.Models)
	if !answered && (t.State == runlog.Done || t.State == runlog.Stopped && !req.Raises(t.Result.StopReason, before)) {
		return repeatResult(a, t, stored), nil
	}
	stored.Spec.Search = req.Limits(before)
	stored.Plan.TestedBefore = stored.Plan.TestedBefore || t.State == runlog.Stopped || t.State == runlog.Done

	s := &search{Session: models.New(a, stored.Spec.Models), Settings: stored}
	defer s.Close()
	if err := s.openProgram(); err != nil {
		return nil, err
	}
	found, err := s.connectAll(ctx, true)
	if err == nil {
		err = s.connectOthers(ctx, found)
	}
	if err == nil {
		err = checkSameModels(t, stored.Found, found)
	}
	if err == nil {
		err = s.open(ctx, func(log *runlog.Log) (*runlog.Session, error) { return log.Resume(ctx, t.ID) })
	}
	if err == nil {
		err = s.Log.SaveSettings(ctx, s.Settings)
	}
	if err == nil && answered {
		err = s.Log.AddFeedback(ctx, afterStep, req.Feedback)
	}
	if err != nil {
		return nil, err
	}
	return s.finish(ctx)
}

// outOfTries reports whether a run is out of tries, be it waiting or ended, and after which step.
func outOfTries(t runlog.Tuning) (afterStep int, open bool) {
	switch {
	case t.Question != nil:
		return t.Question.AfterStep, true
	case t.State != runlog.Stopped && t.State != runlog.Done:
		return 0, false
	}
	return SearchSteps(t), t.Result.StopReason == tuner.StopIterations || t.Result.StopReason == tuner.StopConverged
}

// repeatResult returns the result of a run that has nothing left to do.
func repeatResult(a app.App, t runlog.Tuning, s Settings) *Result {
	if t.State == runlog.Done {
		a.Notef("Run %s is done, and no limit stopped it. To search anew from its best, use tune --from %s@%d.", t.ID, t.Name, t.Summary.Version)
	} else {
		a.Notef("Run %s stopped at --%s, and goes on only with a larger one.", t.ID, strings.ReplaceAll(string(t.Result.StopReason), "_", "-"))
	}
	result := *t.Result
	result.Usage.Calls, result.Usage.Cached = 0, result.Usage.Calls+result.Usage.Cached
	return newResult(t, s, result)
}

// checkSameModels refuses to mix the replies of two models in one run.
func checkSameModels(t runlog.Tuning, before, current map[string]llm.Info) error {
	if was, now := before[spec.Embedder.String()], current[spec.Embedder.String()]; was.ServerID != "" && now.ServerID != "" && now.ServerID != was.ServerID {
		return app.Invalidf("run %s began with the embedding model %s of another server, and nothing shows that this one is the same: "+
			"use that server, or if the same model has only moved, set PROMPTTUNE_EMBED_SERVER_ID=%s", t.ID, was.Name, was.ServerID)
	}
	for _, role := range spec.Roles {
		if was, now := cmp.Or(before[role.String()], before[spec.Task.String()]), cmp.Or(current[role.String()], current[spec.Task.String()]); now.Digest != was.Digest {
			from := "REF"
			if best := t.Best(); best.Version > 0 {
				from = fmt.Sprintf("%s@%d", t.Name, best.Version)
			}
			return app.Invalidf("the %s %s has changed since run %s began (its digest was %.12s and is %.12s), so the run cannot go on: "+
				"start a new one from its best with tune --from %s", role.Title, was.Name, t.ID, was.Digest, now.Digest, from)
		}
	}
	return nil
}

// NeedsFeedback reports whether only feedback can take a stopped run further: more iterations would move its earlier feedback.
func NeedsFeedback(t runlog.Tuning) bool {
	return t.State == runlog.Stopped && t.Result != nil && t.Result.StopReason == tuner.StopIterations && len(t.Feedback) > 0
}

// FurtherFlag returns the flag of resume, with a value, that takes a run past the limit at which it stopped. It is nil if it stopped at none.
func FurtherFlag(t runlog.Tuning, limits tuner.Settings) []string {
	if t.State != runlog.Stopped || t.Result == nil {
		return nil
	} else if NeedsFeedback(t) {
		return []string{"--feedback", "more guidance"}
	}
	return map[tuner.StopReason][]string{
		tuner.StopIterations: {"--max-iterations", strconv.Itoa(max(2*limits.MaxIterations, 10))},
		tuner.StopCalls:      {"--max-calls", strconv.Itoa(2 * limits.MaxCalls)},
		tuner.StopTokens:     {"--max-tokens", strconv.Itoa(2 * limits.MaxTokens)},
		tuner.StopTime:       {"--max-time", (2 * limits.MaxTime).String()},
	}[t.Result.StopReason]
}
