package screen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/tuner"
)

// wrongRows shows the first few outcomes, which are of one file.
func (p *Printer) wrongRows(outcomes []tuner.Outcome, most int) {
	p.placedRows(outcomes, most, func(i int) string { return fmt.Sprintf("line %d", outcomes[i].Row.Line) })
}

// rowsStillWrong shows the first few of a run's wrong rows, and says which rows and whose answers they are.
func (p *Printer) rowsStillWrong(title string, t runlog.Tuning, wrong []runlog.WrongRow, most int) {
	if len(wrong) == 0 {
		return
	}
	order, advice := "worst first", ""
	if wrong[0].Answer.Confidence != nil {
		order, advice = "surest first", "Where the model is sure and disagrees, check the label in the file."
	}
	p.heading("%s, %s", title, order)
	outcomes, origins := make([]tuner.Outcome, len(wrong)), make([]runlog.Origin, len(wrong))
	for i, row := range wrong {
		outcomes[i], origins[i] = row.Outcome, row.Origin
	}
	p.say(indent, plain, "%s", report.Answers(t, origins))
	p.blank()
	p.placedRows(outcomes, most, func(i int) string {
		from := origins[i].ScoredOn
		if t.TwoFiles() {
			from = term.Line(report.File(t, origins[i]), 30)
		}
		return fmt.Sprintf("%s, line %d", from, outcomes[i].Row.Line)
	})
	p.say(indent, p.style.Dim, "%s", advice)
}

// placedRows shows the first few outcomes: each input with its place, and under it what went wrong.
func (p *Printer) placedRows(outcomes []tuner.Outcome, most int, place func(i int) string) {
	shown, margin, width := outcomes[:min(most, len(outcomes))], len("line 00000"), 1000
	for i := range shown {
		margin = max(margin, runewidth.StringWidth(place(i)))
	}
	if p.terminal {
		width = max(20, p.width-len(indent)-margin-2)
	}
	for i, o := range shown {
		fmt.Fprintf(p.w, "%s%s  %s\n", indent, runewidth.FillRight(place(i), margin), term.Line(input(o.Row), width))
		for _, line := range mistake(o) {
			fmt.Fprintf(p.w, "%s%*s  %s\n", indent, margin, "", p.style.Dim(term.Line(line, width)))
		}
	}
	if len(outcomes) > most {
		p.say(indent, p.style.Dim, "… and %s more", say.Number(len(outcomes)-most))
	}
}

func input(row dataset.Row) string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(row.Input)) {
		texts = append(texts, row.Input[name])
	}
	return strings.Join(texts, " | ")
}

// mistake says how an answer differs from the one wanted, in a line or a few.
func mistake(o tuner.Outcome) []string {
	answer, want := o.Answer, o.Row.Want[dataset.Answer]
	var lines []string
	switch {
	case answer.Problem != "":
		return []string{fmt.Sprintf("%s: %q", answer.Problem, answer.Text)}
	case answer.ToolCalls != nil:
		return []string{"wanted:   " + toolspec.Say(toolspec.Calls(want)...), "answered: " + toolspec.Say(answer.ToolCalls...)}
	case answer.Labels != nil:
		return []string{fmt.Sprintf("wanted %s, answered %s", value.List(value.Items(want)), value.List(answer.Labels))}
	case answer.Confidence != nil && answer.Label != "":
		return []string{fmt.Sprintf("wanted %s, answered %s (%s sure)", want, answer.Label, report.Percent(*answer.Confidence))}
	case answer.Label != "":
		return []string{fmt.Sprintf("wanted %s, answered %s", want, answer.Label)}
	case answer.Fields != nil:
		for _, field := range slices.Sorted(maps.Keys(answer.Fields)) {
			if want, got := o.Row.Want[field], answer.Fields[field]; !o.FieldRight(field) {
				lines = append(lines, fmt.Sprintf("%s: wanted %s, answered %s", field, cmp.Or(want, "null"), cmp.Or(got, "null")))
			}
		}
		return lines
	case want != "":
		lines = append(lines, "wanted:   "+want)
	}
	return append(lines, "answered: "+answer.Text, fmt.Sprintf("scored %.2f. %s", o.Score, o.Feedback))
}
