package tuner

import (
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/move"
	"github.com/prompttune/prompttune/tuner/runner"
	"github.com/prompttune/prompttune/tuner/task"
)

// A search, its moves, and what it tunes. Package climb documents them.
type (
	Settings   = climb.Settings
	Result     = climb.Result
	Step       = climb.Step
	Pasted     = climb.Pasted
	StopReason = climb.StopReason
	Move       = climb.Move
	State      = climb.State
	Program    = climb.Program
	Text       = climb.Text
	Texts      = climb.Texts
)

// Scores. Package measure documents them.
type (
	Outcome      = measure.Outcome
	Exchange     = measure.Exchange
	Cost         = measure.Cost
	Count        = measure.Count
	Metrics      = measure.Metrics
	Measure      = measure.Measure
	StageMeasure = measure.StageMeasure
	Comparison   = measure.Comparison
	Verdict      = measure.Verdict
)

// Requests. Package runner documents them.
type (
	Runner   = runner.Runner
	Usage    = runner.Usage
	Progress = runner.Progress
)

// Tasks. Package task documents them. To change one method of a built-in task, embed a BuiltinTask.
type (
	Task        = task.Task
	BuiltinTask = task.Builtin
	Kind        = task.Kind
)

// The values of [Settings.Reason].
const (
	ReasonAuto   = climb.ReasonAuto
	ReasonAlways = climb.ReasonAlways
	ReasonNever  = climb.ReasonNever
)

// The reasons for a search to end.
const (
	StopTarget      = climb.StopTarget
	StopConverged   = climb.StopConverged
	StopIterations  = climb.StopIterations
	StopCalls       = climb.StopCalls
	StopTokens      = climb.StopTokens
	StopTime        = climb.StopTime
	StopWaiting     = climb.StopWaiting
	StopInterrupted = climb.StopInterrupted
	StopError       = climb.StopError
)

// The verdicts.
const (
	Better       = measure.Better
	Worse        = measure.Worse
	Inconclusive = measure.Inconclusive
	Unmeasured   = measure.Unmeasured
)

// Errors that callers can test for with [errors.Is], or return where package climb says.
var (
	ErrSettings    = climb.ErrSettings
	ErrWaiting     = climb.ErrWaiting
	ErrNoCandidate = climb.ErrNoCandidate
)

// Classification returns the task of choosing between two labels. See [task.Classification] for its metrics.
func Classification(labels []string, positive string) BuiltinTask {
	return task.Classification(labels, positive)
}

// Graded returns the task of giving ordered grades or numbers. See [task.Graded].
func Graded(grades []string, continuous bool) BuiltinTask { return task.Graded(grades, continuous) }

// Multiclass returns the task of choosing one of several labels. See [task.Multiclass].
func Multiclass(labels []string) BuiltinTask { return task.Multiclass(labels) }

// Multilabel returns the task of choosing every label that applies. See [task.Multilabel].
func Multilabel(labels []string) BuiltinTask { return task.Multilabel(labels) }

// Extraction returns the task of finding the values of fields, all as text. See [task.Extraction].
func Extraction(fields []string) BuiltinTask { return task.Extraction(fields, nil) }

// TypedExtraction is [Extraction] for fields with types, as a [dataset.Shape] has them.
func TypedExtraction(fields []string, types map[string]string) BuiltinTask {
	return task.Extraction(fields, types)
}

// Tools returns the task of calling tools with the right arguments. See [task.Tools].
func Tools(tools []llm.Tool) BuiltinTask { return task.Tools(tools) }

// Judged returns the task of writing free text that s rates. See [task.Judged].
func Judged(s scorer.Scorer, passThreshold float64) BuiltinTask { return task.Judged(s, passThreshold) }

// KindOf returns the kind of task with a name, such as "multilabel", and whether there is one.
func KindOf(name string) (Kind, bool) { return task.KindOf(name) }

// DefaultMetric returns the objective that [Tune] takes when none is named. See [task.DefaultMetric].
func DefaultMetric(t Task, rows []dataset.Row) string { return task.DefaultMetric(t, rows) }

// Confusion counts outcomes by the label wanted and the label given. See [task.Confusion].
func Confusion(labels []string, outcomes []Outcome) [][]int { return task.Confusion(labels, outcomes) }

// Rewrite returns the move that has the mutator write the whole text again. See [move.Rewrite].
func Rewrite() Move { return move.Rewrite() }

// Examples returns the move that shows rows with their answers before each input. See [move.Examples].
func Examples() Move { return move.Examples() }

// MoveTitle says in plain words what a [Step.Move] or a [Progress.Stage] does: "train a classifier"
// for "fit". Any other name, such as that of your own move, comes back as it is.
func MoveTitle(name string) string { return move.Title(name) }
