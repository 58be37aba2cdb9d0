package climb

import (
	"context"
	"errors"
	"fmt"

	"github.com/prompttune/prompttune/prompt"
)

// A Move is one way to change a prompt or a program. It has either Propose or Edit.
type Move struct {
	// Name tells the move from the task's others, and is shown in reports.
	Name string
	// Of names the one text that the move edits, if it has such moves for several. Each then has turns of its own.
	Of string
	// Turns is how often the move may fail before it is given up. Each success
	// earns it one more turn. The default is 3.
	Turns int
	// Last holds the move back until all others are given up.
	Last bool
	// Propose returns a candidate, or [ErrNoCandidate] to give up the turn at no cost.
	// Any other error ends the run.
	Propose func(context.Context, *State) (prompt.Prompt, error)
	// Edit is Propose for a move that changes only words, and so works on any program.
	Edit func(context.Context, *State) (Texts, error)

	// Keep says what the candidate must show to be kept, and Why says why one is always kept.
	Keep KeepRule
	Why  string
	// CapReplies cuts the candidate's replies off at about twice the best one's longest, so that words that make a model ramble lose quickly.
	CapReplies bool
	// Screened says that the candidate has already won on other rows, so it needs only half the usual lead.
	Screened bool
	// Essential gives the move its turn even when the validation rows could show no further gain.
	Essential bool
	// Free says that the move makes no call, so it gets its turn even after a limit is reached.
	Free bool
	// Holds, if set, names what the candidate holds once it is trained. The step's reason starts with it.
	Holds func(prompt.Prompt) string
}

// A KeepRule says what a move's candidate must show to be kept.
type KeepRule int

// The rules for keeping a candidate.
const (
	KeepIfBetter KeepRule = iota
	KeepIfNoWorse
	// KeepAlways also gives the move its turn when the target is reached.
	KeepAlways
)

// ErrNoCandidate is for [Move.Propose] to return, perhaps wrapped with the
// reason, when it has nothing worth scoring.
var ErrNoCandidate = errors.New("no candidate")

// ErrTooLong is the [ErrNoCandidate] of a request that the mutator has no room for.
var ErrTooLong = NoCandidate("the request is too long for the model that writes the changes")

// NoCandidate returns an [ErrNoCandidate] with a reason, which the step shows.
func NoCandidate(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrNoCandidate, fmt.Sprintf(format, args...))
}

// A ServerLack is something that a candidate needs, and that a real row has shown the server not to give.
type ServerLack struct{ Reason, Note string }

func (l *ServerLack) Error() string { return l.Reason }

// Lacks reports whether the server has shown that it lacks something.
func (s *Search) Lacks(lack *ServerLack) bool { return s.lacks[lack] }
