// Package tune does a tuning job: it reads the rows, runs the search, stores each version, and moves the tag.
package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/eval"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// Run checks all that can be checked without a call, begins a run, and stores
// each step as it happens. Cancel ctx to stop it. Once a run has begun, there is
// a result even beside an error, and [Resume] can go on with it.
func Run(ctx context.Context, a app.App, job spec.Spec) (*Result, error) {
	req := Settings{Spec: job}
	from, d, err := prepareTuning(ctx, a, &req)
	if err != nil {
		return nil, err
	}
	return tuneOn(ctx, a, req, from, d)
}

// prepareTuning completes the settings, and returns the version that it starts from, if any, and its split rows.
func prepareTuning(ctx context.Context, a app.App, req *Settings) (from catalog.Version, d data.Data, err error) {
	if err := req.Spec.Check(); err != nil {
		return from, d, err
	}
	if from, err = findStart(ctx, a, req); err != nil {
		return from, d, err
	}
	if err := prepareFiles(ctx, a, req); err != nil {
		return from, d, err
	}
	req.Spec.Name = cmp.Or(req.Spec.Name, from.Name, req.Spec.Data.DefaultName())
	if d, err = readForTuning(ctx, a, req, from); err == nil {
		if a.Send(d); !req.Spec.Program.Given() {
			err = fitStart(a, req, d.Set)
		}
	}
	return from, d, err
}

func tuneOn(ctx context.Context, a app.App, req Settings, from catalog.Version, d data.Data) (*Result, error) {
	req.planFor(d.Set)
	return begin(ctx, a, req, from, *d.Split, d.Set.Name)
}

// planFor adds to the plan what the data decide.
func (s *Settings) planFor(set *dataset.Set) {
	plan := &s.Plan
	plan.Task, plan.DataHash = eval.Task{Shape: set.Shape, PassThreshold: s.Spec.Scoring.PassThreshold}, set.Hash()
	plan.Start, plan.Columns = data.WithInputs(plan.Start, set.Inputs), set.InputColumns
}

// begin starts a new run on some rows, which are from the file named source, and takes it to its end.
func begin(ctx context.Context, a app.App, req Settings, from catalog.Version, split dataset.Split, source string) (_ *Result, err error) {
	s := &search{Session: models.New(a, req.Spec.Models), Settings: req}
	defer s.Close()
	plan, isEdit := &s.Plan, req.Spec.Search.Edit != nil
	if plan.Task.Task == dataset.Judged {
		s.Spec.Scoring.Inherit(s.Spec.Models, from.Score())
	}
	if err := s.tryProgram(ctx, split); err != nil {
		return nil, err
	}
	references := slices.ContainsFunc(split.Learn, func(row dataset.Row) bool { return len(row.Want) > 0 })
	if s.Found, err = s.connectAll(ctx, references); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.chooseEscalation(), s.chooseEmbedder(ctx)); err != nil {
		return nil, err
	}
	if err := s.connectOthers(ctx, s.Found); err != nil {
		return nil, err
	}
	if plan.Scorer = s.scorer.Name; plan.Scorer != "" {
		a.Send(app.ScorerChosen(plan.Scorer))
	}
	if isEdit && s.model.Fit(from) != models.Fits {
		return nil, app.Invalidf("%s is calibrated to another build of %s than the server has, so no edit can be compared with it: first fit it again with tune --from %[1]s", from.ID().Ref(), from.Model)
	}
	s.reviewStart(ctx, req.Spec.Name, from)
	if !isEdit {
		s.suggestMutator(ctx)
	}
	s.Spec.Search.Metric = cmp.Or(s.Spec.Search.Metric, tuner.DefaultMetric(plan.Task.Tuner(nil), searchedRows(split)))

	run := runlog.Run{Name: req.Spec.Name, Model: modelname.Canonical(s.Spec.Models.Task.Name), Digest: s.model.Info.Digest, Task: plan.Task.Task, Metric: s.Spec.Search.Metric, Source: source}
	err = s.open(ctx, func(log *runlog.Log) (_ *runlog.Session, err error) {
		if !isEdit { // an edit has one verdict, against its parent
			if plan.Previous, err = previousBest(ctx, s.catalog, run.Name, run.Model); err != nil {
				return nil, err
			}
		}
		return log.BeginTuning(ctx, run, runlog.Start{Settings: s.Settings, Shape: runlog.ShapeOf(plan.Task.Shape), Rows: split, TestSource: req.Spec.Test.Name})
	})
	if err != nil {
		return nil, err
	}
	return s.finish(ctx)
}

// findStart sets the plan's starting prompt, and has the data read to suit it. It returns the version of From, if any.
func findStart(ctx context.Context, a app.App, req *Settings) (from catalog.Version, err error) {
	var like dataset.Shape
	if req.Spec.Program.Given() {
		req.Spec.Program.Model = req.Spec.Models.Task.Name
	}
	if req.Spec.From != "" {
		if req.Spec.FromModel != "" {
			from, err = a.Version(ctx, req.Spec.From, req.Spec.FromModel)
		} else if from, err = a.VersionPreferring(ctx, req.Spec.From, req.Spec.Models.Task.Name); errors.Is(err, catalog.ErrAmbiguous) {
			err = app.Invalidf("%s is stored for several models: choose one with --from-model", req.Spec.From)
		}
		req.Plan.Start, req.Plan.From, req.Spec.Models.Task.Name = from.Prompt, from.ID(), cmp.Or(req.Spec.Models.Task.Name, from.Model)
		req.Spec.Read.UsualColumns = from.Columns()
		if like = data.ShapeOf(from); from.Prompt.Shape() == prompt.OneLabel && !from.Prompt.Graded { // labels may have been added or dropped since
			like.Task = ""
		}
	}
	if err == nil && (req.Spec.Program.Given() || req.Plan.Start.IsProgram()) {
		err = readProgramStart(req)
	} else if err == nil {
		err = readStart(a, req)
	}
	req.Plan.Start.Options = req.Spec.Models.Options(req.Plan.Start.Options)
	req.Spec.Read = data.ReadFor(req.Spec.Read, req.Plan.Start, like, req.Spec.Scoring.Given(req.Spec.Models))
	req.Spec.Read.KeepOthers = req.Spec.Read.KeepOthers || req.Spec.Scoring.Judge != ""
	return from, err
}

func readForTuning(ctx context.Context, a app.App, req *Settings, from catalog.Version) (_ data.Data, err error) {
	var set *dataset.Set
	if req.Spec.Models.Teacher.Name != "" {
		set, err = readTaught(ctx, a, req, from)
	} else {
		set, err = req.Spec.Data.Read(ctx, req.Spec.Read)
	}
	if err == nil {
		err = errors.Join(data.NeedClasses(set), req.Spec.Scoring.CheckTask(req.Spec.Models, set.Task))
	}
	if err != nil {
		return data.Data{}, err
	}
	if req.Spec.Search.Classic {
		return data.Data{Set: set, Split: &dataset.Split{Learn: set.Rows()}, Warnings: set.Warnings}, nil
	}
	used, err := data.FindUsedRows(ctx, a, req.Spec.Name, req.Plan.From.Name)
	if err != nil {
		return data.Data{}, err
	}
	used.Rows = append(used.Rows, data.ExampleRows(req.Plan.Start)...)
	return data.Split(ctx, set, req.Spec.Test, req.Spec.Read, used.SplitOptions(req.Spec.Search.Seed))
}

// reviewStart points out what may surprise the user about the starting prompt, and drops a calibration that does not fit.
func (s *search) reviewStart(ctx context.Context, name string, from catalog.Version) {
	start := &s.Plan.Start
	if stray := ownprompt.StrayWarning(*start); stray != "" {
		s.Warnf("%s", stray)
	}
	models.NoteOtherScorer(s.App, from, s.Plan.Scorer)
	if from.Number == 0 && start.Wording() == "" && start.Turns == nil {
		if newest, err := s.Version(ctx, name, s.Spec.Models.Task.Name); err == nil {
			s.Notef("note: this run starts anew; to build on %s instead, add --from %s", newest.ID().Ref(), name)
		}
	}
	if fit := s.model.Fit(from); fit != models.Fits {
		fittedOn, _, _ := start.FittedOn()
		if fit == models.ModelChanged {
			fittedOn = "other weights than " + s.Spec.Models.Task.Name + " has now"
		}
		s.Warnf("%s is calibrated to %s, so the search starts from it without its calibration", from.ID().Ref(), cmp.Or(fittedOn, from.Model))
		*start = start.Uncalibrated()
	}
}
