package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/refine"
)

// A ResumeRequest asks to go on with a run. What is nil or zero stays as the run has it.
type ResumeRequest struct {
	// Run is the run's ID, or a name for that name's newest run.
	Run string
	// Feedback or Accept answers a run that is out of tries.
	Feedback string
	Accept   bool

	MaxIterations, MaxCalls, MaxTokens *int
	MaxTime                            *time.Duration

	Host, API                               *string
	Concurrency                             *int
	Timeout, RetryTime                      *time.Duration
	MutatorServer, JudgeServer, EmbedServer Endpoint
}

// Resume replays a run from its stored rows and replies, and goes on with it. It
// returns the result of the run's kind, as [App.Tune] or [App.Refine] does.
func (a App) Resume(ctx context.Context, req ResumeRequest) (tuned *TuneResult, refined *RefineResult, err error) {
	if err := checkLimits(req.limits(tuner.Settings{MaxIterations: 1})); err != nil {
		return nil, nil, err
	}
	switch run, findErr := a.FindRun(ctx, req.Run); {
	case findErr != nil:
		err = findErr
	case run.State == runlog.Running:
		err = busy(run.ID)
	case run.Kind == runlog.KindRefine:
		refined, err = a.resumeRefine(ctx, run, req)
	default:
		tuned, err = a.resumeTune(ctx, run.Tuning, run.TuneSettings, req)
	}
	return tuned, refined, err
}

func (a App) resumeTune(ctx context.Context, t runlog.Tuning, stored TuneSettings, req ResumeRequest) (*TuneResult, error) {
	afterStep, open := outOfTries(t)
	answered := req.Feedback != "" && open || req.Accept && t.Question != nil
	if (req.Feedback != "" || req.Accept) && !answered && !t.WasLastTold(req.Feedback) {
		return nil, invalidf("run %s is not waiting for feedback: it is %s", t.ID, t.State)
	}
	before, used := stored.Plan.Settings, t.Usage()
	steps := min(SearchSteps(t), before.MaxIterations) // feedback renews the steps, so there may be more
	if err := req.checkCovers(t.ID, steps, used.Calls+used.Cached, used.Tokens); err != nil {
		return nil, err
	}
	stored.Server, stored.MutatorServer = req.server(stored.Server), cmp.Or(req.MutatorServer, stored.MutatorServer)
	stored.Scoring.JudgeServer = cmp.Or(req.JudgeServer, stored.Scoring.JudgeServer)
	if !answered && (t.State == runlog.Done || t.State == runlog.Stopped && !req.raises(t.Result.StopReason, before)) {
		return a.repeatResult(t, stored), nil
	}
	stored.Plan.Settings = req.limits(before)
	stored.Plan.TestedBefore = stored.Plan.TestedBefore || t.State == runlog.Stopped || t.State == runlog.Done

	s := &search{resources: resources{App: a}, TuneSettings: stored}
	defer s.close()
	models, err := s.connectAll(ctx, true)
	if err == nil {
		err = s.connectOthers(ctx, models)
	}
	if err == nil {
		err = checkSameModels(t, stored.Models, models)
	}
	if err == nil {
		err = s.open(ctx, func(log *runlog.Log) (*runlog.Session, error) { return log.Resume(ctx, t.ID) })
	}
	if err == nil {
		err = s.session.SaveSettings(ctx, s.TuneSettings)
	}
	if err == nil && answered {
		err = s.session.AddFeedback(ctx, afterStep, req.Feedback)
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
func (a App) repeatResult(t runlog.Tuning, s TuneSettings) *TuneResult {
	if t.State == runlog.Done {
		a.notef("Run %s is done, and no limit stopped it. To search anew from its best, use tune --from %s@%d.", t.ID, t.Name, t.Summary.Version)
	} else {
		a.notef("Run %s stopped at --%s, and goes on only with a larger one.", t.ID, strings.ReplaceAll(string(t.Result.StopReason), "_", "-"))
	}
	result := *t.Result
	result.Usage.Calls, result.Usage.Cached = 0, result.Usage.Calls+result.Usage.Cached
	return newTuneResult(t, s, result)
}

// checkSameModels refuses to mix the replies of two models in one run.
func checkSameModels(t runlog.Tuning, before, current map[string]llm.Info) error {
	if was, now := before[RoleEmbed], current[RoleEmbed]; was.ServerID != "" && now.ServerID != "" && now.ServerID != was.ServerID {
		return invalidf("run %s began with the embedding model %s of another server, and nothing shows that this one is the same: "+
			"use that server, or if the same model has only moved, set PROMPTTUNE_EMBED_SERVER_ID=%s", t.ID, was.Name, was.ServerID)
	}
	titles := map[string]string{RoleEmbed: "embedding model", RoleEscalate: "larger model"}
	for _, role := range []string{RoleModel, RoleMutator, RoleJudge, RoleEmbed, RoleEscalate} {
		if was, now := cmp.Or(before[role], before[RoleModel]), cmp.Or(current[role], current[RoleModel]); now.Digest != was.Digest {
			from := "REF"
			if best := t.Best(); best.Version > 0 {
				from = fmt.Sprintf("%s@%d", t.Name, best.Version)
			}
			return invalidf("the %s %s has changed since run %s began (its digest was %.12s and is %.12s), so the run cannot go on: "+
				"start a new one from its best with tune --from %s", cmp.Or(titles[role], role), was.Name, t.ID, was.Digest, now.Digest, from)
		}
	}
	return nil
}

func valueOr[T any](given *T, stored T) T { return *cmp.Or(given, &stored) }

// limits returns a run's settings with the request's limits.
func (r ResumeRequest) limits(s tuner.Settings) tuner.Settings {
	s.MaxIterations, s.MaxTime = valueOr(r.MaxIterations, s.MaxIterations), valueOr(r.MaxTime, s.MaxTime)
	s.MaxCalls, s.MaxTokens = valueOr(r.MaxCalls, s.MaxCalls), valueOr(r.MaxTokens, s.MaxTokens)
	return s
}

// server returns a run's server with the request's changes.
func (r ResumeRequest) server(s Server) Server {
	s.Host, s.API, s.Concurrency = valueOr(r.Host, s.Host), valueOr(r.API, s.API), valueOr(r.Concurrency, s.Concurrency)
	s.Timeout, s.RetryTime = valueOr(r.Timeout, s.Timeout), valueOr(r.RetryTime, s.RetryTime)
	s.EmbedServer = Endpoint{cmp.Or(r.EmbedServer.Host, s.EmbedServer.Host), cmp.Or(r.EmbedServer.API, s.EmbedServer.API)}
	return s
}

// raises reports whether the request raises or removes the limit at which a run stopped.
func (r ResumeRequest) raises(reason tuner.StopReason, before tuner.Settings) bool {
	above := func(given *int, limit int) bool { return given != nil && (*given == 0 || *given > limit) }
	return map[tuner.StopReason]bool{
		tuner.StopIterations: above(r.MaxIterations, before.MaxIterations),
		tuner.StopCalls:      above(r.MaxCalls, before.MaxCalls),
		tuner.StopTokens:     above(r.MaxTokens, before.MaxTokens),
		tuner.StopTime:       r.MaxTime != nil, // the clock starts anew
	}[reason]
}

// checkCovers refuses a limit below what a run has used: its replay would end early, and drop the later steps.
func (r ResumeRequest) checkCovers(run string, iterations, calls, tokens int) error {
	check := func(flag string, given *int, used int) error {
		if given != nil && *given > 0 && *given < used {
			return invalidf("%s counts from the start of run %s, which has used %d already: give a larger number", flag, run, used)
		}
		return nil
	}
	return cmp.Or(check("--max-iterations", r.MaxIterations, iterations), check("--max-calls", r.MaxCalls, calls), check("--max-tokens", r.MaxTokens, tokens))
}

func (a App) resumeRefine(ctx context.Context, run StoredRun, req ResumeRequest) (*RefineResult, error) {
	s, last := run.RefineSettings, run.RefineResult
	answer := refine.Decision{Feedback: req.Feedback, Accept: req.Accept}
	answered := answer != refine.Decision{}
	if n := len(s.Answers); n > 0 && s.Answers[n-1].Feedback == req.Feedback && (run.State == runlog.Failed || run.State == runlog.Interrupted) {
		answered = false // the same request again, after it was cut short
	}
	switch {
	case req.MaxTime != nil:
		return nil, invalidf("run %s is one of refine, which has no --max-time", run.ID)
	case answered && run.State != runlog.Waiting && run.State != runlog.Stopped:
		return nil, invalidf("run %s is not waiting for feedback: it is %s", run.ID, run.State)
	case req.Accept && last.Draft == "":
		return nil, invalidf("run %s has no draft to accept", run.ID)
	case run.State == runlog.Done:
		last.Usage.Calls, last.Usage.Cached = 0, last.Usage.Calls+last.Usage.Cached
		return &last, nil
	case answered:
		s.Answers = append(s.Answers, answer)
	}
	if used := last.Usage; len(s.Answers) == 0 { // after feedback, the limits count from there
		if err := req.checkCovers(run.ID, last.Iterations, used.Calls+used.Cached+used.ToolCalls, used.Tokens); err != nil {
			return nil, err
		}
	}
	s.changeLimits(req.limits(tuner.Settings{}))
	s.Server, s.Scoring.JudgeServer = req.server(s.Server), cmp.Or(req.JudgeServer, s.Scoring.JudgeServer)

	r := &refinement{resources: resources{App: a}, stored: s}
	defer r.close()
	if err := r.connectAll(ctx); err != nil {
		return nil, err
	}
	if r.model.Info.Digest != run.Digest || r.stored.CriticDigest != s.CriticDigest {
		return nil, invalidf("a model of run %s has changed since the run began, so it cannot go on; see its drafts with: prompttune runs %[1]s", run.ID)
	}
	if _, err := r.begin(ctx, func(log *runlog.Log) (*runlog.Session, error) { return log.Resume(ctx, run.ID) }); err != nil {
		return nil, err
	}
	if !r.session.Run.UpdatedAt.Equal(run.UpdatedAt) { // another resume came between, so s is stale
		return nil, cmp.Or(r.session.End(ctx, r.session.Run.State, nil), fmt.Errorf("run %s: %w", run.ID, runlog.ErrBusy))
	}
	if err := r.save(ctx, answered, len(last.Steps)); err != nil {
		return nil, err
	}
	// The last round is sent again, for what follows to make sense.
	r.replayed = slices.IndexFunc(last.Steps, func(step refine.Step) bool { return step.Round >= last.Iterations })
	return r.finish(ctx)
}

// changeLimits replaces the limits since the last feedback. Those before it must
// stay, or a replay would ask for that feedback at another step.
func (s *RefineSettings) changeLimits(given tuner.Settings) {
	limits := &s.Limits
	for i := range s.Answers {
		s.Answers[i].Limits = cmp.Or(s.Answers[i].Limits, *limits)
		limits = &s.Answers[i].Limits
	}
	limits.MaxIterations = cmp.Or(given.MaxIterations, limits.MaxIterations)
	limits.MaxCalls, limits.MaxTokens = cmp.Or(given.MaxCalls, limits.MaxCalls), cmp.Or(given.MaxTokens, limits.MaxTokens)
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
