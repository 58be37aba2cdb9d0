// Package task holds the kinds of job that a prompt can be tuned for: how each scores a row, and which moves it tries.
// To add one, write its file and list it in [Kinds].
package task

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// A Task is a kind of job that a prompt can be tuned for.
type Task interface {
	// Apply runs a prompt on any subset of rows, labelled or not, and returns an
	// outcome for each, in order.
	Apply(context.Context, *runner.Runner, prompt.Prompt, []dataset.Row) ([]measure.Outcome, error)
	// Evaluate sums outcomes up. It is pure, and always gives the same names.
	Evaluate([]measure.Outcome) measure.Metrics
	// Mutate returns the moves that could improve the best prompt, the cheapest
	// and likeliest first. It is called before each step.
	Mutate(*climb.State) []climb.Move
}

// A Builtin is a task of this package, which also knows the shape of its answers and how to start.
// To change one of its methods, embed it in a struct of your own.
type Builtin interface {
	Task
	// Check says what is wrong with the task's own arguments, or with the rows to tune it on.
	Check(rows []dataset.Row) error
	// Keys returns the keys that a row's Want may have.
	Keys() []string
	// Shape gives a prompt the task's labels or fields, and room for answers like those of rows.
	Shape(p prompt.Prompt, rows []dataset.Row) prompt.Prompt
	// Instruction writes a starting text. A classic one must say how to answer too.
	Instruction(p prompt.Prompt, rows []dataset.Row, classic bool) string
	// NoModel answers rows by simple methods, by name, that learn from the known rows.
	NoModel(ctx context.Context, s *climb.Search, known, rows []dataset.Row) (map[string][]measure.Outcome, error)
	// Explain adds to the feedback on wrong outcomes of a text, at the cost of model calls.
	Explain(ctx context.Context, text string, wrong []measure.Outcome) error
	// Review looks over the winner of a search, and may leave a note.
	Review(context.Context, *climb.Search) error
}

// unjudged is part of each task that compares with the right answer, and so has no judge to question.
type unjudged struct{}

func (unjudged) Explain(context.Context, string, []measure.Outcome) error { return nil }
func (unjudged) Review(context.Context, *climb.Search) error              { return nil }

// CheckRows returns an error if rows lack what a task or a prompt needs.
func CheckRows(t Task, model llm.Model, p prompt.Prompt, rows, more []dataset.Row) error {
	if t == nil || model == nil || len(rows) == 0 {
		return fmt.Errorf("%w: a task, a model and at least one row are needed", climb.ErrSettings)
	}
	b, _ := t.(Builtin)
	for _, row := range slices.Concat(rows, more) {
		if err := checkWant(b, row); err != nil {
			return err
		}
		for _, name := range p.InputNames() {
			if _, ok := row.Input[name]; !ok {
				return fmt.Errorf("%w: the prompt needs an input %q, which the row on line %d lacks: check the names of its columns", climb.ErrSettings, name, row.Line)
			}
		}
	}
	return nil
}

// checkWant refuses a row that lacks one of the task's keys and has some other: its answer would be scored as absent.
func checkWant(b Builtin, row dataset.Row) error {
	if b == nil || !slices.ContainsFunc(b.Keys(), func(key string) bool { _, ok := row.Want[key]; return !ok }) {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(row.Want)) {
		if !slices.Contains(b.Keys(), key) {
			return fmt.Errorf("%w: the row on line %d wants an answer under %q, and this task reads %q: use those keys in the row's Want", climb.ErrSettings, row.Line, key, b.Keys())
		}
	}
	return nil
}

// Shaped gives a prompt the task's labels or fields, and a text if it has none.
// It holds the reply to them unless it is taken as it is, or has a format of its own.
func Shaped(t Task, p prompt.Prompt, rows []dataset.Row, asIs bool) prompt.Prompt {
	b, ok := t.(Builtin)
	if !ok {
		return p
	}
	if p = b.Shape(p, rows); p.Shape() != prompt.FreeText {
		p.Cut, p.MinOverlap = nil, 0
	}
	p.Enforce = !asIs && !p.HasOwnFormat() && p.Shape().IsListed()
	if strings.TrimSpace(p.Text) == "" && len(p.Turns) == 0 {
		p.Text = template.Escape(b.Instruction(p, rows, !p.Enforce), p.InputNames())
	}
	return p
}

// withRoom limits p's replies to twice the longest answer of rows, if that has over so many tokens.
func withRoom(p prompt.Prompt, rows []dataset.Row, over int) prompt.Prompt {
	longest := 0
	for _, row := range rows {
		size := 0
		for name, want := range row.Want {
			size += words.Tokens(name) + words.Tokens(want)
		}
		longest = max(longest, size)
	}
	if p.Options.ReplyTokens == 0 && longest > over {
		p.Options.ReplyTokens = max(128, 2*longest)
	}
	return p
}

// scoreRows runs a prompt on rows and has f score each outcome that has a wanted answer.
func scoreRows(ctx context.Context, r *runner.Runner, p prompt.Prompt, rows []dataset.Row, f func(*measure.Outcome)) ([]measure.Outcome, error) {
	outcomes, err := r.Answer(ctx, p, rows)
	for i := range outcomes {
		if outcomes[i].Unscored = outcomes[i].Row.Want == nil; !outcomes[i].Unscored {
			f(&outcomes[i])
		}
		if o := &outcomes[i]; o.Mistake != "" && o.Row.Comment != "" {
			o.Feedback = strings.TrimSpace(o.Feedback + " The person who labelled it says: " + o.Row.Comment)
		}
	}
	return outcomes, err
}

// mistakeUnusable is the kind of error of every reply that holds no answer.
const mistakeUnusable = "unusable reply"
