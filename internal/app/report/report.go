// Package report works out what there is to say about a run, a score or a version, and puts
// it in words. The terminal, the JSON and the pages draw these values, and compute none of their own.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// A Run is the report of a tuning run, as far as the run has come.
type Run struct {
	// Metric is what the score is called.
	Metric string
	Steps  []Step
	// Edits are the kept steps that changed the prompt's words.
	Edits []TextEdit
	// Plain is the best step that can be pasted anywhere.
	Plain Plain
	// Best is of the best prompt: on the rows that it was scored on at the end or, until then, in the search.
	Best Measure

	// The rest is set once the run has its verdict.

	// Headline gives the verdict with its scores, and Findings say what stands behind it.
	Headline string
	Findings []Finding
	Changes  Changes
	// Scores has the starting prompt's, unless that is the best; the best's; and those of the methods that need no model.
	Scores []Score
	// ModelAdds sets the best against those methods. It may be empty.
	ModelAdds Finding
	// Stop finishes the sentence "The search stopped …".
	Stop string
	// Pasting says which version can be pasted anywhere.
	Pasting string
}

// A Finding is a sentence about a result.
type Finding struct {
	Text    string
	BadNews bool
}

// A Score is that of a prompt, or of a method that needs no model.
type Score struct {
	// Name is "before", "text only", "after", "prompt", "teacher" or "no model". Method names the teacher or the method, and else Version is set.
	Name, Method string
	Version      int
	Score        float64
	Interval     [2]float64
	Cost         *RowCost
	// Problems are as [Measure.Problems].
	Problems []string
}

// Of returns the report of a run.
func Of(t runlog.Tuning) Run {
	r := Run{Metric: MetricName(t.Metric, t.Search), Edits: textEdits(t), Plain: bestPlain(t)}
	for _, step := range t.Steps {
		r.Steps = append(r.Steps, StepOf(step, t.Steps[0].Rows))
	}
	result := t.Result
	if result == nil {
		searched := t.BestScored().Measure
		searched.Outcomes = t.Search
		r.Best = MeasureOf(t.Shape, searched, nil)
		return r
	}
	r.Best = MeasureOf(t.Shape, result.Best, result.Prompt.ErrorLimit)
	r.Changes, r.Stop, r.Pasting = CountChanges(result.Baseline.Outcomes, result.Best.Outcomes), stop(result.StopReason), r.Plain.sentence(t)
	r.Metric = MetricName(result.Metric, result.Best.Outcomes)
	if r.Headline, r.Findings = verdict(t, r.Metric); t.IsEdit() {
		r.Stop, r.Pasting = "after your edit", ""
	}
	of := func(name string, version int, m tuner.Measure) Score {
		return Score{Name: name, Version: version, Score: m.Score, Interval: m.Interval, Cost: new(CostPerRow(m.Outcomes)), Problems: problems(m)}
	}
	if improved(t) {
		r.Scores = []Score{of("before", t.Steps[0].Version, result.Baseline), of("after", t.Best().Version, result.Best)}
	} else {
		r.Scores = []Score{of("prompt", t.Best().Version, result.Best)}
	}
	if tested := r.Plain.Tested; r.Plain.Improved() {
		r.Scores = slices.Insert(r.Scores, len(r.Scores)-1, Score{Name: "text only", Version: r.Plain.Version, Score: tested.Score, Interval: tested.Interval})
	}
	if teacher := t.Standing.Teacher; teacher != nil && teacher.Rows == result.Best.Rows {
		r.Scores = append(r.Scores, Score{Name: "teacher", Method: teacher.Model, Score: teacher.Score, Interval: teacher.Interval})
	}
	r.Scores, r.ModelAdds = append(r.Scores, noModelScores(*result)...), modelAdds(*result)
	return r
}

// improved reports whether any step after the first was kept.
func improved(t runlog.Tuning) bool { return t.Best().Number > 1 }

func verdict(t runlog.Tuning, metric string) (headline string, findings []Finding) {
	r := t.Result
	word := Capital(string(r.Verdict))
	rows := say.Count(r.Best.Rows, r.ScoredOn+" row")
	headline = fmt.Sprintf("%s: %s went from %s to %s on %s.", word, metric, say.Score(r.Baseline.Score), say.Score(r.Best.Score), rows)
	add := func(badNews bool, text string) { findings = append(findings, Finding{text, badNews}) }
	if t.IsEdit() {
		headline = fmt.Sprintf("%s: with your edit, %s went from %s to %s on %s.", word, metric, say.Score(r.Baseline.Score), say.Score(r.Best.Score), rows)
	}
	switch {
	case !improved(t) && t.IsEdit():
		headline = fmt.Sprintf("Nothing changed, so %s stays: %s is %s on %s.", ref(t, t.Best().Version), metric, say.Score(r.Best.Score), rows)
	case !improved(t) && r.Best.Score == 1 && metric == r.Metric:
		headline = fmt.Sprintf("The starting prompt already gets every one of the %s right.", rows)
	case !improved(t):
		headline = fmt.Sprintf("No change beat the starting prompt, so it stays: %s is %s on %s.", metric, say.Score(r.Best.Score), rows)
	case r.Verdict != tuner.Unmeasured:
		add(false, Comparison(metric, r.Comparison, r.Baseline, r.Best))
	}
	if r.Verdict == tuner.Unmeasured {
		add(false, "No rows were held out: the search saw these, and new rows may score lower.")
	}
	if text := Agreement(r.Best.Outcomes); text != "" {
		add(false, text)
	}
	if teacher := t.Standing.Teacher; teacher != nil {
		add(false, teacherFinding(metric, *teacher))
	}
	if judge := t.Standing.Judge; judge != nil {
		add(false, strings.TrimSpace(Judge(*judge)+" "+OnJudgesScale(*judge, r.Baseline, r.Best)))
	}
	if note := ManyLooks(t.Standing.Looks); note != "" {
		add(true, note)
	}
	for _, earlier := range t.Standing.Against {
		add(earlier.Ahead(), rival(t, earlier))
	}
	return headline, findings
}

func stop(reason tuner.StopReason) string {
	return cmp.Or(map[tuner.StopReason]string{
		tuner.StopTarget:     "because it reached the target",
		tuner.StopConverged:  "because nothing that it could try still helped",
		tuner.StopIterations: "at its limit of steps (--max-iterations)",
		tuner.StopCalls:      "at its limit of requests (--max-calls)",
		tuner.StopTokens:     "at its limit of tokens (--max-tokens)",
		tuner.StopTime:       "at its limit of time (--max-time)",
	}[reason], "early")
}

// A Step is a step of the search, in words.
type Step struct {
	runlog.Step
	// Title says what was tried, and Fate is "saved", "kept", "not kept" or "skipped".
	Title, Fate string
	// Whole reports that it was scored on all the rows that steer the search. The score of one that was dropped sooner compares with no other.
	Whole bool
}

// StepOf describes a step of a search that so many rows steer.
func StepOf(step runlog.Step, rows int) Step {
	s := Step{step, tuner.MoveTitle(step.Move), "not kept", step.Rows > 0 && step.Rows >= rows}
	switch {
	case step.Number == 1:
		s.Fate, s.Reason = "saved", ""
	case step.Kept:
		s.Fate = "kept"
	case step.Rows == 0:
		s.Fate = "skipped"
	}
	return s
}

func ref(t runlog.Tuning, version int) string { return catalog.ID{Name: t.Name, Number: version}.Ref() }

// Capital returns a text with its first letter, which must be ASCII, in upper case.
func Capital(text string) string {
	return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):]
}

// Percent writes a share from 0 to 1 in whole per cent.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
