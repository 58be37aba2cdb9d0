package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// Multilabel returns the task of choosing every label that applies, which may be
// none. A row wants a JSON list of them. The metrics are micro_f1, micro_precision,
// micro_recall, macro_f1, accuracy (whole sets), and per_class_NAME_precision, _recall and _f1.
func Multilabel(labels []string) Task { return multilabelTask{labels} }

type multilabelTask struct{ labels []string }

func (t multilabelTask) Apply(ctx context.Context, r *Runner, p prompt.Prompt, rows []dataset.Row) ([]Outcome, error) {
	if p.Shape() != prompt.SeveralLabels {
		p = t.shape(p, nil)
	}
	return grade(ctx, r, p, rows, t.grade)
}

func labelsOf(row dataset.Row) []string { return value.Items(row.Want[dataset.Answer]) }

// labelPlaces returns the places of a row's labels among all.
func labelPlaces(labels []string, row dataset.Row) []int {
	return mapped(labelsOf(row), func(label string) int { return labelIndex(labels, label) })
}

// count compares the labels wanted with those given, under the task's spelling of them.
func (t multilabelTask) count(o Outcome) map[string]Count {
	counts := map[string]Count{}
	spelled := func(label string) string {
		if i := labelIndex(t.labels, label); i >= 0 {
			return t.labels[i]
		}
		return label
	}
	for _, label := range labelsOf(o.Row) {
		counts[spelled(label)] = Count{Wanted: 1}
	}
	for _, label := range o.Answer.Labels {
		wanted := counts[spelled(label)].Wanted
		counts[spelled(label)] = Count{Right: wanted, Wanted: wanted, Given: 1}
	}
	return counts
}

// grade gives a row the F1 of its labels.
func (t multilabelTask) grade(o *Outcome) {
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
func (t multilabelTask) tallies(outcomes []Outcome) []tally {
	totals := sumCounts(outcomes, t.count)
	counts := make([]tally, len(t.labels))
	for i, label := range t.labels {
		counts[i] = totals[label].tally()
		delete(totals, label)
	}
	for _, label := range slices.Sorted(maps.Keys(totals)) {
		counts = append(counts, totals[label].tally())
	}
	return counts
}

func (t multilabelTask) Evaluate(outcomes []Outcome) Metrics {
	metrics := t.totals(outcomes)
	for i, c := range t.tallies(outcomes)[:len(t.labels)] {
		c.addTo(metrics, "per_class_"+t.labels[i]+"_")
	}
	return metrics
}

// totals returns the metrics that are over all labels.
func (t multilabelTask) totals(outcomes []Outcome) Metrics {
	counts := t.tallies(outcomes)
	metrics := Metrics{"accuracy": wholeRows(outcomes), "macro_f1": macroF1(counts)}
	var all tally
	for _, c := range counts {
		all = tally{all.right + c.right, all.wanted + c.wanted, all.given + c.given}
	}
	all.addTo(metrics, "micro_")
	return metrics
}

func (t multilabelTask) interval(metric string, outcomes []Outcome) ([2]float64, bool) {
	return labelTask{labels: t.labels}.intervalOf(metric, t.tallies(outcomes))
}

func (t multilabelTask) Mutate(s *State) []Move {
	if s.Settings.Classic {
		return []Move{Rewrite()}
	}
	return textFirst(s, withEvidence(s, examplesMove(s), retrieveMove(s), describeMove(s), rewriteMove(s), shortenMove(s)))
}

func (multilabelTask) keys() []string { return []string{dataset.Answer} }

func (t multilabelTask) check(rows []dataset.Row) error {
	if len(t.labels) == 0 {
		return errors.New("at least one label is needed")
	}
	place := labelPlacer(t.labels)
	for _, row := range rows {
		for _, label := range labelsOf(row) {
			if place(label) < 0 {
				return fmt.Errorf(`the row on line %d has the label %q, which is not one of the task's; a row's labels are a JSON list, such as ["a","b"]`, row.Line, label)
			}
		}
	}
	return nil
}

// shape lets the model name one more label than any row has. A small model would otherwise list on and on.
func (t multilabelTask) shape(p prompt.Prompt, rows []dataset.Row) prompt.Prompt {
	p = withLabels(p, t.labels, true)
	for _, row := range rows {
		p.MaxLabels = min(max(p.MaxLabels, len(labelsOf(row))+1), len(t.labels))
	}
	return p
}

func (t multilabelTask) instruction(_ prompt.Prompt, _ []dataset.Row, classic bool) string {
	if classic {
		return "Label the text. Answer with a JSON list of every label that applies, or [] if none does. The labels are: " + strings.Join(t.labels, ", ")
	}
	return "Label the text."
}

// noModel gives every row the commonest labels: as many of them as scores best on the known rows.
func (t multilabelTask) noModel(_ context.Context, s *search, known, rows []dataset.Row) (map[string][]Outcome, error) {
	const most = 10
	if len(known) == 0 {
		known = rows
	}
	counts := map[string]int{}
	for _, row := range known {
		for _, label := range labelsOf(row) {
			counts[label]++
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(t.labels), func(a, b string) int { return counts[b] - counts[a] })
	first := func(n int, rows []dataset.Row) []Outcome {
		return t.labelled(rows, func(int) []string { return ranked[:n] })
	}
	scores := make([]float64, min(most, len(ranked))+1)
	for n := range scores {
		scores[n] = s.objective.score(first(n, known))
	}
	return map[string][]Outcome{"commonest labels": first(slices.Index(scores, slices.Max(scores)), rows)}, nil
}

// labelled returns the outcomes of giving each row the labels that f chooses.
func (t multilabelTask) labelled(rows []dataset.Row, f func(i int) []string) []Outcome {
	outcomes := make([]Outcome, len(rows))
	for i, row := range rows {
		outcomes[i] = Outcome{Row: row, Answer: prompt.Answer{Labels: f(i)}}
		t.grade(&outcomes[i])
	}
	return outcomes
}

// ofLabelSets is [objective.ofChoices] for several labels a row.
func (o objective) ofLabelSets(labels []string, rows []dataset.Row) func(taken [][]bool) float64 {
	return func(taken [][]bool) float64 {
		return o.score(multilabelTask{labels}.labelled(rows, func(i int) []string { return takenOf(labels, taken[i]) }))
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

// coverLabels picks n rows: each time, the first with the label that has been shown least. Having none counts as a label.
func coverLabels(labels []string, rows []dataset.Row, n int) (chosen []dataset.Row) {
	has := make([][]string, len(rows))
	for i, row := range rows {
		if has[i] = labelsOf(row); has[i] == nil {
			has[i] = []string{""}
		}
	}
	open, shown := append(slices.Clone(labels), ""), map[string]int{}
	for len(chosen) < n && len(open) > 0 {
		least := slices.MinFunc(open, func(a, b string) int { return shown[a] - shown[b] })
		at := slices.IndexFunc(has, func(labels []string) bool { return slices.Contains(labels, least) })
		if at < 0 {
			open = slices.DeleteFunc(open, func(label string) bool { return label == least })
			continue
		}
		for _, label := range has[at] {
			shown[label]++
		}
		chosen, has[at] = append(chosen, rows[at]), nil
	}
	return chosen
}
