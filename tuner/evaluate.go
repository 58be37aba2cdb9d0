package tuner

import (
	"context"
	"fmt"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
	"github.com/prompttune/prompttune/tuner/task"
)

// Evaluate scores a prompt on rows. A prompt with no labels or fields of its own
// is given the task's, as in [Tune]; with AsIs, only to read its replies by. Of the
// settings, only AsIs, Metric, Objective, Model, Concurrency and OnProgress count.
func Evaluate(ctx context.Context, t Task, model llm.Model, p prompt.Prompt, rows []dataset.Row, settings Settings) (Measure, Usage, error) {
	if err := task.CheckRows(t, model, p, rows, nil); err != nil {
		return Measure{}, Usage{}, err
	}
	objective, err := task.NewObjective(t, settings, rows)
	if err != nil {
		return Measure{}, Usage{}, err
	}
	if b, ok := t.(BuiltinTask); ok {
		if err := b.Check(nil); err != nil {
			return Measure{}, Usage{}, fmt.Errorf("%w: %w", ErrSettings, err)
		}
		if q := task.Shaped(b, p, rows, settings.AsIs); p.Shape() == prompt.FreeText && q.Shape() != prompt.FreeText {
			if bare := prompts.RequestsOf(p, rows[0]); !q.Enforce && len(bare) > 0 {
				q.Text, q.Options.ReplyTokens = p.Text, bare[len(bare)-1].MaxTokens
			}
			p = q
		}
	}
	r := climb.NewRunner(model, settings)
	r.Begin("eval", len(rows)*r.Unpaid(p, rows[:1]).Calls)
	outcomes, err := t.Apply(ctx, r, p, rows)
	if err == nil && len(outcomes) != len(rows) {
		err = fmt.Errorf("the task gave %d outcomes for %d rows: its Apply must give one for each", len(outcomes), len(rows))
	}
	if err != nil {
		return Measure{}, r.Budget.Usage(), err
	}
	m := objective.Measure(outcomes)
	return m, r.Budget.Usage(), m.Usable()
}

// Compare tests whether the prompt that gave after is better on a metric than the
// one that gave before. Both hold the same rows in the same order. The test swaps
// the two sides row by row; for rows that are right or wrong it is McNemar's exact test.
func Compare(t Task, metric string, before, after []Outcome) Comparison {
	return measure.Objective{Task: t, Name: metric}.Pair(before, after).Compare()
}

// NewRunner returns a Runner with no budget, for calling [Task.Apply] outside [Tune].
func NewRunner(model llm.Model, concurrency int) *Runner {
	return runner.New(model, runner.Options{Concurrency: concurrency})
}
