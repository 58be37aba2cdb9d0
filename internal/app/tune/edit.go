package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/eval"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/app/versions"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/climb"
)

// An Edit is a person's new words for a version. It is tested by a run of one step.
type Edit struct {
	// Text takes the place of the parent's, unless Files has a prompt file.
	Text    string       `json:"text,omitempty"`
	Files   source.Files `json:"files,omitempty"`
	Message string       `json:"message,omitempty"`
}

// An Origin is a version with the job that it came of.
type Origin struct {
	Version catalog.Version
	// Spec has the models, servers and scorers of that job, or the defaults if the run log does not have it.
	Spec spec.Spec

	plan       Plan
	run        runlog.Run
	testSource string
	// foreign reports that the run is not the user's own.
	foreign bool
	// refit is false for a step on the way, which was fitted on fewer rows than a run's result, as its child must be.
	refit bool
	// split is nil if the run log does not have the job.
	split *dataset.Split
}

// TestRows counts the test rows of that job.
func (o Origin) TestRows() int { return len(cmp.Or(o.split, &dataset.Split{}).Test) }

// FindOrigin finds the run that made a version, or the nearest of its ancestors.
func FindOrigin(ctx context.Context, a app.App, ref, model string) (o Origin, err error) {
	if o.Version, err = a.Version(ctx, ref, model); err != nil {
		return o, err
	} else if o.Version.Prompt.IsProgram() {
		return o, app.Invalidf("%s is a program's prompt files: edit those, and test them with prompttune eval --program", o.Version.ID().Ref())
	}
	stored := Settings{Spec: spec.Default()}
	err = a.ReadRunLog(ctx, func(log *runlog.Log) (err error) {
		v := o.Version
		for seen := map[catalog.ID]bool{}; v.Run == "" && v.Parent.Number > 0 && !seen[v.Parent]; {
			seen[v.Parent] = true
			if v, err = a.Version(ctx, v.Parent.Ref(), v.Parent.Model); err != nil {
				return err
			}
		}
		t, err := log.Tuning(ctx, v.Run)
		if err != nil {
			return err
		}
		o.run, o.testSource, o.foreign = t.Run, t.Origins.Test.File, !log.IsOwn(ctx, t.ID, a.Secret)
		split, err := log.Rows(ctx, v.Run)
		if stored = (Settings{}); err == nil {
			o.split, err = &split, log.Settings(ctx, v.Run, &stored)
		}
		if edit := stored.Spec.Search.Edit; edit != nil {
			o.refit = edit.Refit
		} else {
			o.refit = v.Move == MoveRefit
		}
		return err
	})
	if errors.Is(err, runlog.ErrNotFound) || errors.Is(err, catalog.ErrNotFound) {
		err = nil
	}
	o.Spec, o.plan = stored.Spec, stored.Plan
	o.Spec.Data, o.Spec.Test, o.Spec.Tag, o.Spec.Read = data.Source{}, data.Source{}, "", dataset.Options{}
	return o, err
}

// Admit checks, if the run is somebody else's, that a request gives again what an edit would reach with its settings.
// Its scorers count unless the user names others.
func (o *Origin) Admit(a app.App, req spec.Resume, otherScorers bool) error {
	if !o.foreign {
		return nil
	}
	o.Spec.Scoring.Dir = a.Dir
	reach := spec.Reach{Scoring: o.Spec.Scoring, Models: o.Spec.Models}
	if reach.Models.Mutator, reach.Models.Teacher = (spec.Model{}), (spec.Model{}); otherScorers {
		reach.Scoring, reach.Models.Judge = spec.Scoring{}, spec.Model{}
	}
	return req.CheckForeign(a, o.run.ID, reach)
}

// HasRows reports whether there are rows to score an edit on. If not, it is for [StoreEdit], and else for [RunEdit].
func (o Origin) HasRows() bool { return o.split != nil || o.Spec.Data.Name != "" }

// CheckRows refuses a version that has learned from rows which are not at hand.
func (o Origin) CheckRows() error {
	if _, fitted := o.Version.Prompt.Portable(prompt.AsText); len(fitted) > 0 && !o.HasRows() {
		return app.Invalidf("%s has parts that must be learned again for a new text, and the run log does not have its rows: give a labelled file, as in prompttune edit %[1]s rows.csv", o.Version.ID().Ref())
	}
	return nil
}

// StoreEdit stores an edit as a child of its version, untested.
func StoreEdit(ctx context.Context, a app.App, o Origin, e Edit) (child catalog.Version, err error) {
	parent := o.Version
	child = catalog.Version{Name: parent.Name, Model: parent.Model, Task: parent.Task, Parent: parent.ID(), Move: climb.MoveEdit, Message: e.Message}
	if child.Prompt, err = e.apply(a, parent); cmp.Or(err, o.CheckRows()) != nil {
		return child, cmp.Or(err, o.CheckRows())
	}
	err = a.WithCatalog(ctx, app.ChangeCatalog, func(cat *catalog.Catalog) (err error) {
		child, _, err = versions.Edit{From: parent.ID().Ref(), Files: e.Files}.Store(ctx, cat, child, a.Warnf)
		return err
	})
	return child, err
}

// RunEdit stores an edit as a child of its version, fits again all that the version had fitted, on the same rows, and
// compares the two on rows that neither has used: those of the origin's Spec.Data, or else the test rows of its run.
func RunEdit(ctx context.Context, a app.App, o Origin, e Edit) (*Result, error) {
	parent := o.Version
	edited, err := e.apply(a, parent)
	if err != nil {
		return nil, err
	}
	req := o.settings(e, edited)
	if err := cmp.Or(req.Spec.Check(), prepareFiles(ctx, a, &req)); err != nil {
		return nil, err
	}
	split, source, err := o.rows(ctx, a, &req)
	if err != nil {
		return nil, err
	}
	if !parent.Prompt.AsksModel() {
		a.Warnf("%s answers every row with a classifier trained on your rows, and never asks the model, so the edit alters no answer", parent.ID().Ref())
	}
	return begin(ctx, a, req, parent, split, source)
}

// Check says what is wrong with the edit as one of a version, before anything is run.
func (e Edit) Check(parent catalog.Version) error {
	p, err := e.apply(app.App{}, parent)
	if err == nil && p.Text == parent.Prompt.Text && slices.Equal(p.Turns, parent.Prompt.Turns) {
		return app.Invalidf("the text is the same as that of %s", parent.ID().Ref())
	}
	return err
}

// apply returns the parent's prompt with the edit's words.
func (e Edit) apply(a app.App, parent catalog.Version) (p prompt.Prompt, err error) {
	file := append(e.Files.OfKind(source.KindPrompt), source.File{Data: []byte(e.Text)})[0]
	if strings.TrimSpace(string(file.Data)) == "" {
		return p, app.Invalidf("the text is empty")
	}
	was := parent.Prompt
	p, warning, err := ownprompt.WithFile(was, file.Name, file.Data)
	if err != nil {
		return p, app.Invalidf("%w", err)
	} else if warning != "" {
		a.Warnf("%s", warning)
	}
	if strings.TrimSpace(p.Text) == strings.TrimSpace(was.Text) {
		p.Text = was.Text
	}
	if string(p.Schema) != string(was.Schema) {
		return p, app.Invalidf("the file has another schema than %s, and an edit changes only words: test it with prompttune eval --prompt-file", parent.ID().Ref())
	}
	before, inputs := ownprompt.Template(was), was.InputNames()
	for _, name := range ownprompt.Inputs(p) {
		if !slices.Contains(inputs, name) && !slices.Contains(template.Names(before), name) {
			return p, app.Invalidf("the text's {%s} cannot be filled in, since the only placeholders of %s are {%s}: use one of those, or take the braces off", name, parent.ID().Ref(), strings.Join(inputs, "}, {"))
		}
	}
	for _, name := range template.Used(before, inputs) {
		if !slices.Contains(template.Used(ownprompt.Template(p), inputs), name) {
			a.Warnf("the text no longer has {%s}, so that input is sent after it", name)
		}
	}
	return p, nil
}

// settings allow the run just what the parent has.
func (o Origin) settings(e Edit, edited prompt.Prompt) Settings {
	parent, job := o.Version.Prompt, o.Spec
	_, fitted := parent.Portable(prompt.AsText)
	search := tuner.Settings{
		Metric: job.Search.Metric, Seed: job.Search.Seed, Plain: len(fitted) == 0, ModelOnly: !parent.Graded && len(parent.Sources) == 0 && models.EmbedderOf(parent) == "", AsIs: !parent.Enforce,
		Target: 1, MaxIterations: 2, MaxExamples: 1, Reason: tuner.ReasonAuto, Edit: &climb.HandEdit{Text: edited.Text, Turns: edited.Turns, Refit: o.refit || o.split == nil},
	}
	if tuned := o.Version.Score(); tuned != nil {
		search.Metric = cmp.Or(search.Metric, tuned.Metric)
	}
	m := job.Models
	m.Mutator, m.Teacher = spec.Model{}, spec.Model{}
	m.Task.Name, m.Escalation.Name, m.Embedder.Name = o.Version.Model, "", models.EmbedderOf(parent)
	if m.ContextSize, m.ReplyTokens = 0, 0; m.Embedder.Name == "" {
		m.Embedder = spec.Model{Name: spec.NoModel}
	}
	if !slices.ContainsFunc(parent.Stages, func(s prompt.Stage) bool { return s.Model != "" }) {
		m.Escalation = spec.Model{}
	}
	plan := o.plan
	return Settings{
		Spec: spec.Spec{Name: o.Version.Name, Tag: job.Tag, From: o.Version.ID().Ref(), Data: job.Data, Read: job.Read, Files: e.Files, Search: search, Scoring: job.Scoring, Models: m},
		Plan: Plan{Task: plan.Task, Columns: plan.Columns, DataHash: plan.DataHash, Start: parent, From: o.Version.ID(), Message: e.Message},
	}
}

// rows returns the rows of an edit's run, with the name of the file of those that it is fitted on, and completes the plan to suit them.
func (o Origin) rows(ctx context.Context, a app.App, req *Settings) (split dataset.Split, source string, err error) {
	v, job := o.Version, &req.Spec
	used, err := data.FindUsedRows(ctx, a, v.Name)
	if err != nil {
		return split, "", err
	}
	used.Rows = append(used.Rows, data.ExampleRows(v.Prompt)...)
	if o.split != nil {
		split, source, job.Test.Name = *o.split, o.run.Source, o.testSource
	}
	if job.Data.Name != "" {
		like := data.ShapeOf(v)
		job.Read.UsualColumns, job.Read.KeepOthers = v.Columns(), job.Scoring.Judge != ""
		set, err := job.Data.Read(ctx, data.ReadFor(job.Read, v.Prompt, like, job.Scoring.Given(job.Models)))
		if err == nil {
			err = job.Scoring.CheckTask(job.Models, set.Task)
		}
		if err == nil {
			split.Test, err = eval.FairRows(a, set)
		}
		if err != nil {
			return split, "", err
		}
		a.Send(data.Data{Set: set, Warnings: set.Warnings})
		if req.Plan.DataHash, job.Test.Name = set.Hash(), set.Name; o.split == nil {
			req.planFor(set)
			if source = set.Name; !job.Search.Plain { // it must be fitted, and only these rows are at hand
				a.Warnf("the run log does not have the rows that %s was fitted on, so the new version is fitted on part of %s, and the verdict is on that too", v.ID().Ref(), set.Name)
				d, err := data.Split(ctx, set, data.Source{}, job.Read, used.SplitOptions(job.Search.Seed))
				if err != nil {
					return split, "", err
				}
				return *d.Split, source, nil
			}
		}
	}
	seen, err := used.Among(split.Test)
	switch split.Test = eval.Without(split.Test, seen); {
	case err != nil:
		return split, "", err
	case len(split.Test) == 0 && job.Data.Name != "":
		return split, "", app.Invalidf("every row of %s was learned or validated on in tuning %s, so none can test the edit: give a file with new rows", job.Data.Name, v.Name)
	case len(seen) > 0:
		a.Notef("note: %d rows that were used in tuning %s are left out of the test", len(seen), v.Name)
	}
	if job.Search.Plain && len(split.Test) > 0 { // nothing is fitted, so no other row is needed or used up
		split = dataset.Split{Learn: split.Test, Test: split.Test}
	}
	return split, source, nil
}

// onEditStep stores no copy of the parent, and only one child: the step after which nothing more is fitted.
func (s *search) onEditStep(ctx context.Context, step tuner.Step) error {
	if step.Number > 1 {
		s.edited = append(s.edited, step)
		return nil
	}
	s.baseline = s.parent
	return s.saveStep(ctx, runlog.Step{Step: step, Version: s.parent.Number})
}

// storeEdit stores the child, once the run has its result.
func (s *search) storeEdit(ctx context.Context, result *tuner.Result) error {
	if len(s.edited) == 0 {
		return nil
	}
	step := s.edited[0]
	step.Prompt, result.Dropped = result.Prompt, nil
	result.Steps = []tuner.Step{result.Steps[0], step}
	if !step.Kept {
		s.Warnf("nothing was stored: %s", strings.Replace(step.Reason, "it was tried before", "the text is the same as that of "+s.parent.Ref(), 1))
	}
	return s.onStep(ctx, step)
}
