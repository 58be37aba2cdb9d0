package app

import (
	"cmp"
	"context"
	"errors"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/ownprompt"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// A TuneRequest asks for a new tuning run. Of its Plan, a caller sets Settings,
// Tag, Interactive and perhaps Start.
type TuneRequest struct {
	TuneSettings
	// Test is optional.
	Data, Test Source
	Options    dataset.Options
	// Name is what versions are stored under. The default is that of From, or of the data file.
	Name string
	// From is a version to start from, in place of Plan.Start. FromModel picks one of its name's models.
	From, FromModel string
	// Answers is given to the starting prompt, whose Text may be chat messages in JSON.
	Answers ownprompt.Format
}

// Tune checks all that can be checked without a call, begins a run, and stores
// each step as it happens. Cancel ctx to stop it. Once a run has begun, there is
// a result even beside an error, and [App.Resume] can go on with it.
func (a App) Tune(ctx context.Context, req TuneRequest) (*TuneResult, error) {
	from, d, err := a.prepareTuning(ctx, &req)
	if err != nil {
		return nil, err
	}
	return a.tuneOn(ctx, req, from, d)
}

// prepareTuning completes a request, and returns the version that it starts from, if any, and its split rows.
func (a App) prepareTuning(ctx context.Context, req *TuneRequest) (from catalog.Version, d Data, err error) {
	if err := checkLimits(req.Plan.Settings); err != nil {
		return from, d, err
	}
	if from, err = a.findStart(ctx, req); err != nil {
		return from, d, err
	}
	req.Name = cmp.Or(req.Name, from.Name, req.Data.DefaultName())
	if d, err = a.readForTuning(ctx, *req); err == nil {
		a.send(d)
		err = a.fitStart(req, d.Set)
	}
	return from, d, err
}

func (a App) tuneOn(ctx context.Context, req TuneRequest, from catalog.Version, d Data) (_ *TuneResult, err error) {
	s := &search{resources: resources{App: a}, TuneSettings: req.TuneSettings}
	defer s.close()
	set, plan := d.Set, &s.Plan
	plan.Task, plan.DataHash = Task{set.Shape, s.Scoring.PassThreshold}, set.Hash()
	plan.Start, plan.Columns = withInputs(plan.Start, set.Inputs), set.InputColumns
	s.Format = tuneFormat
	if s.Models, err = s.connectAll(ctx, len(set.AnswerColumns) > 0); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.chooseEscalation(), s.chooseEmbedder(ctx)); err != nil {
		return nil, err
	}
	if err := s.connectOthers(ctx, s.Models); err != nil {
		return nil, err
	}
	if plan.Scorer = s.scorer.name; plan.Scorer != "" {
		a.send(ScorerChosen(plan.Scorer))
	}
	s.reviewStart(ctx, req.Name, from)
	plan.Settings.Metric = cmp.Or(plan.Settings.Metric, tuner.DefaultMetric(plan.Task.Tuner(nil), searchedRows(*d.Split)))

	run := runlog.Run{Name: req.Name, Model: modelname.Canonical(s.Model), Digest: s.model.Info.Digest, Task: set.Task, Metric: plan.Settings.Metric, Source: set.Name}
	err = s.open(ctx, func(log *runlog.Log) (_ *runlog.Session, err error) {
		if plan.Previous, err = previousBest(ctx, s.catalog, run.Name, run.Model); err != nil {
			return nil, err
		}
		return log.BeginTuning(ctx, run, runlog.Start{Settings: s.TuneSettings, Shape: runlog.ShapeOf(set.Shape), Rows: *d.Split, TestSource: req.Test.Name})
	})
	if err != nil {
		return nil, err
	}
	return s.finish(ctx)
}

// findStart sets the plan's starting prompt, and has the data read to suit it. It returns the version of From, if any.
func (a App) findStart(ctx context.Context, req *TuneRequest) (from catalog.Version, err error) {
	var like dataset.Shape
	if req.From != "" {
		if req.FromModel != "" {
			from, err = a.Version(ctx, req.From, req.FromModel)
		} else if from, err = a.VersionPreferring(ctx, req.From, req.Model); errors.Is(err, catalog.ErrAmbiguous) {
			err = invalidf("%s is stored for several models: choose one with --from-model", req.From)
		}
		req.Plan.Start, req.Plan.From, req.Model = from.Prompt, from.ID(), cmp.Or(req.Model, from.Model)
		req.Options.UsualColumns = from.Columns()
		if like = shapeOf(from); from.Prompt.Shape() == prompt.OneLabel { // labels may have been added or dropped since
			like.Task = ""
		}
	}
	if err == nil {
		err = a.readStart(req)
	}
	req.Plan.Start.Options = req.Server.Options(req.Plan.Start.Options)
	req.Options = readFor(req.Options, req.Plan.Start, like, req.Scoring)
	return from, err
}

func (a App) readForTuning(ctx context.Context, req TuneRequest) (Data, error) {
	set, err := req.Data.read(ctx, req.Options)
	if err == nil {
		err = errors.Join(needClasses(set), req.Scoring.checkTask(set.Task))
	}
	if err != nil {
		return Data{}, err
	}
	if req.Plan.Settings.Classic {
		return Data{Set: set, Split: &dataset.Split{Learn: set.Rows()}, Warnings: set.Warnings}, nil
	}
	used, err := a.findUsedRows(ctx, req.Name, req.Plan.From.Name)
	if err != nil {
		return Data{}, err
	}
	used.rows = append(used.rows, exampleRows(req.Plan.Start)...)
	return splitData(ctx, set, req.Test, req.Options, used.splitOptions(req.Plan.Settings.Seed))
}

// reviewStart points out what may surprise the user about the starting prompt, and drops a calibration that does not fit.
func (s *search) reviewStart(ctx context.Context, name string, from catalog.Version) {
	start := &s.Plan.Start
	if stray := ownprompt.StrayWarning(*start); stray != "" {
		s.warnf("%s", stray)
	}
	s.noteOtherScorer(from, s.Plan.Scorer)
	if from.Number == 0 && start.Text == "" && start.Turns == nil {
		if newest, err := s.Version(ctx, name, s.Model); err == nil {
			s.notef("note: this run starts anew; to build on %s instead, add --from %s", newest.ID().Ref(), name)
		}
	}
	if fit := s.model.fit(from); fit != fits {
		fittedOn, _, _ := start.FittedOn()
		if fit == modelChanged {
			fittedOn = "other weights than " + s.Model + " has now"
		}
		s.warnf("%s is calibrated to %s, so the search starts from it without its calibration", from.ID().Ref(), cmp.Or(fittedOn, from.Model))
		*start = start.Uncalibrated()
	}
}
