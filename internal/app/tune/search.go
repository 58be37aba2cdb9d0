package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/program"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner"
	"golang.org/x/time/rate"
)

// A search is one process's work on a tuning run, be it new or resumed.
type search struct {
	*models.Session
	Settings
	model   models.Model
	mutator models.Model // zero if the model is its own
	teacher models.Model
	// embedder and escalate are nil in a run that has none.
	embedder llm.Embedder
	escalate llm.Model
	scorer   models.Scorer
	program  *program.Program // nil in a run that tunes a prompt
	announce func()           // says that the search has begun
	catalog  *catalog.Catalog
	log      *runlog.Log
	run      runlog.Run

	// earlier holds the stored steps that the replay has yet to reach, and
	// feedback the answers that it has yet to ask for.
	earlier  []runlog.Step
	feedback []runlog.Feedback
	split    dataset.Split
	// baseline is the first version stored, and parent the latest.
	baseline, parent catalog.ID
	versions         map[int]catalog.ID // by step
	lastStep         int
	// edited holds the steps of an edit's run after the first, which are stored as one.
	edited []tuner.Step
}

// connectAll finds the models and starts the scorer. It describes each role's model, and calls none.
func (s *search) connectAll(ctx context.Context, references bool) (found map[string]llm.Info, err error) {
	m := s.Spec.Models
	if s.hasNoModel() {
		s.model, m.Task.Name = s.WithoutChat(), m.Mutator.Name
	} else {
		s.model, err = s.Connect(ctx, spec.Task, m.Task.Name)
	}
	if err == nil {
		err = s.model.CheckTools(s.Plan.Start.Tools)
	}
	found = map[string]llm.Info{spec.Task.String(): s.model.Info}
	if err == nil && m.Teacher.Name != "" {
		s.teacher, err = s.Connect(ctx, spec.Teacher, m.Teacher.Name)
		s.mutator, found[spec.Teacher.String()] = s.teacher, s.teacher.Info
	}
	if err == nil && m.Mutator != (spec.Model{}) {
		s.mutator, err = s.Connect(ctx, spec.Mutator, cmp.Or(m.Mutator.Name, m.Task.Name))
		found[spec.Mutator.String()] = s.mutator.Info
	}
	if err == nil && s.Plan.Task.Task == dataset.Judged {
		s.scorer, err = s.NewScorer(ctx, &s.Spec.Scoring, m.Task.Name, references)
		found[spec.Judge.String()] = s.scorer.JudgeInfo
	}
	return found, err
}

// testJudge tests the judge, if there is one, stores the result with the run, and returns what the test used.
func (s *search) testJudge(ctx context.Context) (tuner.Usage, error) {
	if err := s.scorer.CheckInputs(s.App, s.split.Learn); err != nil {
		return tuner.Usage{}, errkind.Errorf(tuner.ErrSettings, "%w", err)
	}
	test, err := models.TestJudge(ctx, s.App, s.scorer, s.split.Learn)
	if test == nil {
		return tuner.Usage{}, err
	}
	s.JudgeTest = test
	return test.Usage, cmp.Or(s.Log.SaveSettings(ctx, s.Settings), err)
}

// open opens the catalog and the run log, and locks the run.
func (s *search) open(ctx context.Context, lock func(*runlog.Log) (*runlog.Session, error)) (err error) {
	if s.catalog, err = s.OpenCatalog(ctx, app.AddToCatalog); err != nil {
		return err
	}
	s.Hold(s.catalog)
	s.log, err = s.Begin(ctx, lock)
	return err
}

// finish runs the tuner from its start, and records the state in which it leaves the run.
func (s *search) finish(ctx context.Context) (*Result, error) {
	s.run, s.parent, s.versions = s.Log.Run, s.Plan.From, map[int]catalog.ID{}
	result, err := s.tune(ctx)
	if isNew := s.run.State == runlog.Running; isNew && s.lastStep == 0 && errors.Is(err, tuner.ErrSettings) {
		return nil, errors.Join(err, s.Log.Discard(ctx))
	}
	if err == nil {
		err = s.conclude(ctx, &result)
	}
	err = errors.Join(err, s.Log.End(ctx, endState(ctx, result.StopReason, err), err))
	t, readErr := s.log.Tuning(context.WithoutCancel(ctx), s.run.ID)
	if readErr != nil || errors.Is(err, tuner.ErrSettings) {
		return nil, errors.Join(err, readErr)
	}
	r := newResult(t, s.Settings, result)
	if err == nil {
		s.writeBack(ctx, r)
	}
	return r, err
}

func endState(ctx context.Context, reason tuner.StopReason, err error) runlog.State {
	switch {
	case errors.Is(err, tuner.ErrWaiting):
		return runlog.Waiting
	case err != nil && ctx.Err() != nil:
		return runlog.Interrupted
	case err != nil:
		return runlog.Failed
	case reason == tuner.StopTarget || reason == tuner.StopConverged:
		return runlog.Done
	}
	return runlog.Stopped
}

func (s *search) tune(ctx context.Context) (result tuner.Result, err error) {
	if s.split, err = s.log.Rows(ctx, s.run.ID); err != nil {
		return result, err
	}
	stored, err := s.log.Tuning(ctx, s.run.ID)
	if err != nil {
		return result, err
	}
	s.earlier, s.feedback = stored.Steps, stored.Feedback
	used, err := s.testJudge(ctx)
	if err != nil {
		return result, err
	}
	s.announce = sync.OnceFunc(func() { s.Send(app.SearchBegan{Split: s.split, Edit: s.Spec.Search.Edit != nil}) })
	model := s.model
	model.Chat = llm.Func(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		s.announce()
		return s.model.Generate(ctx, req)
	})
	settings := s.tunerSettings(ctx, used)
	settings.OnStep = func(step tuner.Step) error {
		s.announce() // the starting prompt may have asked no model
		if settings.Edit != nil {
			return s.onEditStep(context.WithoutCancel(ctx), step)
		}
		return s.onStep(context.WithoutCancel(ctx), step)
	}
	result, err = s.climb(ctx, model, s.Plan.Start, settings)
	if err == nil {
		err = s.storeEdit(context.WithoutCancel(ctx), &result)
	}
	result.Notes = append(result.Notes, s.Notes()...)
	result.Usage = sumUsage(result.Usage, used)
	return result, err
}

// tunerSettings returns the plan's settings with their models, and with limits lowered by what is used already.
func (s *search) tunerSettings(ctx context.Context, used tuner.Usage) tuner.Settings {
	settings := s.Spec.Search
	if settings.MaxCalls > 0 {
		settings.MaxCalls = max(1, settings.MaxCalls-used.Calls-used.Cached)
	}
	if settings.MaxTokens > 0 {
		settings.MaxTokens = max(1, settings.MaxTokens-used.Tokens)
	}
	settings.Model, settings.Mutator, settings.Concurrency = s.model.Info, s.mutator.Chat, s.Models.Concurrency
	settings.WordsFirst = s.Spec.Models.Mutator != (spec.Model{})
	settings.Embedder, settings.EmbedModel = s.embedder, s.Found[spec.Embedder.String()]
	settings.Escalate, settings.EscalateModel = s.escalate, s.Found[spec.Escalation.String()]
	saving := rate.Sometimes{Interval: time.Second}
	settings.OnProgress = func(p tuner.Progress) {
		s.Send(p)
		saving.Do(func() { _ = s.Log.SaveProgress(ctx, runlog.Progress(p)) }) // a log that stays broken fails the next reply
	}
	if s.Spec.Write {
		settings.Allows = s.checkWritable
	}
	if s.Spec.Interactive || len(s.feedback) > 0 {
		settings.Ask = s.ask
	}
	return settings
}

// ask answers from the stored feedback, and past its end asks the user.
func (s *search) ask(ctx context.Context, best tuner.Step, wrong []tuner.Outcome) (string, error) {
	for len(s.feedback) > 0 {
		text := s.feedback[0].Text
		if s.feedback = s.feedback[1:]; text != "" || len(s.feedback) == 0 { // later feedback takes an acceptance back
			return text, nil
		}
	}
	if !s.Spec.Interactive {
		return "", nil
	}
	if err := s.Log.SaveQuestion(ctx, runlog.Question{AfterStep: s.lastStep, BestStep: best.Number, Wrong: wrong}); err != nil || s.AskForFeedback == nil {
		return "", cmp.Or(err, tuner.ErrWaiting)
	}
	text, err := s.AskForFeedback(ctx, runlog.Step{Step: best, Version: s.parent.Number}, wrong)
	if err != nil {
		return "", err
	}
	return text, s.Log.AddFeedback(ctx, s.lastStep, text)
}

// searchedRows returns the rows that a search learns or validates on.
func searchedRows(split dataset.Split) []dataset.Row {
	return slices.Concat(split.Learn, split.Validation)
}

// SearchSteps counts a run's iterations, which its refit is not one of.
func SearchSteps(t runlog.Tuning) int {
	if t.Best().Move == MoveRefit {
		return len(t.Steps) - 1
	}
	return len(t.Steps)
}
