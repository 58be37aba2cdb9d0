package tuner

import (
	"context"
	"fmt"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Evaluate scores a prompt on rows. A prompt with no labels or fields of its own
// is given the task's, as in [Tune]; with AsIs, only to read its replies by. Of the
// settings, only AsIs, Metric, Objective, Model, Concurrency and OnProgress count.
func Evaluate(ctx context.Context, t Task, model llm.Model, p prompt.Prompt, rows []dataset.Row, settings Settings) (Measure, Usage, error) {
	if err := checkRows(t, model, p, rows, nil); err != nil {
		return Measure{}, Usage{}, err
	}
	objective, err := newObjective(t, settings, rows)
	if err != nil {
		return Measure{}, Usage{}, err
	}
	if b := builtinOf(t); b != nil {
		if err := b.check(nil); err != nil {
			return Measure{}, Usage{}, fmt.Errorf("%w: %w", ErrSettings, err)
		}
		if q := shaped(b, p, rows, settings.AsIs); p.Shape() == prompt.FreeText && q.Shape() != prompt.FreeText {
			if bare := requestsOf(p, rows[0]); !q.Enforce && len(bare) > 0 {
				q.Text, q.Options.ReplyTokens = p.Text, bare[len(bare)-1].MaxTokens
			}
			p = q
		}
	}
	s := &search{task: t, runner: settings.runner(model)}
	s.runner.begin("eval", len(rows)*s.runner.unpaid(p, rows[:1]).calls)
	outcomes, err := s.apply(ctx, p, rows)
	if err != nil {
		return Measure{}, s.runner.budget.usage(), err
	}
	measure := objective.measure(outcomes)
	return measure, s.runner.budget.usage(), measure.usable()
}
