package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/ownprompt"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// An evaluator scores versions on one set of rows.
type evaluator struct {
	*resources
	server Server
	task   tuner.Task
	metric string
	shape  dataset.Shape
	asIs   bool
	rows   []dataset.Row
}

// score scores the first version on each model, and compares it with the second if there is one.
func (a App) score(ctx context.Context, versions []catalog.Version, set *dataset.Set, req EvalRequest) (_ *EvalResult, err error) {
	rows, err := a.fairRows(set)
	if err != nil {
		return nil, err
	}
	e := &evaluator{resources: &resources{App: a}, server: req.Server, shape: set.Shape, asIs: req.AsIs, rows: rows}
	defer e.close()
	v, own := versions[0], cmp.Or(req.Model, versions[0].Model)
	seen := a.warnOfSeen(ctx, versions, e.rows)
	result := &EvalResult{Name: v.Name, Version: v.Number, Task: set.Task, Set: set, SeenRows: len(seen)}
	lineups, models := req.lineups(versions), map[string]Model{}
	for _, name := range slices.Concat(lineups...) {
		if _, ok := models[name]; !ok {
			if models[name], err = e.connect(ctx, req.Server, name); err != nil {
				return nil, err
			}
		}
	}
	var named namedScorer
	if set.Task == dataset.Judged {
		if named, err = e.newScorer(ctx, &req.Scoring, req.Server, own, len(set.AnswerColumns) > 0); err != nil {
			return nil, err
		}
		a.noteOtherScorer(v, named.name)
	}
	if !req.NoCache {
		e.useCache(ctx)
	}
	e.task = Task{set.Shape, req.Scoring.PassThreshold}.Tuner(named.scorer)
	e.metric = cmp.Or(req.Metric, metricFor(v, e.task, e.rows))
	if err := req.Gates.checkMetrics(e.task, e.rows); err != nil {
		return nil, err
	}
	if len(req.Gates.Min)+len(req.Gates.Metrics) > 0 || req.Against != "" { // something will be decided by the judge
		if _, err := a.checkJudge(ctx, named, e.rows); err != nil {
			return nil, err
		}
	}
	for i, lineup := range lineups {
		trials := make([]Trial, len(versions))
		for j, v := range versions {
			name := lineup[j]
			if trials[j], err = e.try(ctx, name, models[name], v); errors.Is(err, tuner.ErrSettings) { // its "cannot tune" is not what the user asked for
				return nil, invalidf("%s", strings.TrimPrefix(err.Error(), tuner.ErrSettings.Error()+": "))
			} else if err != nil {
				return nil, fmt.Errorf("on %s: %w", name, err)
			}
		}
		result.Results = append(result.Results, e.evaluation(trials))
		if len(seen) > 0 && len(seen) < len(rows) {
			result.Results[i].Unseen = new(e.evaluation(e.without(trials, seen)))
		}
	}
	result.Scorer, result.Metric = named.name, e.metric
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
		outcomes := withoutRows(t.Outcomes, rows)
		metrics := maps.Clone(t.Metrics) // those of confidence are not the task's, and stay as they are on all rows
		maps.Copy(metrics, e.task.Evaluate(outcomes))
		rest = append(rest, Trial{ID: t.ID, Measure: tuner.Measure{Score: metrics[e.metric], Rows: len(outcomes), Metrics: metrics, Outcomes: outcomes}})
	}
	return rest
}

// withoutRows returns the outcomes of all but some rows of the same file.
func withoutRows(outcomes []tuner.Outcome, rows []dataset.Row) []tuner.Outcome {
	lines := map[int]bool{}
	for _, row := range rows {
		lines[row.Line] = true
	}
	return slices.DeleteFunc(slices.Clone(outcomes), func(o tuner.Outcome) bool { return lines[o.Row.Line] })
}

// lineups returns, for each evaluation, the model that each version runs on. A
// rival stays on its own model, unless only On says where to run.
func (req EvalRequest) lineups(versions []catalog.Version) (lineups [][]string) {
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

func (e *evaluator) try(ctx context.Context, name string, model Model, v catalog.Version) (t Trial, err error) {
	t.ID = catalog.ID{Name: v.Name, Model: modelname.Canonical(name), Number: v.Number}
	p, tuned := withInputs(PromptOf(v, e.server), e.shape.Inputs), v.Score()
	switch fit := model.fit(v); {
	case fit == otherModel:
		e.warnf("%s is calibrated to %s, so on %s it runs without its calibration and may score far lower: tune --from %[1]s --model %[3]s fits a new one", t.Ref(), v.Model, t.Model)
		p, t.CalibrationDropped = p.Uncalibrated(), true
	case fit == modelChanged:
		e.send(Warning(model.StaleWarning(v)))
	case tuned != nil && tuned.Digest != "" && model.Chat != nil && tuned.Digest != model.Info.Digest && modelname.Key(name) == modelname.Key(v.Model):
		e.warnf("%s has changed since %s was tuned on it (its digest differs)", t.Model, t.Ref())
	}
	settings := tuner.Settings{Metric: e.metric, Concurrency: e.server.Concurrency, Model: model.Info, OnProgress: func(progress tuner.Progress) {
		progress.Stage = t.Ref() + " on " + t.Model
		e.send(progress)
	}}
	settings.AsIs = e.asIs || ownprompt.SaysHowToAnswer(p, slices.Concat(e.shape.Labels, e.shape.Fields))
	if p.Shape() == prompt.FreeText {
		if p, _, err = ownprompt.ForData(p, e.shape.Labels, false); err != nil {
			return t, invalidf("%s: %w", t.Ref(), err)
		}
		if !settings.AsIs {
			e.noteAdded(t.Ref(), e.shape, "here, which run does not send")
		}
	}
	t.Measure, t.Usage, err = tuner.Evaluate(ctx, e.task, model, p, e.rows, settings)
	t.RowCost, t.ErrorLimit = CostPerRow(t.Outcomes), p.ErrorLimit
	return t, err
}

// A Trial is one version's score on one model.
type Trial struct {
	catalog.ID // Model is the one that answered
	tuner.Measure
	RowCost
	Usage      tuner.Usage        `json:"usage"`
	ErrorLimit *prompt.ErrorLimit `json:"error_limit,omitempty"`
	// CalibrationDropped marks a prompt that ran without its calibration, which is another model's.
	CalibrationDropped bool `json:"calibration_dropped,omitempty"`
}

// An Evaluation is a trial, and its comparison with a rival's if it has one.
type Evaluation struct {
	Trial
	Against *Rival `json:"against,omitempty"`
	// Unseen is the same on the rows that were not used in tuning, where the file has both kinds.
	Unseen *Evaluation `json:"-"`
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
