package web

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/server/web/chart"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
)

// WriteRun writes a tuning run's page as one HTML file, which loads nothing and
// runs no script. It holds the rows that the run was scored on.
func WriteRun(w io.Writer, run runs.Stored) error {
	style, err := files.ReadFile("static/style.css")
	if err != nil {
		return err
	}
	p := newRunView(run, false).page()
	p.Style, p.Live = template.CSS(style), false
	html, err := p.render()
	if err == nil {
		_, err = w.Write(html)
	}
	return err
}

// A runView lays out a tuning run for its page.
type runView struct {
	runlog.Tuning
	Settings tune.Settings
	Report   report.Run
	// Served is false for a page that stands alone: it links to no other.
	Served bool
	// Controls is nil unless the page may stop and resume the run.
	Controls *runControls
	// Corrector is nil unless the page may correct labels.
	Corrector *corrector
	// Rows are those scored at the end or, until then, those that steer the search.
	Rows []scoredRow
	// RowsAre names them: "test", "validation"...
	RowsAre string

	Matrix                                              *matrix
	Tallies                                             *tallyTable
	FieldTable                                          *fieldTable
	Fixed, Broken, Wrong, WrongInSearch, Suspect, Asked *rowSet
	// Sets holds every set of rows that the page links to.
	Sets []*rowSet
}

func newRunView(run runs.Stored, served bool) *runView {
	t := run.Tuning
	v := &runView{Tuning: t, Settings: run.TuneSettings, Report: report.Of(t), Served: served, RowsAre: t.ResultOrigin().ScoredOn}
	if t.Result != nil {
		v.Rows = pairRows(t.ResultOrigin(), t.Result.Baseline.Outcomes, t.Result.Best.Outcomes)
		rose, fell := v.Report.Changes.Titles()
		v.Fixed, v.Broken = v.changedRows("fixed", rose, 1), v.changedRows("broken", fell, -1)
	} else {
		v.Rows = pairRows(t.SearchOrigin(), nil, t.Search)
	}
	v.Wrong = v.addSet("wrong", "Rows still wrong", scoredRows(t.WrongRows()))
	if earlier := t.WrongInSearch(); len(earlier) > 0 {
		v.WrongInSearch = v.addSet("search", "Rows that were wrong during the search", scoredRows(earlier))
	}
	if t.Question != nil {
		v.Asked = v.addSet("asked", "What the best prompt still gets wrong", pairRows(runlog.Origin{ScoredOn: onLearn, File: t.Source}, nil, t.Question.Wrong))
	}
	switch best := v.Report.Best; {
	case best.Matrix != nil && v.AnswerShape() == prompt.ToolCalls:
		v.Matrix = v.newMatrix(best.Matrix)
	case best.Matrix != nil:
		v.Labels, v.Matrix, v.Suspect = best.Matrix.Labels, v.newMatrix(best.Matrix), v.suspects()
	case best.TallyKind != "":
		v.Tallies = v.newTallyTable(best.TallyKind, best.Tallies)
	}
	if fields := v.Report.Best.Fields; fields != nil {
		v.FieldTable = v.newFieldTable(fields)
	}
	return v
}

func scoredRows(wrong []runlog.WrongRow) (rows []scoredRow) {
	for _, row := range wrong {
		rows = append(rows, scoredRow{Outcome: &row.Outcome, Origin: row.Origin})
	}
	return rows
}

// rowsAt returns some of the rows that the report is of.
func (v *runView) rowsAt(places report.Places) (rows []scoredRow) {
	for _, i := range places {
		rows = append(rows, v.Rows[i])
	}
	return rows
}

// changedRows returns the rows whose score moved in the direction of sign, the furthest first.
func (v *runView) changedRows(key, title string, sign float64) *rowSet {
	set := v.addSet(key, title, where(v.Rows, func(r scoredRow) bool { return sign*r.change() > 0 }))
	slices.SortStableFunc(set.Rows, func(a, b scoredRow) int { return cmp.Compare(sign*b.change(), sign*a.change()) })
	if v.AnswerShape() != prompt.OneLabel {
		set.Note = "Any change in a row's score counts. The largest come first."
	}
	return set
}

func (v *runView) page() page {
	return page{Title: v.Name + ", run " + v.ID, Section: "runs", Template: "run.html", Data: v, Live: mayChange(v.State)}
}

// mayChange reports whether a run in that state is worth watching. Any that is not done may be resumed from elsewhere.
func mayChange(state runlog.State) bool { return state != runlog.Done }

func (v *runView) versionID(number int) catalog.ID {
	return catalog.ID{Name: v.Name, Model: v.Model, Number: number}
}

// Version links to one of the versions that the run stored.
func (v *runView) Version(number int) link {
	l := link{Text: v.versionID(number).Ref()}
	if v.Served {
		l.Href = versionURL(v.versionID(number))
	}
	return l
}

// Actions links to the pages that set the run's first and best prompts side by side.
func (v *runView) Actions() []link {
	if !v.Served || len(v.Steps) == 0 {
		return nil
	}
	before, after := v.versionID(v.Steps[0].Version), v.versionID(v.Best().Version)
	return []link{{"Compare", diffURL(before, after)}, {"Try it", tryURL(before, after)}, {"Use it", useURL(after.Ref(), after.Model)}, {"Download", runURL(v.ID) + "/file"}}
}

// Further is the command that takes a stopped run past its limit.
func (v *runView) Further() string {
	flag := tune.FurtherFlag(v.Tuning, v.Settings.Spec.Search)
	if v.NeedsFeedback() {
		flag[1] = `"…"`
	}
	return strings.Join(append([]string{"prompttune resume", v.ID}, flag...), " ")
}

// NeedsFeedback is [tune.NeedsFeedback].
func (v *runView) NeedsFeedback() bool { return tune.NeedsFeedback(v.Tuning) }

// Climb charts each wholly scored step against the model time spent when it ended.
func (v *runView) Climb() chart.Chart {
	unit, name := 1.0, "seconds"
	if v.Usage().ModelSeconds > 600 {
		unit, name = 60, "minutes"
	}
	c := chart.Chart{
		Summary: "The score of each step against model time. The table of steps has the same figures.",
		X:       chart.Axis{Title: "model time, " + name, Format: plainNumber, MinStep: 0.1, Include: []float64{0}},
		Y:       scoreAxis(v.Metric),
	}
	best := chart.Line{}
	for _, step := range v.Report.Steps {
		at := chart.Point{X: step.Usage.ModelSeconds / unit, Y: step.Score}
		if n := len(best.Points); n > 0 {
			best.Points = append(best.Points, chart.Point{X: at.X, Y: best.Points[n-1].Y})
		}
		if !step.Whole {
			continue
		}
		fate := "reverted"
		if step.Kept {
			fate, best.Points = "kept", append(best.Points, at)
		}
		title := fmt.Sprintf("Step %d, %s: %s on %s, %s", step.Number, step.Title, say.Score(step.Score), say.Count(step.Rows, "row"), step.Fate)
		c.Marks = append(c.Marks, chart.Mark{Point: at, Class: fate, Title: title, Href: fmt.Sprint("#step-", step.Number)})
	}
	c.Lines = []chart.Line{best}
	return c
}

func scoreAxis(metric string) chart.Axis {
	return chart.Axis{Title: metric, Format: shortScore, MinStep: 0.05}
}

func plainNumber(v float64) string { return fmt.Sprintf("%.6g", v) }

// A bar is a score from 0 to 1, with its interval unless that is zero.
type bar struct {
	Name     string
	Score    float64
	Interval [2]float64
	Plain    bool
	Cost     *report.RowCost
}

// Bars draws the report's scores.
func (v *runView) Bars() (bars []bar) {
	for _, s := range v.Report.Scores {
		bars = append(bars, bar{strings.TrimSuffix(report.Capital(s.Name)+": "+s.Method, ": "), s.Score, s.Interval, s.Name == "before" || s.Cost == nil, s.Cost})
	}
	return bars
}
