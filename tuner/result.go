package tuner

import (
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/prompt"
)

// Metrics maps metric names to values.
type Metrics = map[string]float64

// An Outcome is what a prompt made of one row.
type Outcome struct {
	Row    dataset.Row   `json:"row"`
	Answer prompt.Answer `json:"answer"`
	// Score is from 0 to 1. It is 0 for an unusable reply.
	Score float64 `json:"score"`
	// Unscored marks a row that has no answer to compare with, or that a scorer could not rate.
	Unscored bool `json:"unscored,omitempty"`
	// Mistake names the kind of error, by which wrong rows are grouped. It is "" for a right row.
	Mistake  string `json:"mistake,omitempty"`
	Feedback string `json:"feedback,omitempty"`
	// Counts compares what was wanted with what was given: by label, where a row can have several, or by typed field.
	Counts map[string]Count `json:"counts,omitempty"`
	// Cost is what the row's requests took when they were first sent.
	Cost Cost `json:"cost,omitzero"`
}

// Cost is the price of answering a row.
type Cost struct {
	Requests     int           `json:"requests"`
	PromptTokens int           `json:"prompt_tokens"`
	ReplyTokens  int           `json:"reply_tokens"`
	Duration     time.Duration `json:"duration"`
}

// Usage counts a run's distinct requests.
type Usage struct {
	// Calls were sent to a server, and Cached were answered by a cache.
	Calls  int `json:"calls"`
	Cached int `json:"cached"`
	// Tokens and ModelSeconds cover both, as they were when first sent. Embeddings are not counted.
	Tokens       int     `json:"tokens"`
	ModelSeconds float64 `json:"model_seconds"`
}

// A Measure is a prompt's score on some rows.
type Measure struct {
	Score float64 `json:"score"`
	Rows  int     `json:"rows"`
	// Interval is the 95% interval of Score.
	Interval [2]float64 `json:"interval"`
	Metrics  Metrics    `json:"metrics"`
	// Unusable counts replies that held no answer, and Unscored those that could not be rated.
	Unusable int `json:"unusable"`
	Unscored int `json:"unscored"`
	// Stages says how each stage did on the rows that it answered, unless the model answered all.
	Stages   []StageMeasure `json:"stages,omitempty"`
	Outcomes []Outcome      `json:"-"`
}

// A StageMeasure is a part of a [Measure]: the rows that one stage answered.
type StageMeasure struct {
	Name string `json:"name"`
	Rows int    `json:"rows"`
	// Score is the mean of those rows' scores, which for labels is their accuracy.
	Score float64 `json:"score"`
	// Seconds is the models' mean time for one of those rows, earlier stages included.
	Seconds float64 `json:"seconds"`
}

// A Step is one iteration of the search.
type Step struct {
	// Number counts from 1, which is the baseline.
	Number int `json:"number"`
	// Move is the move's name, "baseline", "refit" for the last fit on all but the test rows, or "restore" for a return to the start.
	Move string `json:"move"`
	Kept bool   `json:"kept"`
	// Reason says in words what was tried, and why it was kept or reverted.
	Reason string `json:"reason"`
	// Measure is the candidate's score on validation rows, or on training rows if
	// nothing is held out. It has no rows if the candidate was never scored.
	Measure
	// Gain is the candidate's score less the best's on the same rows.
	Gain float64 `json:"gain"`
	// Usage is the run's up to and including this step.
	Usage  Usage         `json:"usage"`
	Prompt prompt.Prompt `json:"-"`
	// Request is the request to the mutator that produced the candidate, if one did.
	Request string `json:"-"`
}

// A Verdict says how one prompt compares with another on held-out rows.
type Verdict string

// The verdicts. Better and Worse need a paired two-sided test at 5%.
const (
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Inconclusive Verdict = "inconclusive"
	Unmeasured   Verdict = "unmeasured" // no rows were held out
)

// A Comparison is a paired test of two prompts on the same rows.
type Comparison struct {
	Verdict Verdict `json:"verdict"`
	Gain    float64 `json:"gain"`
	// Fixed and Broken count the rows whose score rose and fell.
	Fixed  int `json:"fixed"`
	Broken int `json:"broken"`
	// RowsToSettle is about how many rows would show a gain of this size, if the
	// verdict is inconclusive. It is zero where there is no difference to show.
	RowsToSettle int `json:"rows_to_settle,omitempty"`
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
	Prompt     prompt.Prompt `json:"-"`
	Metric     string        `json:"metric"`
	StopReason StopReason    `json:"stop_reason"`
	Comparison
	// ScoredOn is "test", or "training" if Baseline and Best were scored on rows that steered the search.
	ScoredOn string  `json:"scored_on"`
	Baseline Measure `json:"baseline"`
	Best     Measure `json:"best"`
	// NoModel holds what simple methods score on the same rows with no chat call, by
	// name: "commonest label" or "labels", "words alone", "embeddings alone", "words and embeddings",
	// "all null", "commonest values", "tagger alone", "input copied".
	NoModel map[string]float64 `json:"no_model,omitempty"`
	Steps   []Step             `json:"steps"`
	Usage   Usage              `json:"usage"`
	// Dropped holds the sentences of the user's own prompt that the best has dropped or changed.
	Dropped []string `json:"dropped_sentences,omitempty"`
	// Notes say what the search gave up, such as calibration on a server with no log probabilities.
	Notes []string `json:"notes,omitempty"`
}
