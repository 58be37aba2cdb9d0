package screen

import (
	"github.com/prompttune/prompttune/internal/app/eval"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// Evaluations reports one version's scores on a file, a line for each model.
func (p *Printer) Evaluations(r *eval.Result) {
	evaluations, first, metric := r.Results, r.Results[0], report.MetricName(r.Metric, r.Results[0].Outcomes)
	p.heading("%s on %s of %s", first.Ref(), say.Count(first.Rows, "row"), r.Set.Name)
	t := p.newTable("ssrlrr", "version", "model", metric, "95% interval", "time/row", "tokens/row")
	var trials []eval.Trial
	for _, e := range evaluations {
		if trials = append(trials, e.Trial); e.Against != nil {
			trials = append(trials, e.Against.Trial)
		}
	}
	for _, trial := range trials {
		model := trial.Model
		if trial.CalibrationDropped {
			model += " (uncalibrated)"
		}
		t.Add(plain, trial.Ref(), model, say.Score(trial.Score), say.Interval(trial.Interval), timePerRow(trial.RowCost), tokensPerRow(trial.RowCost))
	}
	p.print(t)
	p.say(indent, plain, "%s", report.Agreement(first.Outcomes))
	measures := make([]report.Measure, len(trials))
	for i, trial := range trials {
		measures[i] = report.MeasureOf(runlog.ShapeOf(r.Set.Shape), trial.Measure, trial.ErrorLimit)
		p.problems(trial.Ref()+" on "+trial.Model, measures[i].Problems)
	}
	if r.Judge != nil {
		p.say(indent, plain, "%s %s", report.Judge(*r.Judge), report.OnJudgesScale(*r.Judge, first.Measure))
	}
	for _, e := range evaluations {
		if u := e.Unseen; u != nil {
			p.say(indent, plain, "On the %s not used in tuning, %s on %s has %s %s.", say.Count(u.Rows, "row"), u.Ref(), u.Model, metric, say.Score(u.Score))
		}
	}
	for i, trial := range trials {
		p.stages("What answered for "+trial.Ref()+" on "+trial.Model, measures[i])
	}
	if len(evaluations) == 1 {
		p.breakdown(measures[0])
	}
	for _, e := range evaluations {
		if e.Against != nil {
			p.against(e, metric)
		}
	}
	if len(r.Gates) > 0 {
		p.heading("Gates")
	}
	for _, gate := range r.Gates {
		if gate.Passed {
			p.say(indent, p.verdictColour(tuner.Better), "passed: %s", gate.Finding)
		} else {
			p.say(indent, p.verdictColour(tuner.Worse), "FAILED: %s", gate.Finding)
		}
	}
}

func (p *Printer) against(e eval.Evaluation, metric string) {
	rival := e.Against
	p.blank()
	p.say("", p.verdictColour(rival.Verdict), "%s: against %s on %s, %s goes from %s to %s.",
		report.Capital(string(rival.Verdict)), rival.Ref(), rival.Model, metric, say.Score(rival.Score), say.Score(e.Score))
	p.say(indent, plain, "%s", report.Comparison(metric, rival.Comparison, rival.Measure, e.Measure))

	const mostRows = 5
	var broken, fixed []tuner.Outcome
	for _, change := range rival.BrokenRows {
		broken = append(broken, change.After)
	}
	for _, change := range rival.FixedRows {
		fixed = append(fixed, change.Before)
	}
	up, down := report.CountChanges(rival.Outcomes, e.Outcomes).Titles()
	if len(broken) > 0 {
		p.heading("%s, as %s answers them", down, e.Ref())
		p.wrongRows(broken, mostRows)
	}
	if len(fixed) > 0 {
		p.heading("%s, as %s answered them", up, rival.Ref())
		p.wrongRows(fixed, mostRows)
	}
}
