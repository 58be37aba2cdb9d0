package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/move"
	"github.com/prompttune/prompttune/tuner/runner"
)

// Classification returns the task of choosing between two labels. Its metrics are
// accuracy and macro_f1, and the precision, recall and f1 of the positive label.
func Classification(labels []string, positive string) Builtin {
	return labelTask{labels: labels, positive: positive}
}

// Multiclass returns the task of choosing one of several labels. Its metrics are
// accuracy, macro_f1, and per_class_NAME_precision, _recall and _f1.
func Multiclass(labels []string) Builtin { return labelTask{labels: labels} }

type labelTask struct {
	unjudged
	labels   []string
	positive string // "" for multiclass
}

func (t labelTask) Apply(ctx context.Context, r *runner.Runner, p prompt.Prompt, rows []dataset.Row) ([]measure.Outcome, error) {
	if p.Shape() != prompt.OneLabel {
		p = t.Shape(p, nil)
	}
	return scoreRows(ctx, r, p, rows, gradeLabel)
}

func gradeLabel(o *measure.Outcome) {
	switch want := o.Row.Want[dataset.Answer]; {
	case o.Answer.Problem != "":
		o.Mistake, o.Feedback = mistakeUnusable, o.Answer.Problem
	case strings.EqualFold(want, o.Answer.Label):
		o.Score = 1
	default:
		o.Mistake = fmt.Sprintf("%s taken for %s", want, o.Answer.Label)
	}
}

// labelled returns the outcomes of giving each row the label that f chooses.
func labelled(rows []dataset.Row, f func(i int) string) []measure.Outcome {
	outcomes := make([]measure.Outcome, len(rows))
	for i, row := range rows {
		outcomes[i] = measure.Outcome{Row: row, Answer: prompt.Answer{Label: f(i)}}
		gradeLabel(&outcomes[i])
	}
	return outcomes
}

func (labelTask) Keys() []string { return []string{dataset.Answer} }

func (t labelTask) Check(rows []dataset.Row) error {
	if len(t.labels) < 2 {
		return errors.New("at least two labels are needed: add rows with another label")
	}
	if t.positive != "" && (len(t.labels) != 2 || !slices.Contains(t.labels, t.positive)) {
		return fmt.Errorf("the positive label %q must be one of exactly two labels, and the labels are %q", t.positive, t.labels)
	}
	place := prompts.LabelPlacer(t.labels)
	for _, row := range rows {
		if label := row.Want[dataset.Answer]; place(label) < 0 {
			return fmt.Errorf("the row on line %d has the label %q, which is not one of the task's labels: correct the row, or add the label", row.Line, label)
		}
	}
	return nil
}

func (t labelTask) Shape(p prompt.Prompt, _ []dataset.Row) prompt.Prompt {
	p = withLabels(p, t.labels, false)
	p.Positive = t.positive
	return p
}

// withLabels gives p some labels, and takes from it what was made for others.
func withLabels(p prompt.Prompt, labels []string, several bool) prompt.Prompt {
	old := p
	p = withoutLabels(p)
	p.Fields, p.PerField = nil, false
	if p.Multilabel = several; several {
		p.MaxLabels = old.MaxLabels
	}
	missing := map[string]bool{}
	for _, name := range labels {
		missing[name] = true
	}
	fresh := lists.Map(labels, func(name string) prompt.Label { return prompt.Label{Name: name} })
	for _, label := range slices.Concat(old.Labels, fresh) { // the order is part of the request, so keep it
		if missing[label.Name] {
			p.Labels, missing[label.Name] = append(p.Labels, label), false
		}
	}
	if !slices.Equal(old.Labels, p.Labels) || old.Multilabel != several || old.Graded {
		p = prompts.WithoutRetrieval(prompts.ModelAlone(p).Uncalibrated())
		p.Examples = slices.DeleteFunc(slices.Clone(p.Examples), func(e prompt.Example) bool {
			answers := []string{e.Answer}
			if several && e.Answer != "" {
				answers = value.Items(e.Answer)
			}
			return slices.ContainsFunc(answers, func(label string) bool { return !slices.Contains(labels, label) })
		})
	}
	return p
}

func withoutLabels(p prompt.Prompt) prompt.Prompt {
	p.Labels, p.Positive, p.Multilabel, p.MaxLabels, p.Graded, p.Continuous = nil, "", false, 0, false, false
	return p
}

func (t labelTask) Instruction(_ prompt.Prompt, _ []dataset.Row, classic bool) string {
	if classic {
		return "Classify the text. Answer with one of these labels, in its brackets: [" + strings.Join(t.labels, "], [") + "]"
	}
	return "Classify the text."
}

func (t labelTask) NoModel(_ context.Context, _ *climb.Search, known, rows []dataset.Row) (map[string][]measure.Outcome, error) {
	if len(known) == 0 {
		known = rows
	}
	counts := prompts.LabelCounts(known)
	commonest := slices.MaxFunc(t.labels, func(a, b string) int { return counts[a] - counts[b] })
	return map[string][]measure.Outcome{"commonest label": labelled(rows, func(int) string { return commonest })}, nil
}

func (labelTask) Mutate(s *climb.State) []climb.Move { return move.ForLabel(s) }

// OfChoices returns an objective in the form that training needs: a score of the labels chosen for rows, or nil for accuracy.
func OfChoices(o measure.Objective, labels []string, rows []dataset.Row) func(chosen []int) float64 {
	if o.Name == "accuracy" && o.Custom == nil {
		return nil
	}
	return func(chosen []int) float64 {
		return o.Score(labelled(rows, func(i int) string { return labels[chosen[i]] }))
	}
}
