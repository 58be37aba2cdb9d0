package climb

import (
	"context"
	"fmt"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// A Candidate is a program with one version of its texts, as the search handles it. [Untrained] is that
// of any [Program]. A prompt builds on it, since its examples and trained parts must never meet their own rows.
type Candidate interface {
	Texts() Texts
	// With returns the candidate with other words.
	With(Texts) Candidate
	// Prompt returns the prompt that the candidate is, or the zero value.
	Prompt() prompt.Prompt
	// Key is shared by candidates that differ only in what was trained.
	Key() string
	Traits() Traits
	// Check returns an [ErrNoCandidate] if the candidate cannot take the best one's place.
	Check() error
	// Price returns what is known beforehand of the cost of answering rows.
	Price(rows []dataset.Row) runner.Price

	// Run answers rows with the candidate as it is.
	Run(ctx context.Context, rows []dataset.Row) ([]measure.Outcome, error)
	// Trial prepares to score the validation rows. With capReplies, it may cut rambling replies short.
	Trial(ctx context.Context, capReplies bool) (Trial, error)
	// Unseen returns those of the learn rows that the candidate can fairly be run on, or else be screened on.
	Unseen(screening bool) []dataset.Row
	// RunUnseen answers some of those rows with nothing that was trained on them.
	RunUnseen(ctx context.Context, rows []dataset.Row) ([]measure.Outcome, error)
	// Screen answers some of those rows as cheaply as still shows what the words do. It may also give
	// each row a loss that is finer than its score.
	Screen(ctx context.Context, rows []dataset.Row, capReplies bool) (_ []measure.Outcome, losses []float64, _ error)
}

// A Trial returns the outcomes of the first n validation rows, and the candidate as trained on them. Each call has a larger n.
type Trial func(ctx context.Context, n int) ([]measure.Outcome, Candidate, error)

// Traits are what a race must know of a candidate.
type Traits struct {
	// Slow candidates take several times as long for a row, so they must gain more to be kept.
	Slow bool
	// LearnsFromReplies reports that it is trained on the replies to the rows scored so far.
	LearnsFromReplies bool
	// Pastes reports that it is one request, the same for every row, which any tool can send.
	Pastes bool
	// MinRows is the fewest rows on which it can be judged.
	MinRows int
}

// Untrained is the [Candidate] that is nothing but a program and its texts.
type Untrained struct {
	search  *Search
	program Program
	texts   Texts
}

// NewCandidate returns a program with some texts.
func (s *Search) NewCandidate(program Program, texts Texts) Untrained {
	return Untrained{s, program, texts}
}

func (c Untrained) Texts() Texts                   { return c.texts }
func (c Untrained) With(texts Texts) Candidate     { return Untrained{c.search, c.program, texts} }
func (Untrained) Prompt() prompt.Prompt            { return prompt.Prompt{} }
func (c Untrained) Key() string                    { return value.JSON(c.texts) }
func (Untrained) Traits() Traits                   { return Traits{} }
func (Untrained) Price([]dataset.Row) runner.Price { return runner.Price{} }
func (c Untrained) Unseen(bool) []dataset.Row      { return c.search.Learn }

// Check asks a program that has a method Check whether it can use the texts.
func (c Untrained) Check() error {
	if program, ok := c.program.(interface{ Check(Texts) error }); ok {
		if err := program.Check(c.texts); err != nil {
			return NoCandidate("%v", err)
		}
	}
	return nil
}

func (c Untrained) Run(ctx context.Context, rows []dataset.Row) ([]measure.Outcome, error) {
	return c.RunOn(ctx, c.search.Runner, rows)
}

// RunOn is Run with another Runner.
func (c Untrained) RunOn(ctx context.Context, r *runner.Runner, rows []dataset.Row) ([]measure.Outcome, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	outcomes, err := c.program.Run(ctx, r, c.texts, rows)
	if err == nil && len(outcomes) != len(rows) {
		err = fmt.Errorf("the task or program gave %d outcomes for %d rows: it must give one for each", len(outcomes), len(rows))
	}
	return outcomes, err
}

func (c Untrained) RunUnseen(ctx context.Context, rows []dataset.Row) ([]measure.Outcome, error) {
	return c.Run(ctx, rows)
}

func (c Untrained) Screen(ctx context.Context, rows []dataset.Row, _ bool) ([]measure.Outcome, []float64, error) {
	outcomes, err := c.Run(ctx, rows)
	return outcomes, nil, err
}

func (c Untrained) Trial(context.Context, bool) (Trial, error) {
	var scored []measure.Outcome
	return func(ctx context.Context, n int) ([]measure.Outcome, Candidate, error) {
		more, err := c.Run(ctx, c.search.Validation[len(scored):n])
		scored = append(scored, more...)
		return scored, c, err
	}, nil
}
