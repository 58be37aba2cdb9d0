package tuner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/prompt"
)

// A Task is a kind of job that a prompt can be tuned for. The interface never gains a method.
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
	// Propose returns a candidate, or [ErrNoCandidate] to give up the turn unpaid.
	// Any other error ends the run.
	Propose func(context.Context, *State) (prompt.Prompt, error)

	mends bool // its candidate need not gain to be kept
}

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

// builtin is what the four tasks of this package know beyond [Task].
type builtin interface {
	// shape gives a prompt the task's labels or fields.
	shape(prompt.Prompt) prompt.Prompt
	// instruction writes a starting text. A classic one must say how to answer too.
	instruction(rows []dataset.Row, classic bool) string
	// noModel answers rows by simple methods that learn from the known rows to serve the objective.
	noModel(ctx context.Context, o objective, known, rows []dataset.Row) (map[string][]Outcome, error)
}

// grade runs a prompt on rows and has f score each outcome that has a wanted answer.
func grade(ctx context.Context, r *Runner, p prompt.Prompt, rows []dataset.Row, f func(*Outcome)) ([]Outcome, error) {
	outcomes, err := r.Answer(ctx, p, rows)
	for i := range outcomes {
		if outcomes[i].Unscored = outcomes[i].Row.Want == nil; !outcomes[i].Unscored {
			f(&outcomes[i])
		}
	}
	return outcomes, err
}

// mistakeUnusable is the kind of error of every reply that holds no answer.
const mistakeUnusable = "unusable reply"

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
