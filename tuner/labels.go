package tuner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// Classification returns the task of choosing between two labels. Its metrics are
// accuracy and macro_f1, and the precision, recall and f1 of the positive label.
func Classification(labels []string, positive string) Task { return labelTask{labels, positive} }

// Multiclass returns the task of choosing one of several labels. Its metrics are
// accuracy, macro_f1, and per_class_NAME_precision, _recall and _f1.
func Multiclass(labels []string) Task { return labelTask{labels: labels} }

type labelTask struct {
	labels   []string
	positive string // "" for multiclass
}

func (t labelTask) Apply(ctx context.Context, r *Runner, p prompt.Prompt, rows []dataset.Row) ([]Outcome, error) {
	if p.Shape() != prompt.OneLabel {
		p = t.shape(p, nil)
	}
	return grade(ctx, r, p, rows, gradeLabel)
}

func gradeLabel(o *Outcome) {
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
func labelled(rows []dataset.Row, f func(i int) string) []Outcome {
	outcomes := make([]Outcome, len(rows))
	for i, row := range rows {
		outcomes[i] = Outcome{Row: row, Answer: prompt.Answer{Label: f(i)}}
		gradeLabel(&outcomes[i])
	}
	return outcomes
}

// labelIndex returns the place of a label, as it is or else in any case, or -1.
func labelIndex(labels []string, label string) int {
	if i := slices.Index(labels, label); i >= 0 {
		return i
	}
	return slices.IndexFunc(labels, func(l string) bool { return strings.EqualFold(l, label) })
}

// labelPlacer returns [labelIndex] for many rows.
func labelPlacer(labels []string) func(label string) int {
	places := make(map[string]int, len(labels))
	for i, label := range slices.Backward(labels) {
		places[label] = i
	}
	return func(label string) int {
		if i, ok := places[label]; ok {
			return i
		}
		return labelIndex(labels, label)
	}
}

func (t labelTask) Mutate(s *State) []Move {
	var moves []Move
	switch {
	case s.Settings.Classic:
		return []Move{Rewrite()}
	case calibrated(s.Best) && isSlow(s.Best) && len(s.Feedback) == 0:
		// Retrieved examples or reasoning decide the answer, and make every other try slow.
		moves = withEvidence(s, calibrateMove(s), shortenMove(s))
	case len(t.labels) > manyLabels:
		moves = withEvidence(s, calibrateMove(s), retrieveMove(s), examplesMove(s), textMoves(s), shortenMove(s))
	default:
		moves = withEvidence(s, calibrateMove(s), examplesMove(s), retrieveMove(s), textMoves(s), shortenMove(s))
	}
	return reasonLast(s, textFirst(s, moves))
}

func (labelTask) keys() []string { return []string{dataset.Answer} }

func (t labelTask) check(rows []dataset.Row) error {
	if len(t.labels) < 2 {
		return errors.New("at least two labels are needed")
	}
	if t.positive != "" && (len(t.labels) != 2 || !slices.Contains(t.labels, t.positive)) {
		return fmt.Errorf("the positive label %q must be one of two labels, not of %q", t.positive, t.labels)
	}
	place := labelPlacer(t.labels)
	for _, row := range rows {
		if label := row.Want[dataset.Answer]; place(label) < 0 {
			return fmt.Errorf("the row on line %d has the label %q, which is not one of the task's", row.Line, label)
		}
	}
	return nil
}

func (t labelTask) shape(p prompt.Prompt, _ []dataset.Row) prompt.Prompt {
	p = withLabels(p, t.labels, false)
	p.Positive = t.positive
	return p
}

// withLabels gives p some labels, and takes from it what was made for others.
func withLabels(p prompt.Prompt, labels []string, several bool) prompt.Prompt {
	old := p
	p = withoutLabels(withoutFields(p))
	if p.Multilabel = several; several {
		p.MaxLabels = old.MaxLabels
	}
	missing := map[string]bool{}
	for _, name := range labels {
		missing[name] = true
	}
	fresh := mapped(labels, func(name string) prompt.Label { return prompt.Label{Name: name} })
	for _, label := range slices.Concat(old.Labels, fresh) { // the order is part of the request, so keep it
		if missing[label.Name] {
			p.Labels, missing[label.Name] = append(p.Labels, label), false
		}
	}
	if !slices.Equal(old.Labels, p.Labels) || old.Multilabel != several {
		p = withoutRetrieval(modelAlone(p).Uncalibrated())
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
	p.Labels, p.Positive, p.Multilabel, p.MaxLabels = nil, "", false, 0
	return p
}

func (t labelTask) instruction(_ prompt.Prompt, _ []dataset.Row, classic bool) string {
	if classic {
		return "Classify the text. Answer with one of these labels, in its brackets: [" + strings.Join(t.labels, "], [") + "]"
	}
	return "Classify the text."
}

func (t labelTask) noModel(_ context.Context, _ *search, known, rows []dataset.Row) (map[string][]Outcome, error) {
	if len(known) == 0 {
		known = rows
	}
	counts := labelCounts(known)
	commonest := slices.MaxFunc(t.labels, func(a, b string) int { return counts[a] - counts[b] })
	return map[string][]Outcome{"commonest label": labelled(rows, func(int) string { return commonest })}, nil
}

func labelCounts(rows []dataset.Row) map[string]int {
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.Want[dataset.Answer]]++
	}
	return counts
}
