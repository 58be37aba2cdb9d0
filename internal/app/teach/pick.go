package teach

import (
	"cmp"
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/label"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/prompt"
)

const (
	// firstRound is the number of rows that show whether the teacher's replies can be used.
	firstRound = 20
	// randomShare is the share of the picks that are random, so that some can be tested on.
	randomShare = 0.3
	// mostFitted limits the labels that steer the picks, and leastPool is the fewest rows that a large file's picks are made from.
	mostFitted, leastPool = 1000, 3000
)

// A pick is a row to ask about. A chosen one is no fair sample.
type pick struct {
	labelling.Row
	chosen bool
}

// distinct returns the first row with each text, in the order of their keys, which has nothing to do with their meaning.
func distinct(rows []dataset.Row) []labelling.Row {
	keyed := make([]labelling.Row, len(rows))
	for i, row := range rows {
		keyed[i] = labelling.Row{Key: labelling.Key(row.Input), Line: row.Line, Input: row.Input, Conversation: row.Conversation}
	}
	slices.SortStableFunc(keyed, func(a, b labelling.Row) int { return cmp.Compare(a.Key, b.Key) })
	return slices.CompactFunc(keyed, func(a, b labelling.Row) bool { return a.Key == b.Key })
}

// label asks about as many rows as the budget allows. Where that is not all, and the answers are labels, the least sure go first.
func (t *teacher) label(ctx context.Context, rows []labelling.Row) error {
	if t.most < len(rows) && len(t.prompt.Labels) > 0 {
		return t.labelLeastSure(ctx, rows[:min(len(rows), max(leastPool, 2*t.most))])
	}
	picks := make([]pick, t.most)
	for i := range picks {
		picks[i].Row = rows[i]
	}
	first := min(firstRound, len(picks))
	_, err := t.ask(ctx, picks[:first])
	if err == nil {
		_, err = t.ask(ctx, picks[first:])
	}
	return err
}

// labelLeastSure asks in rounds. After each, a classifier is fitted on the teacher's labels, and its least sure rows are next.
// People's labels steer nothing, since they are the test. The rounds do not depend on the budget, so a larger one repeats the picks of a smaller.
func (t *teacher) labelLeastSure(ctx context.Context, rows []labelling.Row) error {
	m, several := t.Models, t.prompt.Shape() == prompt.SeveralLabels
	if !t.Search.TrainsClassifier() {
		m.Embedder.Name = spec.NoModel
	}
	pool, err := label.OpenPool(ctx, t.App, &labelling.File{Rows: rows, Several: several}, m)
	if err != nil {
		return err
	}
	known := labelling.Answers{}
	for t.asked < t.most {
		next, err := pool.Next(known, labelling.Request{Count: min(max(firstRound, t.asked/4), labelling.MostPicks), RandomShare: randomShare})
		next = slices.DeleteFunc(next, func(p labelling.Pick) bool { _, asked := known[p.Key]; return asked })
		if err != nil || len(next) == 0 {
			return err
		}
		var picks []pick
		for _, p := range next[:min(len(next), t.most-t.asked)] {
			picks = append(picks, pick{p.Row, p.Pick != labelling.Random})
		}
		answers, err := t.ask(ctx, picks)
		if err != nil {
			return err
		}
		for i, answer := range answers {
			given := labelling.Answer{Pick: next[i].Pick}
			if answer.Problem == "" && len(known) < mostFitted {
				if given.Labels = answer.Labels; !several {
					given.Labels = []string{answer.Label}
				}
			}
			known[picks[i].Key] = given
		}
	}
	return nil
}
