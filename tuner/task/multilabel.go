package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/move"
	"github.com/prompttune/prompttune/tuner/runner"
)

// Multilabel returns the task of choosing every label that applies, which may be
// none. A row wants a JSON list of them. The metrics are micro_f1, micro_precision,
// micro_recall, macro_f1, accuracy (whole sets), and per_class_NAME_precision, _recall and _f1.
func Multilabel(labels []string) Builtin { return multilabelTask{labels: labels} }

type multilabelTask struct {
	unjudged
	labels []string
}

func (t multilabelTask) Apply(ctx context.Context, r *runner.Runner, p prompt.Prompt, rows []dataset.Row) ([]measure.Outcome, error) {
	if p.Shape() != prompt.SeveralLabels {
		p = t.Shape(p, nil)
	}
	return scoreRows(ctx, r, p, rows, t.grade)
}

// count compares the labels wanted with those given, under the task's spelling of them.
func (t multilabelTask) count(o measure.Outcome) map[string]measure.Count {
	counts := map[string]measure.Count{}
	spelled := func(label string) string {
		if i := prompts.LabelIndex(t.labels, label); i >= 0 {
			return t.labels[i]
		}
		return label
	}
	for _, label := range prompts.LabelsOf(o.Row) {
		counts[spelled(label)] = measure.Count{Wanted: 1}
	}
	for _, label := range o.Answer.Labels {
		wanted := counts[spelled(label)].Wanted
		counts[spelled(label)] = measure.Count{Right: wanted, Wanted: wanted, Given: 1}
	}
	return counts
}

// grade gives a row the F1 of its labels.
func (t multilabelTask) grade(o *measure.Outcome) {
	if o.Counts = t.count(*o); o.Answer.Problem != "" {
		o.Mistake, o.Feedback = mistakeUnusable, o.Answer.Problem
		return
	}
	var faults []string
	for _, label := range slices.Sorted(maps.Keys(o.Counts)) {
		if c := o.Counts[label]; c.Given == 0 {
			faults = append(faults, label+" missed")
		} else if c.Wanted == 0 {
			faults = append(faults, label+" wrongly given")
		}
	}
	o.Score, o.Mistake, o.Feedback = rowF1(o.Counts), cmp.Or(faults...), strings.Join(faults, "; ")
}

// tallies counts outcomes for each of the task's labels, and then for any others that are wanted.
func (t multilabelTask) tallies(outcomes []measure.Outcome) []tally {
	totals := sumCounts(outcomes, t.count)
	counts := make([]tally, len(t.labels))
	for i, label := range t.labels {
		counts[i] = tallyOf(totals[label])
		delete(totals, label)
	}
	for _, label := range slices.Sorted(maps.Keys(totals)) {
		counts = append(counts, tallyOf(totals[label]))
	}
	return counts
}

func (t multilabelTask) Evaluate(outcomes []measure.Outcome) measure.Metrics {
	counts := t.tallies(outcomes)
	metrics := multilabelTotals(outcomes, counts)
	for i, c := range counts[:len(t.labels)] {
		c.addTo(metrics, "per_class_"+t.labels[i]+"_")
	}
	return metrics
}

// Totals returns the metrics that are over all labels.
func (t multilabelTask) Totals(outcomes []measure.Outcome) measure.Metrics {
	return multilabelTotals(outcomes, t.tallies(outcomes))
}

func multilabelTotals(outcomes []measure.Outcome, counts []tally) measure.Metrics {
	metrics := measure.Metrics{"accuracy": wholeRows(outcomes), "macro_f1": macroF1(counts)}
	var all tally
	for _, c := range counts {
		all = tally{all.right + c.right, all.wanted + c.wanted, all.given + c.given}
	}
	all.addTo(metrics, "micro_")
	return metrics
}

func (t multilabelTask) Interval(metric string, outcomes []measure.Outcome) ([2]float64, bool) {
	return labelTask{labels: t.labels}.intervalOf(metric, t.tallies(outcomes))
}

func (multilabelTask) Mutate(s *climb.State) []climb.Move { return move.ForLabels(s) }

func (multilabelTask) Keys() []string { return []string{dataset.Answer} }

func (t multilabelTask) Check(rows []dataset.Row) error {
	if len(t.labels) == 0 {
		return errors.New("at least one label is needed")
	}
	place := prompts.LabelPlacer(t.labels)
	for _, row := range rows {
		for _, label := range prompts.LabelsOf(row) {
			if place(label) < 0 {
				return fmt.Errorf(`the row on line %d has the label %q, which is not one of the task's; a row's labels are a JSON list, such as ["a","b"]`, row.Line, label)
			}
		}
	}
	return nil
}

// Shape lets the model name one more label than any row has. A small model would otherwise list on and on.
func (t multilabelTask) Shape(p prompt.Prompt, rows []dataset.Row) prompt.Prompt {
	p = withLabels(p, t.labels, true)
	for _, row := range rows {
		p.MaxLabels = min(max(p.MaxLabels, len(prompts.LabelsOf(row))+1), len(t.labels))
	}
	return p
}

func (t multilabelTask) Instruction(_ prompt.Prompt, _ []dataset.Row, classic bool) string {
	if classic {
		return "Label the text. Answer with a JSON list of every label that applies, or [] if none does. The labels are: " + strings.Join(t.labels, ", ")
	}
	return "Label the text."
}

// NoModel gives every row the commonest labels: as many of them as scores best on the known rows.
func (t multilabelTask) NoModel(_ context.Context, s *climb.Search, known, rows []dataset.Row) (map[string][]measure.Outcome, error) {
	const most = 10
	if len(known) == 0 {
		known = rows
	}
	counts := map[string]int{}
	for _, row := range known {
		for _, label := range prompts.LabelsOf(row) {
			counts[label]++
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(t.labels), func(a, b string) int { return counts[b] - counts[a] })
	first := func(n int, rows []dataset.Row) []measure.Outcome {
		return t.labelled(rows, func(int) []string { return ranked[:n] })
	}
	scores := make([]float64, min(most, len(ranked))+1)
	for n := range scores {
		scores[n] = s.Objective.Score(first(n, known))
	}
	return map[string][]measure.Outcome{"commonest labels": first(slices.Index(scores, slices.Max(scores)), rows)}, nil
}

// labelled returns the outcomes of giving each row the labels that f chooses.
func (t multilabelTask) labelled(rows []dataset.Row, f func(i int) []string) []measure.Outcome {
	outcomes := make([]measure.Outcome, len(rows))
	for i, row := range rows {
		outcomes[i] = measure.Outcome{Row: row, Answer: prompt.Answer{Labels: f(i)}}
		t.grade(&outcomes[i])
	}
	return outcomes
}

// OfLabelSets is [OfChoices] for several labels a row.
func OfLabelSets(o measure.Objective, labels []string, rows []dataset.Row) func(taken [][]bool) float64 {
	return func(taken [][]bool) float64 {
		return o.Score(multilabelTask{labels: labels}.labelled(rows, func(i int) []string { return takenOf(labels, taken[i]) }))
	}
}

func takenOf(options []string, taken []bool) (list []string) {
	for i, option := range options {
		if taken[i] {
			list = append(list, option)
		}
	}
	return list
}
