package climb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// Settings steer a search. The zero value works.
type Settings struct {
	// Metric is the objective: a name in the task's [measure.Metrics], where higher is
	// better. The default is what tuner.DefaultMetric gives.
	Metric string `json:"metric,omitempty"`
	// Objective, if set, makes the objective from the task's metrics. Metric is then its name.
	Objective func(measure.Metrics) float64 `json:"-"`
	// Target ends the search once the objective reaches it. The default is 1.
	Target float64 `json:"target,omitempty"`
	Seed   uint64  `json:"seed,omitempty"`

	// MaxIterations limits the steps, the baseline included. The default is 20.
	MaxIterations int `json:"max_iterations,omitempty"`
	// MaxCalls and MaxTokens limit distinct requests, cached or not, to the
	// model, the mutator and a judge together. The test rows are reserved first.
	MaxCalls  int `json:"max_calls,omitempty"`
	MaxTokens int `json:"max_tokens,omitempty"`
	// MaxTime ends the search. The baseline, the refit and the test are never cut short.
	MaxTime time.Duration `json:"max_time,omitempty"`

	// MaxExamples is how many wrong rows the mutator is shown. The default is 5.
	MaxExamples int `json:"max_examples,omitempty"`
	// Shots is the most examples that a request may hold. Zero leaves it to the
	// search, and a negative number allows none.
	Shots int `json:"shots,omitempty"`
	// Plain allows only what can be pasted anywhere: text, fixed examples and a schema.
	Plain bool `json:"plain,omitempty"`
	// TextOnly allows only changes to the texts that the start already sends: no examples, list of labels or schema is added.
	TextOnly bool `json:"text_only,omitempty"`
	// Fixed lists the kinds of text that no move may edit.
	Fixed []TextKind `json:"fixed,omitempty"`
	// ModelOnly answers from the model's replies alone, and trains no classifier or tagger.
	ModelOnly bool `json:"model_only,omitempty"`
	// MaxError, if not zero, marks answers as unsure until at most that share of the
	// others is wrong, with 90% confidence. The default is the starting prompt's.
	MaxError float64 `json:"max_error,omitempty"`
	// Unanswerable is the share of inputs that were left out of the rows because no version could answer them rightly. It counts against MaxError.
	Unanswerable float64 `json:"unanswerable,omitempty"`
	// AsIs takes the starting text to say how to answer, so that it is scored with no labels, fields or schema added.
	AsIs bool `json:"as_is,omitempty"`
	// Keep holds passages of the starting prompt that no move may drop or change.
	Keep []string `json:"keep,omitempty"`
	// Reason says when the model reasons before it answers. With [ReasonAuto], the
	// default, that is tried for labels where the search ends with many rows wrong.
	Reason string `json:"reason,omitempty"`
	// Classic only rewrites the text, on all rows, with no schema and nothing held out.
	Classic bool `json:"classic,omitempty"`

	// Edit, if set, takes the place of the search.
	Edit *HandEdit `json:"edit,omitempty"`

	// Concurrency is how many requests are in flight. It changes no decision. The default is 1.
	Concurrency int `json:"-"`
	// Model describes the model being tuned. Calibrations are tied to its digest,
	// and examples are sized to its context. The default is what one of this module's clients says of itself.
	Model llm.Info `json:"-"`
	// Embedder, if set, gives the embeddings that are joined with the model, and
	// EmbedModel describes it. The prompt finds it again by that name: see [llm.Provider].
	Embedder   llm.Embedder `json:"-"`
	EmbedModel llm.Info     `json:"-"`
	// Escalate, if set, is a larger model for the least sure rows, and EscalateModel describes it.
	Escalate      llm.Model `json:"-"`
	EscalateModel llm.Info  `json:"-"`
	// Mutator writes rewrites and descriptions. The default is the model being tuned.
	Mutator llm.Model `json:"-"`
	// WordsFirst gives the moves on words more turns, before anything is trained. It suits a capable mutator.
	WordsFirst bool `json:"-"`
	// RewriteRequest replaces the built-in request for a rewrite.
	RewriteRequest func(text string, wrong []measure.Outcome, feedback []string) string `json:"-"`
	// ReadRewrite replaces the reading of a rewrite from <prompt>...</prompt>.
	ReadRewrite func(reply string) (text string, ok bool) `json:"-"`

	// Allows, if set, says why a candidate may not be tried.
	Allows func(prompt.Prompt) error `json:"-"`

	// OnStep is called after each step, the baseline first. An error ends the run.
	OnStep func(Step) error `json:"-"`
	// OnProgress is called as rows are answered, by one goroutine at a time.
	OnProgress func(runner.Progress) `json:"-"`
	// Ask is called when the search runs out of tries below the target, with the
	// best so far and the learn rows that it gets wrong. Feedback renews the tries
	// and reaches every later rewrite; "" accepts the best. An error ends the run
	// with its test rows untouched: return [ErrWaiting] to answer later.
	Ask func(ctx context.Context, best Step, wrong []measure.Outcome) (feedback string, err error) `json:"-"`
}

// A HandEdit is a person's new words for the starting prompt. All that the start had fitted is fitted again for them, and the verdict compares the two.
type HandEdit struct {
	Text  string        `json:"text"`
	Turns []prompt.Turn `json:"turns,omitempty"`
	// Refit has it fitted on the learn rows too, as the result of a search is.
	Refit bool `json:"refit,omitempty"`
}

// MoveEdit names the step of a [HandEdit].
const MoveEdit = "edit"

// The values of [Settings.Reason].
const (
	ReasonAuto   = "auto"
	ReasonAlways = "always"
	ReasonNever  = "never"
)

// TrainsClassifier reports whether the search may train a classifier or a tagger on the rows.
func (s Settings) TrainsClassifier() bool { return !s.ModelOnly && !s.Plain && !s.Classic }

// NeedsConfidence reports whether answers must come with a confidence.
func (s Settings) NeedsConfidence() bool { return s.MaxError > 0 || s.Escalate != nil }

// Errors that callers can test for with [errors.Is].
var (
	// ErrSettings reports settings, rows or a prompt that cannot be used. No step was taken.
	ErrSettings = errors.New("cannot tune")
	// ErrWaiting is for [Settings.Ask] to return when the feedback will come later.
	ErrWaiting = errors.New("waiting for feedback")
)

// CheckSettings returns an [ErrSettings] for settings that cannot be used, or not together.
func CheckSettings(s Settings) error {
	switch {
	case min(s.MaxIterations, s.MaxCalls, s.MaxTokens, s.MaxExamples, s.Concurrency) < 0 || s.MaxTime < 0:
		return fmt.Errorf("%w: a limit is negative: give a positive number, or 0 for the default", ErrSettings)
	case !(s.MaxError >= 0 && s.MaxError < 1):
		return fmt.Errorf("%w: the error limit is %v, and must be a share between 0 and 1, such as 0.05", ErrSettings, s.MaxError)
	case s.Embedder != nil && s.EmbedModel.Name == "", s.Escalate != nil && s.EscalateModel.Name == "":
		return fmt.Errorf("%w: an embedding model or a larger model has no name: set EmbedModel.Name or EscalateModel.Name, so that the stored prompt can find it again", ErrSettings)
	case !slices.Contains([]string{"", ReasonAuto, ReasonAlways, ReasonNever}, s.Reason):
		return fmt.Errorf("%w: reasoning must be %s, %s or %s, not %q", ErrSettings, ReasonAuto, ReasonAlways, ReasonNever, s.Reason)
	case s.Reason == ReasonAlways && (s.Plain || s.Classic):
		return fmt.Errorf("%w: reasoning takes a second request for each row, and a plain or classic prompt has only one: leave one of the two settings out", ErrSettings)
	case s.Shots > 0 && (s.Classic || s.Reason == ReasonAlways):
		return fmt.Errorf("%w: a number of examples is set, but a classic prompt, or one that always reasons, is given no examples: leave one of the two settings out", ErrSettings)
	}
	return nil
}

// NewRunner returns a Runner with the settings' models and concurrency.
func NewRunner(model llm.Model, s Settings) *runner.Runner {
	return runner.New(model, runner.Options{
		Concurrency: s.Concurrency, OnProgress: s.OnProgress, Model: s.Model,
		Embedder: s.Embedder, EmbedModel: s.EmbedModel, Escalate: s.Escalate, EscalateModel: s.EscalateModel,
	})
}
