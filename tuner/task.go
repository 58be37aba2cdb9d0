package tuner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/prompt"
)

// A Task is a kind of job that a prompt can be tuned for. The interface never
// gains a method. A struct that embeds a task of this package keeps that task's
// answer shape and starting text.
type Task interface {
	// Apply runs a prompt on any subset of rows, labelled or not, and returns an
	// outcome for each, in order.
	Apply(context.Context, *Runner, prompt.Prompt, []dataset.Row) ([]Outcome, error)
	// Evaluate sums outcomes up. It is pure, and always gives the same names.
	Evaluate([]Outcome) Metrics
	// Mutate returns the moves that could improve the best prompt, the cheapest
	// and likeliest first. It is called before each step.
	Mutate(*State) []Move
}

// A Move is one way to change a prompt.
type Move struct {
	// Name tells the move from the task's others, and is shown in reports.
	Name string
	// Turns is how often the move may fail before it is given up. Each success
	// earns it one more turn. The default is 3.
	Turns int
	// Last holds the move back until all others are given up.
	Last bool
	// Propose returns a candidate, or [ErrNoCandidate] to give up the turn at no cost.
	// Any other error ends the run.
	Propose func(context.Context, *State) (prompt.Prompt, error)

	keep keepRule
	// owed says why a candidate is always kept.
	owed string
	// A move that edits the words has the replies of its candidates bounded by those of the best.
	edits bool
	// A move that screens its proposals on other rows needs only half the usual lead.
	screens bool
	// An essential move has its turn even when the validation rows could show no further gain.
	essential bool
	// A move that namesSources has its step start with those that the candidate holds once it is fitted.
	namesSources bool
	// A free move makes no call. It takes no seed from later steps, so that they try
	// the same examples, and share their replies, with a search that lacks the move.
	free bool
}

// A keepRule says what a move's candidate must show to be kept.
type keepRule int

const (
	keepIfBetter keepRule = iota
	keepIfNoWorse
	// keepAlways also gives the move its turn when the target is reached.
	keepAlways
)

// ErrNoCandidate is for [Move.Propose] to return, perhaps wrapped with the
// reason, when it has nothing worth scoring.
var ErrNoCandidate = errors.New("no candidate")

func noCandidate(format string, args ...any) (prompt.Prompt, error) {
	return prompt.Prompt{}, fmt.Errorf("%w: %s", ErrNoCandidate, fmt.Sprintf(format, args...))
}

// State is what a move may see of a search. It never shows test rows, and of the
// validation rows only their scores and what the best prompt has fitted on them.
type State struct {
	Settings Settings
	// Best is the best prompt so far.
	Best prompt.Prompt
	// Learn holds the rows that examples and rewrites may draw on.
	Learn []dataset.Row
	// Steps are the steps so far.
	Steps []Step
	// Feedback is what a person has said, oldest first.
	Feedback []string
	// Rand is seeded anew for each step.
	Rand *rand.Rand

	search   *search
	change   string   // what the move changed, in words
	requests []string // to the mutator, in this step
}

// commonMoves returns the moves that every task has.
func commonMoves(s *State) []Move {
	return slices.Concat(alwaysReasonMove(s), correctMove(s), feedbackMove(s))
}

// tries returns how many steps a move has had.
func (s *State) tries(move string) int {
	n := 0
	for _, step := range s.Steps {
		if step.Move == move {
			n++
		}
	}
	return n
}
