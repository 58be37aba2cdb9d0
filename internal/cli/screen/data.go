package screen

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/answer"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/toolspec"
)

// Line writes a line that is neither wrapped nor coloured.
func (p *Printer) Line(format string, args ...any) {
	fmt.Fprintln(p.w, term.Safe(fmt.Sprintf(format, args...)))
}

// Warnings writes a line for each.
func (p *Printer) Warnings(warnings []string) {
	for _, warning := range warnings {
		p.Line("warning: %s", warning)
	}
}

// fact writes a line of a file's description.
func (p *Printer) fact(heading, text string) { p.Line("%-7s %s", heading, term.Line(text, 1000)) }

// Data says what was read from a labelled file, and how it is split.
func (p *Printer) Data(d data.Data) {
	p.set(d.Set)
	if d.Split == nil {
		return
	}
	parts := fmt.Sprintf("%d to learn from, %d to validate, %d to test", len(d.Split.Learn), len(d.Split.Validation), len(d.Split.Test))
	switch {
	case d.Test != nil:
		parts += " from " + d.Test.Name
	case len(d.Split.Validation)+len(d.Split.Test) == 0:
		parts = fmt.Sprintf("all %d to learn from, none held out", len(d.Split.Learn))
	}
	if n := len(d.Split.Extra); n > 0 {
		parts += fmt.Sprintf("; %d more for methods that call no model", n)
	}
	p.fact("Split", parts)
}

func (p *Printer) set(set *dataset.Set) {
	rows := say.Count(set.Len()+set.LeftOut, "row")
	if set.LeftOut > 0 {
		rows += fmt.Sprintf(", %d of them left out", set.LeftOut)
	}
	p.fact("Data", fmt.Sprintf("%s: %s (%s)", set.Name, rows, set.Format))
	p.inputs(set.InputColumns, set.Inputs)
	task := set.Task + ", with no reference"
	if len(set.AnswerColumns) > 0 {
		task = fmt.Sprintf(`%s, answers in "%s"`, set.Task, strings.Join(set.AnswerColumns, `", "`))
	}
	if set.Positive != "" {
		task += fmt.Sprintf("; the positive label is %q", set.Positive)
	}
	p.fact("Task", task)
	byModel := set.ByModel()
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		p.fact("Source", fmt.Sprintf("%s labelled %s of the %s", term.Line(model, 60), say.Number(byModel[model]), say.Count(set.Len(), "row")))
	}
	if set.CommentColumn != "" {
		p.fact("Why", fmt.Sprintf("people's comments in %q, which only the mutator sees", set.CommentColumn))
	}
	if set.Continuous {
		p.fact("Grades", fmt.Sprintf("any number from %s to %s", set.Labels[0], set.Labels[len(set.Labels)-1]))
	} else {
		p.counts(map[bool]string{false: "Labels", true: "Grades"}[set.Task == dataset.Graded], set.Labels, set.Counts)
	}
	p.counts("Fields", set.Fields, set.Counts)
	if set.Task == dataset.Tools {
		p.counts("Tools", append(toolspec.Names(set.Tools), toolspec.NoCall), set.Counts)
	}
	var types []string
	for _, field := range set.Fields {
		if t := fieldtype.Of(set.Types[field]); t.Kind != fieldtype.Text {
			types = append(types, term.Line(field+" is "+t.Describe(), 120))
		}
	}
	if len(types) > 0 {
		p.fact("Types", strings.Join(types, "; "))
	}
}

func (p *Printer) inputs(columns, names []string) {
	inputs := make([]string, len(names))
	for i, name := range names {
		inputs[i] = fmt.Sprintf("%q as {%s}", columns[i], name)
	}
	p.fact("Input", strings.Join(inputs, ", "))
}

// counts lists names with their numbers of rows, or sums them up if they are many.
func (p *Printer) counts(heading string, names []string, counts map[string]int) {
	const many = 12
	var items []string
	var sizes []int
	for _, name := range names {
		items, sizes = append(items, fmt.Sprintf("%s %d", term.Line(name, 40), counts[name])), append(sizes, counts[name])
	}
	if len(names) > many {
		p.fact(heading, fmt.Sprintf("%d, with %d to %d rows each", len(names), slices.Min(sizes), slices.Max(sizes)))
	} else if len(names) > 0 {
		p.fact(heading, strings.Join(items, ", "))
	}
}

// DataTables shows each label's rows, and the first rows as they were read.
func (p *Printer) DataTables(d data.Data) {
	if len(d.Set.Labels) > 0 {
		fmt.Fprint(p.w, "\n", p.style.Table("", labelTable(d)))
	}
	fmt.Fprint(p.w, "\n", p.style.Table("", firstRows(d)))
}

// labelTable counts each label's rows in the file and in each part of the split.
func labelTable(d data.Data) [][]string {
	table := [][]string{{"label", "rows", "learn", "validate", "test"}}
	var parts []map[string]int
	for _, part := range [][]dataset.Row{d.Split.Learn, d.Split.Validation, d.Split.Test} {
		counts := map[string]int{}
		for _, row := range part {
			labels := []string{row.Want[dataset.Answer]}
			if d.Set.Task == dataset.Multilabel {
				_ = json.Unmarshal([]byte(labels[0]), &labels) // the set wrote it
			}
			for _, label := range labels {
				counts[label]++
			}
		}
		parts = append(parts, counts)
	}
	for _, label := range d.Set.Labels {
		row := []string{label, strconv.Itoa(d.Set.Counts[label])}
		for _, counts := range parts {
			row = append(row, strconv.Itoa(counts[label]))
		}
		table = append(table, row)
	}
	return table
}

// firstRows shows a few rows as they were read, so that a misreading can be seen.
func firstRows(d data.Data) [][]string {
	rows := slices.Concat(d.Split.Learn, d.Split.Validation)
	if d.Test == nil {
		rows = append(rows, d.Split.Test...)
	}
	slices.SortFunc(rows, func(a, b dataset.Row) int { return a.Line - b.Line })
	table := [][]string{slices.Concat([]string{"line"}, d.Set.Inputs, []string{"answer"})}
	for _, row := range rows[:min(len(rows), 3)] {
		cells := []string{strconv.Itoa(row.Line)}
		for _, name := range d.Set.Inputs {
			cells = append(cells, term.Line(row.Input[name], max(50/len(d.Set.Inputs), 15)))
		}
		var fields []string
		for _, field := range d.Set.Fields {
			if row.Want[field] != "" {
				fields = append(fields, field+": "+row.Want[field])
			}
		}
		if d.Set.Task == dataset.Tools {
			fields = []string{toolspec.Say(toolspec.Calls(row.Want[dataset.Answer])...)}
		}
		table = append(table, append(cells, term.Line(cmp.Or(strings.Join(fields, ", "), row.Want[dataset.Answer]), 40)))
	}
	return table
}

// Labelled sums up a file whose rows were all answered.
func (p *Printer) Labelled(r answer.FileResult) {
	wrote := r.Out + ": " + say.Count(r.Rows, "row")
	if r.Resumed > 0 {
		wrote += fmt.Sprintf(", %d of them answered before", r.Resumed)
	}
	p.counts("Labels", slices.Sorted(maps.Keys(r.Labels)), r.Labels)
	p.fact("Wrote", wrote)
	p.drift(r.Drift)
}

func (p *Printer) judgeTest(test models.JudgeTest) {
	table := [][]string{{"the reference beats", "on rows", "by", ""}}
	var weak []string
	for _, trial := range test.Trials {
		verdict := "ok"
		if !trial.Passed() {
			verdict, weak = map[bool]string{true: "weak", false: "FAILED"}[test.Passed], append(weak, trial.Rival)
		}
		table = append(table, []string{trial.Rival, fmt.Sprintf("%d of %d", trial.Wins, trial.Rows), fmt.Sprintf("%+.2f", trial.Margin), verdict})
	}
	fmt.Fprint(p.w, p.style.Table(indent, table))
	switch {
	case !test.Passed:
		p.Line("The judge failed its test, in %s mode.", test.Mode)
	case weak != nil:
		p.Line("warning: the judge passed its test, but does not always prefer the reference to %s. A larger --judge-model may judge better.", strings.Join(weak, " or "))
	default:
		p.Line("The judge passed its test, in %s mode.", test.Mode)
	}
}
