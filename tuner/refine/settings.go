package refine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// ErrSettings reports a task or settings that cannot be used.
var ErrSettings = errors.New("cannot refine")

// Settings steer [Run]. The zero value works.
type Settings struct {
	// Criteria say what a good answer is. Both roles see them.
	Criteria string
	// Generator is the prompt for drafts: free text, with the task as its one
	// input. Its text may also use {task} and {criteria}. The default text asks
	// for the answer alone.
	Generator prompt.Prompt
	// Critic defaults to a [ModelCritic] on the generator's model.
	Critic Critic
	// Tools are offered to the generator.
	Tools []Tool
	// Drafts is how many are written in each round, of which the best goes on. The default is 1.
	Drafts int
	// Seed varies the drafts that a temperature allows.
	Seed uint64
	Limits
	// Patience, if not zero, ends the loop with [StopNeedsInput] once the critic
	// has named the same fault that many times.
	Patience int

	// OnStep is called after each step. An error ends the run.
	OnStep func(Step) error
	// Ask is called whenever the loop would end without an accepted draft.
	Ask func(ctx context.Context, soFar Result) (Decision, error)
}

// Limits bound the work of all roles together.
type Limits struct {
	// MaxIterations limits the rounds. The default is 3.
	MaxIterations int `json:"max_iterations,omitempty"`
	// MaxCalls limits the calls to models, cached or not, and to tools. The
	// default is 4 for each draft that the rounds allow, and at least 12.
	MaxCalls int `json:"max_calls,omitempty"`
	// MaxTokens allows no new call once that many are used. The default is 50,000
	// for each draft that the rounds allow, and at least 150,000.
	MaxTokens int `json:"max_tokens,omitempty"`
}

func (l Limits) withDefaults(drafts int) Limits {
	l.MaxIterations = cmp.Or(l.MaxIterations, 3)
	allowed := max(3, l.MaxIterations*drafts)
	l.MaxCalls, l.MaxTokens = cmp.Or(l.MaxCalls, 4*allowed), cmp.Or(l.MaxTokens, 50_000*allowed)
	return l
}

// A Decision is a person's reply to [Settings.Ask]. The zero Decision lets the loop end.
type Decision struct {
	// Accept takes the draft as it is.
	Accept bool `json:"accept,omitempty"`
	// Feedback reaches every later draft and critique, and renews the limits.
	Feedback string `json:"feedback,omitempty"`
	// Limits, if not zero, are those that Feedback renews in place of the last.
	Limits Limits `json:"limits,omitzero"`
}

// A Tool is a function that the generator may call. Its error goes back to the
// model, as its result would.
type Tool struct {
	llm.Tool
	Call func(ctx context.Context, arguments json.RawMessage) (string, error)
}

// Check reports, as [ErrSettings], why [Run] would refuse the task.
func (s Settings) Check(task string) error {
	switch {
	case strings.TrimSpace(task) == "":
		return fmt.Errorf("%w: the task is empty", ErrSettings)
	case min(s.Drafts, s.Patience, s.MaxIterations, s.MaxCalls, s.MaxTokens) < 0:
		return fmt.Errorf("%w: a limit or the number of drafts is negative", ErrSettings)
	case len(s.Generator.Labels) > 0 || len(s.Generator.Fields) > 0:
		return fmt.Errorf("%w: the generator's prompt answers with labels or fields, and a draft is free text", ErrSettings)
	case len(s.Generator.Inputs) > 1:
		return fmt.Errorf("%w: the generator's prompt has the inputs %s, and the task can fill only one", ErrSettings, strings.Join(s.Generator.Inputs, ", "))
	}
	if c, ok := s.Critic.(ScorerCritic); ok && (c.Scorer == nil || !(c.Threshold > 0 && c.Threshold <= 1)) {
		return fmt.Errorf("%w: a ScorerCritic needs a scorer, and a threshold above 0 and at most 1", ErrSettings)
	}
	for i, tool := range s.Tools {
		if tool.Name == "" || tool.Call == nil {
			return fmt.Errorf("%w: tool %d needs a name and a function", ErrSettings, i+1)
		}
		if slices.ContainsFunc(s.Tools[:i], func(t Tool) bool { return t.Name == tool.Name }) {
			return fmt.Errorf("%w: two tools are named %q", ErrSettings, tool.Name)
		}
	}
	return nil
}
