package tune

import (
	"time"

	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/tuner"
)

// A Result is a tuning run as tune and resume write it in JSON.
type Result struct {
	Run   string       `json:"run"`
	Name  string       `json:"name"`
	Model string       `json:"model"`
	Task  string       `json:"task"`
	State runlog.State `json:"state"`
	// Version is the best so far, or 0 before the baseline is scored.
	Version int `json:"version"`
	// PlainVersion is the best that can be pasted anywhere, or 0 if there is none.
	PlainVersion int `json:"plain_version"`
	// Tag is the tag that was moved to it, if one was.
	Tag string `json:"tag,omitempty"`
	runlog.Standing
	WriteBack
	tuner.Result
	// Steps stands in for the result's, to give their versions.
	Steps []runlog.Step `json:"steps"`
	// LabelledBy names the model whose labels the scores are against, which makes them agreement.
	LabelledBy string `json:"agreement_with,omitempty"`
	// Cost is the price of one row with the best prompt.
	Cost report.RowCost `json:"cost"`
	// Confusion has a row for each of Labels, and a column for each and for unusable replies.
	Labels           []string          `json:"labels,omitempty"`
	Confusion        [][]int           `json:"confusion,omitempty"`
	TestScoredBefore bool              `json:"test_scored_before"`
	Question         *runlog.Question  `json:"question,omitempty"`
	Error            string            `json:"error,omitempty"`
	JudgeTest        *models.JudgeTest `json:"judge_test,omitempty"`

	// Report is what the fields above are drawn from. Tuning and Settings are the run as it is stored.
	Report   report.Run    `json:"-"`
	Tuning   runlog.Tuning `json:"-"`
	Settings Settings      `json:"-"`
}

func newResult(t runlog.Tuning, s Settings, result tuner.Result) *Result {
	out := &Result{
		Run: t.ID, Name: t.Name, Model: t.Model, Task: t.Task, State: t.State, Version: t.Best().Version,
		Standing: t.Standing, Result: result, Steps: t.Steps, Cost: report.CostPerRow(result.Best.Outcomes), Labels: t.Labels, Report: report.Of(t),
		TestScoredBefore: s.Plan.TestedBefore, Question: t.Question, Error: t.Error, JudgeTest: s.JudgeTest, Tuning: t, Settings: s,
	}
	out.Metric, out.PlainVersion = t.Metric, out.Report.Plain.Version
	out.LabelledBy = report.LabelledBy(result.Best.Outcomes)
	if result.Verdict == tuner.Better && t.Result != nil && t.Standing.TagStays == "" && !s.Plan.Contends {
		out.Tag = s.Spec.Tag
	}
	if m := out.Report.Best.Matrix; m != nil {
		out.Labels, out.Confusion = m.Labels, m.Counts()
	}
	return out
}

// A Record is a past run, as "runs RUN" writes it in JSON.
type Record struct {
	*Result
	Kind      string            `json:"kind"`
	Source    string            `json:"source"`
	CreatedAt time.Time         `json:"created_at"`
	Feedback  []runlog.Feedback `json:"feedback"`
	// Wrong and WrongInSearch are as [runlog.Tuning.WrongRows] and [runlog.Tuning.WrongInSearch].
	Wrong         []runlog.WrongRow `json:"wrong"`
	WrongInSearch []runlog.WrongRow `json:"wrong_in_search"`
}

// NewRecord describes a tuning run as it stands.
func NewRecord(t runlog.Tuning, s Settings) Record {
	result := tuner.Result{Usage: t.Usage(), Comparison: tuner.Comparison{Verdict: tuner.Unmeasured}}
	if t.Result != nil {
		result = *t.Result
	}
	return Record{newResult(t, s, result), t.Kind, t.Source, t.CreatedAt, t.Feedback,
		append([]runlog.WrongRow{}, t.WrongRows()...), append([]runlog.WrongRow{}, t.WrongInSearch()...)}
}
