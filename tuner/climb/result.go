package climb

import (
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// A Step is one iteration of the search.
type Step struct {
	// Number counts from 1, which is the baseline.
	Number int `json:"number"`
	// Move is the move's name, "baseline", "refit" for the last fit on all but the test rows, or "restore" for a return to the start.
	Move string `json:"move"`
	Kept bool   `json:"kept"`
	// Reason says in words what was tried, and why it was kept or not.
	Reason string `json:"reason"`
	// Measure is the candidate's score on validation rows, or on training rows if
	// nothing is held out. It has no rows if the candidate was never scored.
	measure.Measure
	// Gain is the candidate's score less the best's on the same rows.
	Gain float64 `json:"gain"`
	// Usage is the run's up to and including this step.
	Usage  runner.Usage  `json:"usage"`
	Prompt prompt.Prompt `json:"-"`
	// Texts are the candidate's words. A program has only these, and no Prompt.
	Texts Texts `json:"-"`
	// Request is the request to the mutator that produced the candidate, if one did.
	Request string `json:"-"`
}

// A StopReason says why a search ended.
type StopReason string

// The reasons for a search to end.
const (
	StopTarget      StopReason = "target"
	StopConverged   StopReason = "converged" // every move was tried and none still helps
	StopIterations  StopReason = "max_iterations"
	StopCalls       StopReason = "max_calls"
	StopTokens      StopReason = "max_tokens"
	StopTime        StopReason = "max_time"
	StopWaiting     StopReason = "waiting"
	StopInterrupted StopReason = "interrupted"
	StopError       StopReason = "error"
)

// A Result is the end of a search. It is valid, as far as it got, beside an error.
type Result struct {
	// Prompt is the best found: that of the last kept step.
	Prompt prompt.Prompt `json:"-"`
	// Texts are the best words found. A program has only these.
	Texts      Texts      `json:"-"`
	Metric     string     `json:"metric"`
	StopReason StopReason `json:"stop_reason"`
	measure.Comparison
	// ScoredOn is "test", or "training" if Baseline and Best were scored on rows that steered the search.
	ScoredOn string          `json:"scored_on"`
	Baseline measure.Measure `json:"baseline"`
	Best     measure.Measure `json:"best"`
	// Pasted is set if the best cannot be pasted into any tool, and an earlier step can.
	Pasted *Pasted `json:"pasted,omitempty"`
	// NoModel holds what simple methods score on the same rows with no chat call, by
	// name: "commonest label" or "labels", "words alone", "embeddings alone", "words and embeddings",
	// "all null", "commonest values", "tagger alone", "input copied".
	NoModel map[string]float64 `json:"no_model,omitempty"`
	Steps   []Step             `json:"steps"`
	Usage   runner.Usage       `json:"usage"`
	// Dropped holds the sentences of the user's own prompt that the best has dropped or changed.
	Dropped []string `json:"dropped_sentences,omitempty"`
	// Notes say what the search gave up, such as calibration on a server with no log probabilities.
	Notes []string `json:"notes,omitempty"`
}

// Pasted is the best step that is only text, examples and a schema, with its score on the test rows, and how that compares with the start's.
type Pasted struct {
	Step int `json:"step"`
	measure.Measure
	measure.Comparison
}
