package catalogview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// brief is how many examples or metrics are shown, unless all are asked for.
const brief = 12

// Version shows one version. With full, that is with all its examples,
// metrics, weights and hashes, and with the request to the mutator that made it.
func (v View) Version(version catalog.Version, full bool) string {
	p := version.Prompt
	sections := []string{
		v.heading(version.ID().Ref()+" for "+version.Model) + v.parts(origin(version)),
		v.heading("What happens to a row") + indented(strings.Join(report.HowItAnswers(version), "\n")),
		v.heading("Text") + indented(p.Wording()),
	}
	if parts := report.Parts(p, full); len(parts) > 1 || len(p.Inputs) > 0 {
		sections = append(sections, v.heading("Settings")+v.parts(parts))
	}
	if n := version.Examples(); n > 0 {
		sections = append(sections, v.heading("Examples")+"  "+HoldsExamples("This version", n)+"\n"+v.examples("  ", p.AllExamples(), full))
	}
	if len(version.Scores) > 0 {
		sections = append(sections, v.heading("Scores")+v.scores(version.Scores, full), v.metrics(*version.Score(), full))
	}
	if full && version.Request != "" {
		sections = append(sections, v.heading("Request to the mutator")+indented(version.Request))
	}
	var scores []*catalog.Score
	for _, s := range version.Scores {
		scores = append(scores, &s)
	}
	return join(sections) + v.legend(scores)
}

// HoldsExamples says that something holds rows of its user's data.
func HoldsExamples(subject string, examples int) string {
	return fmt.Sprintf("%s holds %s from the data that it was tuned on: share it only where that data may go.", subject, say.Count(examples, "example"))
}

func origin(v catalog.Version) []prompt.Part {
	parts := []prompt.Part{
		{Name: "created", Value: when(v.CreatedAt)},
		{Name: "tags", Value: list(v.Tags)},
		{Name: "message", Value: v.Message},
		{Name: "task", Value: v.Task},
		{Name: "from", Value: parent(v.ID(), v.Parent)},
		{Name: "step", Value: tuner.MoveTitle(v.Move)},
		{Name: "run", Value: v.Run},
	}
	return slices.DeleteFunc(parts, func(p prompt.Part) bool { return p.Value == "" || p.Value == none })
}

// parts aligns names, and cuts no value.
func (v View) parts(parts []prompt.Part) string {
	t := term.Table{Layout: "ll"}
	for _, part := range parts {
		t.Add(nil, part.Name, part.Value)[0].Colour = v.Style.Dim
	}
	return t.Render("  ", 0)
}

func (v View) examples(prefix string, examples []prompt.Example, full bool) string {
	var b strings.Builder
	examples, more := firstFew(examples, full)
	for _, example := range examples {
		input, answer := report.Example(example)
		if !full {
			input, answer = term.Line(input, max(30, v.Width*3/5)), term.Line(answer, max(30, v.Width*2/5-10))
		}
		b.WriteString(prefix + oneLine(input) + " → " + oneLine(answer) + "\n")
	}
	return b.String() + more
}

func (v View) scores(scores []catalog.Score, full bool) string {
	rows := [][]string{{"SCORE", "95% INTERVAL", "SCORED ON", "WHEN", "DATA", "MODEL DIGEST", "SCORER"}}
	for _, s := range scores {
		interval := none
		if s.Interval != [2]float64{} {
			interval = fmt.Sprintf("%.3f to %.3f", s.Interval[0], s.Interval[1])
		}
		rows = append(rows, []string{score(&s), interval, report.Rows(s), when(s.CreatedAt), short(s.DataHash), short(s.Digest), cmp.Or(s.Scorer, none)})
	}
	if !full {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 4, 6) // the hashes
		}
	}
	return v.Style.Table("  ", rows)
}

func (v View) metrics(s catalog.Score, full bool) string {
	if len(s.Metrics) < 2 {
		return ""
	}
	var parts []prompt.Part
	for _, name := range slices.Sorted(maps.Keys(s.Metrics)) {
		parts = append(parts, prompt.Part{Name: name, Value: value(s.Metrics[name], s.ScoredOn)})
	}
	parts, more := firstFew(parts, full)
	return v.heading("Metrics on "+report.Rows(s)) + v.parts(parts) + more
}

// firstFew cuts a long list unless full is set, and returns a line that says so.
func firstFew[T any](all []T, full bool) (shown []T, more string) {
	if full || len(all) <= brief {
		return all, ""
	}
	return all[:brief], fmt.Sprintf("  … and %d more; --full shows all\n", len(all)-brief)
}

func short(hash string) string {
	if hash == "" {
		return none
	}
	return fmt.Sprintf("%.12s", strings.TrimPrefix(hash, "sha256:"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(term.Safe(text)), " ") }

func indented(text string) string {
	var b strings.Builder
	for line := range strings.SplitSeq(strings.TrimRight(term.Safe(text), "\n"), "\n") {
		b.WriteString(strings.TrimRight("  "+line, " ") + "\n")
	}
	return b.String()
}

// join puts a blank line between the sections that are not empty.
func join(sections []string) string {
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n")
}
