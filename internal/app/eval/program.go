package eval

import (
	"cmp"
	"context"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/program"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/runner"
)

// openProgram makes the request's program ready, for those of the versions that hold its texts.
func (e *evaluator) openProgram(ctx context.Context, req Request, versions []catalog.Version) (err error) {
	at := slices.IndexFunc(versions, func(v catalog.Version) bool { return v.Prompt.IsProgram() })
	switch {
	case at < 0 && req.Program.Given():
		return app.Invalidf("%s is a prompt, and not the texts of a program: leave out --program", versions[0].ID().Ref())
	case at < 0:
		return nil
	case !req.Program.Given():
		return app.Invalidf("%s holds the texts of a program, and a catalog stores no command: give it with --program", versions[at].ID().Ref())
	}
	v := versions[at]
	sameName := func(a, b prompt.NamedText) bool { return a.Name == b.Name }
	if last := versions[len(versions)-1]; last.Prompt.IsProgram() && !slices.EqualFunc(v.Prompt.Texts, last.Prompt.Texts, sameName) {
		return app.Invalidf("%s and %s hold the texts of different files, so one program cannot run both: score each by itself", v.ID().Ref(), last.ID().Ref())
	}
	if v.Number > 0 {
		err = e.WithCatalog(ctx, app.ReadCatalog, func(cat *catalog.Catalog) (err error) {
			v.Files, err = cat.Files(ctx, v.ID())
			return err
		})
	}
	files := program.Locate(source.FromStored(v.Files), e.Dir)
	if e.replacesModel = len(req.On) > 0; req.Own != nil {
		files, e.replacesModel = req.Own.Files, e.replacesModel || req.Model != ""
	}
	if err == nil {
		e.program, err = program.Open(e.Session, req.Program, files)
	}
	return err
}

// tryProgram scores a version that holds a program's texts. The program asks its own model, unless it is to run on another.
func (e *evaluator) tryProgram(ctx context.Context, name string, v catalog.Version) (t Trial, err error) {
	t.ID = catalog.ID{Name: v.Name, Model: modelname.Canonical(name), Number: v.Number}
	task, ok := e.task.(program.Task)
	if !ok {
		task = e.program.Task(e.task)
	}
	p := program.Shaped(task.Task, data.WithInputs(v.Prompt, e.shape.Inputs), e.rows)
	if e.program != nil {
		if e.replacesModel {
			e.program.Model = name
		}
		asked, err := e.program.Check(ctx, p, e.rows, runner.Price{})
		if t.Model = modelname.Canonical(cmp.Or(asked, name, program.NoModel)); err != nil {
			return t, err
		} else if v.Number > 0 && !e.replacesModel && modelname.Key(t.Model) != modelname.Key(v.Model) {
			e.Notef("note: the program asks %s, and %s was tuned on %s; --on %[3]s scores it there", asked, t.Ref(), v.Model)
		}
	}
	t.Measure, t.Usage, err = tuner.Evaluate(ctx, task, e.WithoutChat(), p, e.rows, e.settingsFor(t, models.Model{}))
	t.RowCost = report.CostPerRow(t.Outcomes)
	return t, err
}
