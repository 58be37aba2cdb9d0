package task

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/move"
	"github.com/prompttune/prompttune/tuner/runner"
)

// Judged returns the task of writing free text that s rates. Its metrics are
// score, the mean rating, and pass_rate, the share rated at least passThreshold.
func Judged(s scorer.Scorer, passThreshold float64) Builtin { return judgedTask{s, passThreshold} }

type judgedTask struct {
	scorer scorer.Scorer
	pass   float64
}

// Apply rates the replies only after all are in, so that a judge on the same
// server does not evict the prompt's cached prefix.
func (t judgedTask) Apply(ctx context.Context, r *runner.Runner, p prompt.Prompt, rows []dataset.Row) ([]measure.Outcome, error) {
	outcomes, err := r.Answer(ctx, p, rows)
	if err != nil {
		return nil, err
	}
	err = r.Each(meter.With(ctx, r.Send), len(outcomes), func(ctx context.Context, i int) error {
		return t.rate(ctx, p.Text, &outcomes[i])
	})
	return outcomes, err
}

func (t judgedTask) rate(ctx context.Context, text string, o *measure.Outcome) error {
	if o.Answer.Problem != "" {
		o.Mistake, o.Feedback = mistakeUnusable, o.Answer.Problem
		return nil
	}
	result, err := t.scorer.Score(ctx, caseOf(text, *o))
	switch {
	case err != nil:
		return fmt.Errorf("scoring line %d: %w", o.Row.Line, err)
	case result.Unscored:
		o.Unscored, o.Feedback = true, result.Feedback
		return nil
	case !(result.Score >= 0 && result.Score <= 1):
		return fmt.Errorf("scoring line %d: the scorer gave %v, and a score must be from 0 to 1", o.Row.Line, result.Score)
	case result.Score < t.pass:
		o.Mistake = "low score"
	}
	o.Score, o.Feedback = result.Score, result.Feedback
	return nil
}

func caseOf(text string, o measure.Outcome) scorer.Case {
	return scorer.Case{Prompt: text, Input: words.Labelled(o.Row.Input), Output: o.Answer.Text, Reference: o.Row.Want[dataset.Answer], Inputs: o.Row.Input, Columns: o.Row.Others}
}

// Explain adds the scorer's reasons to wrong outcomes, where it gives them only when asked.
func (t judgedTask) Explain(ctx context.Context, text string, wrong []measure.Outcome) error {
	scorer, ok := t.scorer.(scorer.Explainer)
	for i := 0; ok && i < len(wrong); i++ {
		if wrong[i].Answer.Problem != "" {
			continue
		}
		reason, err := scorer.Explain(ctx, caseOf(text, wrong[i]))
		if err != nil {
			return err
		}
		if reason != "" {
			wrong[i].Feedback = reason
		}
	}
	return nil
}

func (t judgedTask) Evaluate(outcomes []measure.Outcome) measure.Metrics {
	var rows, sum, passed float64
	for _, o := range outcomes {
		if o.Unscored {
			continue
		}
		rows++
		sum += o.Score
		if o.Score >= t.pass && o.Answer.Problem == "" {
			passed++
		}
	}
	return measure.Metrics{"score": stats.Ratio(sum, rows), "pass_rate": stats.Ratio(passed, rows)}
}

func (judgedTask) Mutate(s *climb.State) []climb.Move { return move.ForText(s) }

func (judgedTask) Keys() []string { return []string{dataset.Answer} }

func (t judgedTask) Check([]dataset.Row) error {
	if t.scorer == nil {
		return errors.New("free text needs a scorer to rate it: pass one to Judged")
	}
	return nil
}

// Shape limits replies even where answers are short: a model that rambles on only wastes time.
func (t judgedTask) Shape(p prompt.Prompt, rows []dataset.Row) prompt.Prompt {
	if p.Shape() != prompt.FreeText {
		p = prompt.Prompt{Text: p.Text, Turns: p.Turns, Inputs: p.Inputs, Schema: p.Schema, AnswerField: p.AnswerField, Options: p.Options}
	}
	return withRoom(p, rows, 0)
}

// Instruction says what the references show of the job: that they are made of
// the input's words, and how long they are.
func (t judgedTask) Instruction(p prompt.Prompt, rows []dataset.Row, _ bool) string {
	var referenced, supported, length, inputLength float64
	for _, row := range rows {
		if reference := row.Want[dataset.Answer]; reference != "" {
			referenced++
			supported += support(prompts.TextOf(p, row.Input), reference)
			length += float64(len(words.Find(reference)))
			inputLength += float64(len(words.Find(prompts.TextOf(p, row.Input))))
		}
	}
	switch {
	case referenced == 0:
		return "Reply to the text."
	case supported/referenced < 0.6:
		return fmt.Sprintf("Reply to the text in about %.0f words.", max(1, length/referenced))
	case length < inputLength/3:
		return fmt.Sprintf("Give the point of the text in about %.0f words.", max(1, length/referenced))
	}
	return "Rewrite the text clearly. Reply with the rewritten text only."
}

// support returns the share of a reference that is made of its input's words.
func support(inputText, referenceText string) float64 {
	input, reference := words.Split(inputText), words.Split(referenceText)
	var found float64
	for _, word := range reference {
		if slices.Contains(input, word) {
			found++
		}
	}
	return stats.Ratio(found, float64(len(reference)))
}

// NoModel rates each input as its own answer, unless that would take a judge's calls.
func (t judgedTask) NoModel(ctx context.Context, s *climb.Search, _, rows []dataset.Row) (map[string][]measure.Outcome, error) {
	var judged bool
	ctx = meter.With(ctx, func(context.Context, string, llm.Model, llm.Request) (llm.Reply, error) {
		judged = true
		return llm.Reply{}, runner.ErrCalls
	})
	outcomes := make([]measure.Outcome, len(rows))
	for i, row := range rows {
		outcomes[i] = measure.Outcome{Row: row, Answer: prompt.Answer{Text: prompts.TextOf(s.Best.Prompt, row.Input)}}
		switch err := t.rate(ctx, "", &outcomes[i]); {
		case judged:
			return nil, nil
		case err != nil:
			return nil, err
		}
	}
	return map[string][]measure.Outcome{"input copied": outcomes}, nil
}
