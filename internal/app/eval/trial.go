package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/program"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// An evaluator scores versions on one set of rows.
type evaluator struct {
	*models.Session
	task   tuner.Task
	metric string
	shape  dataset.Shape
	asIs   bool
	rows   []dataset.Row
	// inputColumns has the titles of the inputs' columns, if they are known.
	inputColumns []string
	// program is nil unless the request has one.
	program       *program.Program
	replacesModel bool
}

// score scores the first version on each model, and compares it with the second if there is one.
func score(ctx context.Context, a app.App, versions []catalog.Version, set *dataset.Set, req Request) (_ *Result, err error) {
	rows, seen, err := chooseRows(ctx, a, versions, set, req.Unseen)
	if err != nil {
		return nil, err
	}
	e := &evaluator{Session: models.New(a, req.Models), shape: set.Shape, asIs: req.AsIs, rows: rows, inputColumns: set.InputColumns}
	defer e.Close()
	v, own := versions[0], cmp.Or(req.Model, versions[0].Model)
	result := &Result{Name: v.Name, Version: v.Number, Task: set.Task, Set: set, SeenRows: len(seen)}
	lineups, found := req.lineups(versions), map[string]models.Model{}
	req.Program.Columns = set.InputColumns
	if err := e.openProgram(ctx, req, versions); err != nil {
		return nil, err
	}
	for i, name := range slices.Concat(lineups...) {
		if _, ok := found[name]; !ok && !versions[i%len(versions)].Prompt.IsProgram() {
			if found[name], err = e.Connect(ctx, spec.Task, name); err != nil {
				return nil, err
			} else if err := found[name].CheckTools(set.Tools); err != nil {
				return nil, err
			}
		}
	}
	var named models.Scorer
	if set.Task == dataset.Judged {
		given := req.Scoring.Given(req.Models)
		req.Scoring.Inherit(req.Models, v.Score())
		if named, err = e.NewScorer(ctx, &req.Scoring, own, len(set.AnswerColumns) > 0); err != nil {
			if tuned := v.Score(); tuned != nil && tuned.Scorer != "" && !given {
				err = fmt.Errorf("%w; %s was tuned for %s", err, v.ID().Ref(), tuned.Scorer)
			}
			return nil, err
		}
		models.NoteOtherScorer(a, v, named.Name)
		if err := named.CheckInputs(a, e.rows); err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(a.Catalog); !req.NoCache && err == nil { // files that are scored with no catalog leave none behind
		e.UseCache(ctx)
	}
	e.task = Task{set.Shape, req.Scoring.PassThreshold}.Tuner(named.Scorer)
	e.metric = cmp.Or(req.Metric, metricFor(v, e.task, e.rows))
	if e.metric == grade.MeanError && len(req.Gates.Min) > 0 {
		return nil, app.Invalidf("--min is a floor, and less mean_error is better: write the limit as in --gate 'mean_error<=0.5'")
	}
	if err := req.Gates.checkMetrics(e.task, e.rows); err != nil {
		return nil, err
	}
	if len(req.Gates.Min)+len(req.Gates.Metrics) > 0 || req.hasRival() { // something will be decided by the judge
		if _, err := models.TestJudge(ctx, a, named, e.rows); err != nil {
			return nil, err
		}
	}
	for i, lineup := range lineups {
		trials := make([]Trial, len(versions))
		for j, v := range versions {
			name := lineup[j]
			if trials[j], err = e.try(ctx, name, found[name], v); errors.Is(err, tuner.ErrSettings) { // its "cannot tune" is not what the user asked for
				return nil, app.Invalidf("%s", strings.TrimPrefix(err.Error(), tuner.ErrSettings.Error()+": "))
			} else if err != nil {
				return nil, fmt.Errorf("on %s: %w", name, err)
			}
		}
		result.Results = append(result.Results, e.evaluation(trials))
		if !req.Unseen && len(seen) > 0 && len(seen) < len(rows) {
			result.Results[i].Unseen = new(e.evaluation(e.without(trials, seen)))
		}
	}
	result.Scorer, result.Judge, result.Metric = named.Name, named.Version, e.metric
	result.Gates, result.FailedGates = req.Gates.apply(result.Results, e.metric)
	return result, nil
}

func (e *evaluator) evaluation(trials []Trial) Evaluation {
	if len(trials) == 1 {
		return Evaluation{Trial: trials[0]}
	}
	return Evaluation{Trial: trials[0], Against: e.compare(trials[1], trials[0])}
}

// without returns the trials' scores on all but some rows.
func (e *evaluator) without(trials []Trial, rows []dataset.Row) (rest []Trial) {
	for _, t := range trials {
		outcomes := WithoutRows(t.Outcomes, rows)
		metrics := maps.Clone(t.Metrics) // those of confidence are not the task's, and stay as they are on all rows
		maps.Copy(metrics, e.task.Evaluate(outcomes))
		rest = append(rest, Trial{ID: t.ID, Measure: tuner.Measure{Score: metrics[e.metric], Rows: len(outcomes), Metrics: metrics, Outcomes: outcomes}})
	}
	return rest
}

// WithoutRows returns the outcomes of all but some rows of the same file.
func WithoutRows(outcomes []tuner.Outcome, rows []dataset.Row) []tuner.Outcome {
	lines := linesOf(rows)
	return slices.DeleteFunc(slices.Clone(outcomes), func(o tuner.Outcome) bool { return lines[o.Row.Line] })
}

// lineups returns, for each evaluation, the model that each version runs on. A
// rival stays on its own model, unless only On says where to run.
func (req Request) lineups(versions []catalog.Version) (lineups [][]string) {
	on := req.On
	if len(on) == 0 {
		on = []string{cmp.Or(req.Model, versions[0].Model)}
	}
	for _, name := range on {
		lineup := []string{name}
		for _, rival := range versions[1:] {
			if modelname.Key(rival.Model) == modelname.Key(name) || len(req.On) > 0 && req.AgainstModel == "" {
				lineup = append(lineup, name)
			} else {
				lineup = append(lineup, rival.Model)
			}
		}
		lineups = append(lineups, lineup)
	}
	return lineups
}

// metricFor returns the metric that a version was tuned for, or else the task's default.
func metricFor(v catalog.Version, task tuner.Task, rows []dataset.Row) string {
	if tuned := v.Score(); tuned != nil {
		if _, ok := task.Evaluate(nil)[tuned.Metric]; ok {
			return tuned.Metric
		}
	}
	return tuner.DefaultMetric(task, rows)
}

func (e *evaluator) try(ctx context.Context, name string, model models.Model, v catalog.Version) (t Trial, err error) {
	if v.Prompt.IsProgram() {
		return e.tryProgram(ctx, name, v)
	}
	t.ID = catalog.ID{Name: v.Name, Model: modelname.Canonical(name), Number: v.Number}
	rows, inputs := e.rows, e.shape.Inputs
	if own := otherInputName(v.Prompt, inputs, e.inputColumns); own != "" {
		rows, inputs = renamed(rows, inputs[0], own), []string{own}
	}
	p, tuned := data.WithInputs(models.PromptOf(v, e.Models), inputs), v.Score()
	switch fit := model.Fit(v); {
	case fit == models.OtherModel:
		e.Warnf("%s is calibrated to %s, so on %s it runs without its calibration and may score far lower: tune --from %[1]s --model %[3]s fits a new one", t.Ref(), v.Model, t.Model)
		p, t.CalibrationDropped = p.Uncalibrated(), true
	case fit == models.ModelChanged:
		e.Send(app.Warning(model.StaleWarning(v)))
	case tuned != nil && tuned.Digest != "" && model.Chat != nil && tuned.Digest != model.Info.Digest && modelname.Key(name) == modelname.Key(v.Model):
		e.Warnf("%s has changed since %s was tuned on it (its digest differs)", t.Model, t.Ref())
	}
	settings := e.settingsFor(t, model)
	settings.AsIs = e.asIs || v.Number == 0 || ownprompt.SaysHowToAnswer(p, slices.Concat(e.shape.Labels, e.shape.Fields))
	if stray := ownprompt.StrayWarning(p); stray != "" && v.Number == 0 {
		e.Warnf("%s: %s", t.Ref(), stray)
	}
	if p.Shape() == prompt.FreeText {
		if p, _, err = ownprompt.ForData(p, e.shape.Labels, false); err != nil {
			return t, app.Invalidf("%s: %w", t.Ref(), err)
		}
		if !settings.AsIs {
			data.NoteAdded(e.App, t.Ref(), e.shape, "here, which run does not send")
		}
	}
	t.Measure, t.Usage, err = tuner.Evaluate(ctx, e.task, model, p, rows, settings)
	if err == nil && !slices.ContainsFunc(t.Outcomes, func(o tuner.Outcome) bool { return o.Answer.Problem != replytext.ServerFailed }) {
		err = fmt.Errorf("the server failed on every row, so %s has no score on %s: look in the server's log for the cause, and try again", t.Ref(), t.Model)
	}
	t.RowCost, t.ErrorLimit = report.CostPerRow(t.Outcomes), p.ErrorLimit
	return t, err
}

func (e *evaluator) settingsFor(t Trial, model models.Model) tuner.Settings {
	return tuner.Settings{Metric: e.metric, Concurrency: e.Models.Concurrency, Model: model.Info, OnProgress: func(progress tuner.Progress) {
		progress.Stage = t.Ref() + " on " + t.Model
		e.Send(progress)
	}}
}

// A Trial is one version's score on one model.
type Trial struct {
	catalog.ID // Model is the one that answered
	tuner.Measure
	report.RowCost
	Usage      tuner.Usage        `json:"usage"`
	ErrorLimit *prompt.ErrorLimit `json:"error_limit,omitempty"`
	// CalibrationDropped marks a prompt that ran without its calibration, which is another model's.
	CalibrationDropped bool `json:"calibration_dropped,omitempty"`
}

// Ref names the version, or the user's file.
func (t Trial) Ref() string {
	if t.Number == 0 {
		return t.Name
	}
	return t.ID.Ref()
}

// An Evaluation is a trial, and its comparison with a rival's if it has one.
type Evaluation struct {
	Trial
	Against *Rival `json:"against,omitempty"`
	// Unseen is the same on the rows that were not used in tuning, where the file has both kinds.
	Unseen *Evaluation `json:"unseen,omitempty"`
}

// A Rival is a trial that another is held against, on the same rows.
// The comparison is of the other with it.
type Rival struct {
	Trial
	tuner.Comparison
	FixedRows  []Change `json:"fixed_rows"`
	BrokenRows []Change `json:"broken_rows"`
}

// A Change is a row whose score differs between two trials.
type Change struct {
	Before tuner.Outcome `json:"before"`
	After  tuner.Outcome `json:"after"`
}

func (e *evaluator) compare(rival, trial Trial) *Rival {
	r := &Rival{rival, tuner.Compare(e.task, e.metric, rival.Outcomes, trial.Outcomes), []Change{}, []Change{}}
	for i, after := range trial.Outcomes {
		switch before := rival.Outcomes[i]; {
		case before.Unscored || after.Unscored:
		case after.Score > before.Score:
			r.FixedRows = append(r.FixedRows, Change{before, after})
		case after.Score < before.Score:
			r.BrokenRows = append(r.BrokenRows, Change{before, after})
		}
	}
	return r
}

// AsServed scores a version on its own model, on rows of a task.
func AsServed(ctx context.Context, session *models.Session, v catalog.Version, task tuner.Task, shape dataset.Shape, metric string, rows []dataset.Row) (Trial, error) {
	e := &evaluator{Session: session, task: task, metric: metric, shape: shape, rows: rows}
	if v.Prompt.IsProgram() {
		return e.tryProgram(ctx, v.Model, v)
	}
	model, err := session.ConnectFor(ctx, v)
	if err != nil {
		return Trial{}, err
	}
	return e.try(ctx, v.Model, model, v)
}
