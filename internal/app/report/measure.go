package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// A Measure says where a prompt's score on some rows comes from. Calls to tools have a Matrix and may have Fields; other answers have at most one of Matrix, Tallies and Fields.
type Measure struct {
	// Stages says what answered how many rows, unless the model answered all.
	Stages []Stage
	// Unsure says how many rows are unsure, if that is of interest.
	Unsure string
	// Problems say which rows had no usable reply or rating, and why.
	Problems []string

	Matrix *Matrix
	// Tallies are of labels or of fields, as TallyKind says.
	Tallies   []Tally
	TallyKind string
	Fields    *FieldTable
	// WholeRows says what share of the rows is right in every part, or passes. It is "" for one label.
	WholeRows string
}

// Places are some of a measure's rows, by their places among its outcomes.
type Places []int

// MeasureOf breaks down a measure of rows of some shape, by a prompt with an error limit or none.
func MeasureOf(shape runlog.Shape, m tuner.Measure, limit *prompt.ErrorLimit) Measure {
	out := Measure{Stages: stages(m), Unsure: unsure(m, limit), Problems: problems(m)}
	_, hasLists := m.Metrics["item_f1"]
	_, isGraded := m.Metrics["kappa"]
	every := func(kind string) string {
		return fmt.Sprintf("%s of the rows have every %s right.", Percent(m.Metrics["accuracy"]), kind)
	}
	switch kind := shape.AnswerShape(); {
	case len(m.Outcomes) == 0:
	case isGraded:
		if !shape.Continuous {
			out.Matrix = matrixOf(shape.LabelsOf(m.Outcomes), m.Outcomes)
			out.Matrix.Kind = "grade"
		}
		out.WholeRows = fmt.Sprintf("A grade is off by %.2f on average (mean_error). kappa is %s and spearman %s, where 1 is full agreement and 0 is chance.",
			m.Metrics["mean_error"], say.Score(m.Metrics["kappa"]), say.Score(m.Metrics["spearman"]))
	case kind == prompt.ToolCalls:
		out.addCalls(shape.Tools, m)
	case kind == prompt.OneLabel:
		out.Matrix = matrixOf(shape.LabelsOf(m.Outcomes), m.Outcomes)
	case kind == prompt.SeveralLabels:
		out.Tallies, out.TallyKind, out.WholeRows = tallies(m.Outcomes), "label", every("label")
	case hasLists:
		out.Tallies, out.TallyKind, out.WholeRows = tallies(m.Outcomes), "field", every("field")
	case kind == prompt.FieldValues:
		out.Fields, out.WholeRows = fieldTableOf(shape.Fields, m), every("field")
	default:
		out.WholeRows = Percent(m.Metrics["pass_rate"]) + " of the rows pass the threshold."
	}
	return out
}

func problems(m tuner.Measure) (sentences []string) {
	const mostLines = 8
	lines := map[string][]string{}
	for _, o := range slices.SortedFunc(slices.Values(m.Outcomes), func(a, b tuner.Outcome) int { return a.Row.Line - b.Row.Line }) {
		if o.Answer.Problem != "" {
			lines[o.Answer.Problem] = append(lines[o.Answer.Problem], fmt.Sprint(o.Row.Line))
		}
	}
	for _, problem := range slices.Sorted(maps.Keys(lines)) {
		n := len(lines[problem])
		at := strings.Join(lines[problem][:min(mostLines, n)], ", ")
		if n > mostLines {
			at += ", …"
		}
		sentences = append(sentences, fmt.Sprintf("%s, counted as wrong: %s (%s %s).", say.Count(n, "unusable reply"), problem, english.PluralWord(n, "line", ""), at))
	}
	if m.Unscored > 0 {
		sentences = append(sentences, say.Count(m.Unscored, "row")+" could not be rated, and left out.")
	}
	return sentences
}

// A Matrix sorts rows by the label wanted and the label answered.
type Matrix struct {
	// Kind is "label" or "tool".
	Kind   string
	Labels []string
	// Cells has a map for each label wanted, by the place of the label answered. An unusable reply has the place after the last label's.
	Cells []map[int]Places
	// Totals counts the rows that want each label.
	Totals []int
	// Unusable reports that some reply was.
	Unusable bool
}

func matrixOf(labels []string, outcomes []tuner.Outcome) *Matrix {
	m, places := &Matrix{Kind: "label", Labels: labels, Totals: make([]int, len(labels))}, map[string]int{}
	for i, label := range slices.Backward(labels) {
		places[strings.ToLower(label)], m.Cells = i, append(m.Cells, map[int]Places{})
	}
	for i, label := range labels { // the very spelling comes before another case
		places[label] = i
	}
	find := func(label string) (int, bool) {
		if i, ok := places[label]; ok {
			return i, true
		}
		i, ok := places[strings.ToLower(label)]
		return i, ok
	}
	for i, o := range outcomes {
		wanted, known := find(o.Row.Want[dataset.Answer])
		if !known || o.Unscored {
			continue
		}
		answered, usable := find(o.Answer.Label)
		if !usable {
			answered, m.Unusable = len(labels), true
		}
		m.Cells[wanted][answered] = append(m.Cells[wanted][answered], i)
		m.Totals[wanted]++
	}
	return m
}

// Counts returns the size of each cell, with a last column for unusable replies.
func (m *Matrix) Counts() [][]int {
	counts := make([][]int, len(m.Labels))
	for i, cells := range m.Cells {
		counts[i] = make([]int, len(m.Labels)+1)
		for j, rows := range cells {
			counts[i][j] = len(rows)
		}
	}
	return counts
}

// A FieldTable says how often each field was right, and how it went wrong.
type FieldTable struct {
	// Kind is "field" or "argument".
	Kind string
	// Kinds names the ways in which a field can be wrong.
	Kinds []string
	Rows  []Field
}

// A Field has the rows of each of its table's kinds of mistake.
type Field struct {
	Name, Metric string
	Accuracy     float64
	Mistakes     []Places
}

func fieldTableOf(fields []string, m tuner.Measure) *FieldTable {
	const missed, madeUp, wrongValue, unusable = 0, 1, 2, 3
	table := &FieldTable{Kind: "field", Kinds: []string{"missed", "made up", "wrong value"}}
	if slices.ContainsFunc(m.Outcomes, func(o tuner.Outcome) bool { return o.Answer.Problem != "" }) {
		table.Kinds = append(table.Kinds, "unusable reply")
	}
	for _, name := range fields {
		metric := "field_" + name + "_accuracy"
		field := Field{name, metric, m.Metrics[metric], make([]Places, len(table.Kinds))}
		for i, o := range m.Outcomes {
			kind := wrongValue
			switch {
			case o.Answer.Problem != "":
				kind = unusable
			case o.FieldRight(name):
				continue
			case value.Equal(o.Answer.Fields[name], ""):
				kind = missed
			case value.Equal(o.Row.Want[name], ""):
				kind = madeUp
			}
			field.Mistakes[kind] = append(field.Mistakes[kind], i)
		}
		table.Rows = append(table.Rows, field)
	}
	return table
}
