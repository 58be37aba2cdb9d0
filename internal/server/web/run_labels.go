package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/server/web/chart"
	"github.com/prompttune/prompttune/internal/text/say"
)

// A matrix has a row for each label wanted, and a column for each answer given.
type matrix struct {
	Columns []string
	Rows    []matrixRow
	// Confusions are the fullest cells off the diagonal.
	Confusions []*matrixCell
	// Dense matrices have too many labels for large cells. Past mostInMatrix
	// labels there are no Rows, and only Confusions are shown.
	Dense bool
}

const mostInMatrix = 160

type matrixRow struct {
	Label string
	Cells []*matrixCell // nil where empty
}

type matrixCell struct {
	*rowSet
	Wanted, Answered string
	Right            bool
	// Heat runs from 1 to 4 with the cell's share of its row.
	Heat int
}

// Cell returns what opens the cell's rows.
func (c *matrixCell) Cell() opener {
	class := fmt.Sprint("heat", c.Heat)
	if c.Right {
		class += " right"
	}
	return c.Opener(class, fmt.Sprint(len(c.Rows)))
}

func (v *runView) newMatrix(of *report.Matrix) *matrix {
	m := &matrix{Columns: of.Labels, Dense: len(of.Labels) > 10}
	if of.Unusable {
		m.Columns = append(slices.Clone(of.Labels), "(unusable)")
	}
	for i, wanted := range of.Labels {
		row := matrixRow{wanted, make([]*matrixCell, len(m.Columns))}
		for _, j := range slices.Sorted(maps.Keys(of.Cells[i])) {
			places, answered := of.Cells[i][j], m.Columns[j]
			set := v.addSet(fmt.Sprintf("cell-%d-%d", i, j), "Wanted "+wanted+", answered "+answered, v.rowsAt(places))
			if row.Cells[j] = (&matrixCell{set, wanted, answered, i == j, min(4, 1+4*len(places)/of.Totals[i])}); i != j {
				m.Confusions = append(m.Confusions, row.Cells[j])
			}
		}
		m.Rows = append(m.Rows, row)
	}
	if len(of.Labels) > mostInMatrix {
		m.Rows = nil
	}
	slices.SortStableFunc(m.Confusions, func(a, b *matrixCell) int { return len(b.Rows) - len(a.Rows) })
	m.Confusions = first(m.Confusions, 11)
	return m
}

// suspects returns the rows whose label the model disputes most firmly.
func (v *runView) suspects() *rowSet {
	const key, title, sure = "suspect", "Likely wrong labels", 0.7
	if !slices.ContainsFunc(v.Rows, hasConfidence) {
		twoPrompts := v.Best().Number > 1
		set := v.addSet(key, title, where(v.Rows, func(r scoredRow) bool {
			return twoPrompts && r.Mistake != "" && r.Answer.Label != "" && r.Before != nil && r.Before.Answer.Label == r.Answer.Label
		}))
		set.Note = "With no confidence to go by, these are the rows to which both prompts give the same other label."
		return set
	}
	set := v.addSet(key, title, where(scoredRows(slices.Concat(v.WrongRows(), v.Tuning.WrongInSearch())), func(r scoredRow) bool { return confidence(r) >= sure }))
	slices.SortStableFunc(set.Rows, func(a, b scoredRow) int { return cmp.Compare(confidence(b), confidence(a)) })
	set.Note = "The answer is another label, and at least " + report.Percent(sure) + " sure. Check these lines in the data."
	return set
}

func hasConfidence(r scoredRow) bool { return r.Answer.Confidence != nil }

func confidence(r scoredRow) float64 {
	if !hasConfidence(r) {
		return 0
	}
	return *r.Answer.Confidence
}

func surestFirst(a, b scoredRow) int { return cmp.Compare(confidence(b), confidence(a)) }

// A cutoff is what comes of keeping only the answers with at least some confidence.
type cutoff struct{ Threshold, Kept, Accuracy float64 }

// cutoffs returns one for each threshold, from 0 upwards, that keeps any of the rows.
func cutoffs(rows []scoredRow, thresholds []float64) []cutoff {
	var all []cutoff
	for _, threshold := range thresholds {
		var kept, right float64
		for _, r := range rows {
			if confidence(r) >= threshold {
				kept, right = kept+1, right+r.Score
			}
		}
		if kept > 0 {
			all = append(all, cutoff{threshold, kept / float64(len(rows)), right / kept})
		}
	}
	return all
}

// Cutoffs returns a few round thresholds, or nil if the answers have no confidence.
func (v *runView) Cutoffs() []cutoff {
	if !slices.ContainsFunc(v.Rows, hasConfidence) {
		return nil
	}
	return cutoffs(v.Rows, []float64{0, 0.5, 0.7, 0.9})
}

// Coverage charts accuracy against the share of rows kept, as the threshold rises.
func (v *runView) Coverage() chart.Chart {
	const points = 40
	sorted := slices.SortedFunc(slices.Values(v.Rows), surestFirst)
	var thresholds []float64
	for i := points; i > 0; i-- {
		thresholds = append(thresholds, confidence(sorted[(len(sorted)*i-1)/points]))
	}
	c := chart.Chart{
		Summary: "Accuracy against the share of rows kept, as the confidence threshold rises. A table follows.",
		X:       chart.Axis{Title: "share of rows kept", Format: report.Percent, Include: []float64{0, 1}},
		Y:       scoreAxis("accuracy"),
		Lines:   []chart.Line{{}},
	}
	for _, cut := range cutoffs(v.Rows, slices.Compact(thresholds)) {
		at := chart.Point{X: cut.Kept, Y: cut.Accuracy}
		title := fmt.Sprintf("Confidence of %s or more: %s of the rows, accuracy %s", say.Score(cut.Threshold), report.Percent(cut.Kept), say.Score(cut.Accuracy))
		c.Lines[0].Points = append(c.Lines[0].Points, at)
		c.Marks = append(c.Marks, chart.Mark{Point: at, Class: "dot", Title: title})
	}
	return c
}
