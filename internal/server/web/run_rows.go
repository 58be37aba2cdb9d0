package web

import (
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// onLearn is the origin of the rows that a run asks about.
const onLearn = "learn"

// A scoredRow is what the best prompt made of a row and, if known, the first prompt.
type scoredRow struct {
	*tuner.Outcome
	Before *tuner.Outcome
	Origin runlog.Origin
}

// pairRows takes two prompts' outcomes on the same rows, in the same order.
func pairRows(origin runlog.Origin, before, after []tuner.Outcome) []scoredRow {
	rows := make([]scoredRow, len(after))
	for i := range after {
		rows[i].Outcome, rows[i].Origin = &after[i], origin
		if len(before) == len(after) {
			rows[i].Before = &before[i]
		}
	}
	return rows
}

// change is how much the row's score rose.
func (r scoredRow) change() float64 {
	if r.Before == nil || r.Before.Unscored || r.Unscored {
		return 0
	}
	return r.Score - r.Before.Score
}

func where(rows []scoredRow, keep func(scoredRow) bool) []scoredRow {
	return slices.DeleteFunc(slices.Clone(rows), func(r scoredRow) bool { return !keep(r) })
}

// A rowSet is some of a run's rows, which a link opens.
type rowSet struct {
	// Href is "" in a page that stands alone, which holds the rows itself.
	Key, Title, Note, Href string
	Rows                   []scoredRow
	shape                  *runView
	// Corrector is nil unless the page offers to correct these rows' labels.
	Corrector *corrector
}

func (v *runView) addSet(key, title string, rows []scoredRow) *rowSet {
	set := &rowSet{Key: key, Title: title, Rows: rows, shape: v}
	if v.Served {
		set.Href = runURL(v.ID) + "/rows/" + key
	}
	v.Sets = append(v.Sets, set)
	return set
}

// Whose says which rows the set holds, and whose answers.
func (s *rowSet) Whose() string {
	v := s.shape
	origins := make([]runlog.Origin, len(s.Rows))
	for i, r := range s.Rows {
		origins[i] = r.Origin
	}
	switch {
	case len(s.Rows) == 0:
		return "No rows."
	case s.Key == allRowsKey:
		return say.Count(len(s.Rows), "row") + ", in the order of the file."
	case s == v.Asked:
		return report.Origin(v.Tuning, origins[0], len(origins)) + ", as the search answered with " + v.Version(v.Best().Version).Text + "."
	case s.Rows[0].Before != nil:
		return report.Answers(v.Tuning, origins) + " Before is " + v.Version(v.Steps[0].Version).Text + "."
	}
	return report.Answers(v.Tuning, origins)
}

// An opener is a link or button that opens a set of rows.
type opener struct {
	*rowSet
	Class, Text string
}

// Opener returns one with a CSS class and a text.
func (s *rowSet) Opener(class, text string) opener { return opener{s, class, text} }

// A rowTable is rows as they are shown.
type rowTable struct {
	Rows []shownRow
	// Paired tables show the first prompt's answers too, and Unanswered ones show none.
	Paired, Unanswered bool
}

type shownRow struct {
	Line int
	// Part and File say where the row is from, if those of its set differ.
	Part, File                 string
	Input, Want, Before, After []cellLine
	Correction                 *correction
	// Calls holds what a program asked and was answered, in order.
	Calls []shownCall
}

// A cellLine is one line of a table's cell, with an optional name and CSS class.
type cellLine struct{ Name, Text, Class string }

// Preview returns the few rows that the run's own page shows.
func (s *rowSet) Preview() rowTable { return s.table(first(s.Rows, 5)) }

// Drawer returns the rows that a page with no server behind it holds.
func (s *rowSet) Drawer() rowTable { return s.table(first(s.Rows, 500)) }

func (s *rowSet) table(rows []scoredRow) rowTable {
	t := rowTable{Unanswered: s.Key == allRowsKey}
	mixed := slices.ContainsFunc(s.Rows, func(r scoredRow) bool { return r.Origin != s.Rows[0].Origin })
	for _, r := range rows {
		shown := shownRow{Line: r.Row.Line, Input: inputLines(r.Row.Input), Want: s.shape.wantLines(r.Row), After: s.shape.answerLines(r.Outcome)}
		if r.Row.By != "" {
			shown.Want = append(slices.Clip(shown.Want), cellLine{Text: "by " + r.Row.By, Class: "muted small"})
		}
		shown.After = append(shown.After, cellLine{"Reasoning", r.Answer.Reason, "muted small"})
		if shown.Calls = callLines(s.shape.Best().Prompt, r.Outcome); mixed {
			shown.Part = r.Origin.ScoredOn
		}
		if mixed && s.shape.TwoFiles() {
			shown.File = report.File(s.shape.Tuning, r.Origin)
		}
		shown.Correction = s.Corrector.formFor(r.Outcome)
		if r.Before != nil {
			t.Paired, shown.Before = true, s.shape.answerLines(r.Before)
		}
		t.Rows = append(t.Rows, shown)
	}
	return t
}

func inputLines(input map[string]string) []cellLine {
	var lines []cellLine
	for _, name := range slices.Sorted(maps.Keys(input)) {
		lines = append(lines, cellLine{Name: name, Text: input[name]})
	}
	if len(lines) == 1 {
		lines[0].Name = ""
	}
	return lines
}

func (v *runView) wantLines(row dataset.Row) []cellLine {
	if v.Multilabel {
		return wantedLabelLines(row.Want[dataset.Answer])
	}
	if v.AnswerShape() == prompt.ToolCalls {
		return []cellLine{{Text: toolspec.Say(toolspec.Calls(row.Want[dataset.Answer])...)}}
	} else if v.AnswerShape() != prompt.FieldValues {
		return []cellLine{{Text: row.Want[dataset.Answer]}}
	}
	return fieldLines(v.Fields, row.Want, func(string) bool { return true })
}

// fieldLines shows the fields that are present or wanted, and marks those that differ.
func fieldLines(fields []string, got map[string]string, isRight func(field string) bool) []cellLine {
	var lines []cellLine
	for _, field := range fields {
		switch right := isRight(field); {
		case !right && got[field] == "":
			lines = append(lines, cellLine{field, "(missed)", "bad"})
		case !right:
			lines = append(lines, cellLine{field, got[field], "bad"})
		case got[field] != "":
			lines = append(lines, cellLine{Name: field, Text: got[field]})
		}
	}
	return lines
}

func (v *runView) answerLines(o *tuner.Outcome) []cellLine {
	remark := func(text string) cellLine { return cellLine{Text: text, Class: "muted small"} }
	switch a := o.Answer; {
	case a.Problem != "":
		return []cellLine{{Text: "Unusable: " + a.Problem, Class: "bad"}, remark(a.Text), remark(strings.TrimLeft(strings.TrimPrefix(o.Feedback, a.Problem), "; "))}
	case v.AnswerShape() == prompt.FieldValues:
		return fieldLines(v.Fields, a.Fields, o.FieldRight)
	case v.AnswerShape() == prompt.ToolCalls:
		lines := []cellLine{{Text: toolspec.Say(a.ToolCalls...), Class: map[bool]string{true: "good", false: "bad"}[o.Score == 1]}, remark(o.Feedback)}
		if len(a.ToolCalls) == 0 {
			lines[1] = remark(a.Text)
		}
		return lines
	case v.Multilabel:
		return givenLabelLines(o)
	case v.AnswerShape() == prompt.OneLabel:
		lines := []cellLine{{Text: a.Label, Class: "good"}}
		if o.Score < 1 {
			lines[0].Class = "bad"
		}
		if a.Confidence != nil {
			lines = append(lines, remark(report.Percent(*a.Confidence)+" sure"))
		}
		return lines
	case o.Unscored:
		return []cellLine{{Text: a.Text}, remark("Not rated. " + o.Feedback)}
	default:
		return []cellLine{{Text: a.Text}, remark("Scored " + shortScore(o.Score) + ". " + o.Feedback)}
	}
}

// A shownCall is one of a program's requests to its model.
type shownCall struct {
	Texts string
	Lines []cellLine
}

// callLines returns the calls of a row that a program answered. A request that holds several texts is one call.
func callLines(p prompt.Prompt, o *tuner.Outcome) (calls []shownCall) {
	for i, e := range o.Trace {
		switch last := o.Trace[max(0, i-1)]; {
		case !p.IsProgram() || o.Cost.Requests == 0:
		case e.Text > last.Text && last.Text != "" && e.Asked == last.Asked && e.Answered == last.Answered:
			calls[len(calls)-1].Texts += ", " + e.Text
		case len(calls) < o.Cost.Requests:
			calls = append(calls, shownCall{e.Text, []cellLine{{Name: "Asked", Text: e.Asked}, {Name: "Answered", Text: e.Answered}}})
		}
	}
	return calls
}
