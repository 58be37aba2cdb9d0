package catalogview

import (
	"fmt"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/versions/diff"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
)

// Diff shows how two versions differ. Words are marked as git's --word-diff marks them.
func (v View) Diff(d diff.Diff, full bool) string {
	sections := []string{v.heading(fmt.Sprintf("%s for %s → %s for %s", d.From.Ref(), d.From.Model, d.To.Ref(), d.To.Model))}
	if d.Same {
		sections = append(sections, "The prompts are the same.\n")
	}
	if d.TextChanged() {
		sections = append(sections, v.heading("Text")+v.words(d.Text))
	}
	if len(d.Changes) > 0 {
		sections = append(sections, v.heading("Settings")+v.changes(d.Changes))
	}
	sections = append(sections, v.exampleChanges("Examples", d.Examples, full), v.exampleChanges("Examples for retrieval", d.Pool, full))
	if len(d.Metrics) > 0 {
		sections = append(sections, v.heading("Metrics")+v.metricChanges(d, full))
	}
	return join(sections) + v.legend([]*catalog.Score{d.FromScore, d.ToScore})
}

func (v View) words(spans []diff.Span) string {
	var b strings.Builder
	for _, span := range spans {
		switch text := term.Safe(span.Text); span.Op {
		case diff.Removed:
			b.WriteString(v.Style.Red("[-" + text + "-]"))
		case diff.Added:
			b.WriteString(v.Style.Green("{+" + text + "+}"))
		default:
			b.WriteString(text)
		}
	}
	return "  " + strings.ReplaceAll(strings.TrimRight(b.String(), "\n"), "\n", "\n  ") + "\n"
}

func (v View) changes(changes []diff.Change) string {
	var b strings.Builder
	for _, c := range changes {
		if c.From != "" {
			b.WriteString(v.Style.Red("- "+oneLine(c.Part+": "+c.From)) + "\n")
		}
		if c.To != "" {
			b.WriteString(v.Style.Green("+ "+oneLine(c.Part+": "+c.To)) + "\n")
		}
	}
	return b.String()
}

func (v View) exampleChanges(title string, e diff.Examples, full bool) string {
	switch {
	case !e.Changed():
		return ""
	case e.Reordered:
		return v.heading(title) + "  the same, in another order\n"
	}
	return v.heading(fmt.Sprintf("%s: %d removed, %d added, %d kept", title, len(e.Removed), len(e.Added), e.Kept)) +
		v.examples(v.Style.Red("- "), e.Removed, full) + v.examples(v.Style.Green("+ "), e.Added, full)
}

func (v View) metricChanges(d diff.Diff, full bool) string {
	scoredOn := func(s *catalog.Score) string {
		if s == nil {
			return "not scored"
		}
		return report.Rows(*s)
	}
	cell := func(x *float64, s *catalog.Score) string {
		if x == nil {
			return none
		}
		return value(*x, s.ScoredOn)
	}
	rows := [][]string{{"", scoredOn(d.FromScore), scoredOn(d.ToScore), ""}}
	metrics, more := firstFew(d.Metrics, full)
	for _, m := range metrics {
		change := ""
		if gain := m.Gain(); gain != nil && d.Caveat == "" {
			change = say.Gain(*gain)
		}
		rows = append(rows, []string{m.Name, cell(m.From, d.FromScore), cell(m.To, d.ToScore), change})
	}
	if d.Caveat != "" {
		more += "  These cannot be compared: " + d.Caveat + ". prompttune eval --against scores both on one file.\n"
	}
	return v.Style.Table("  ", rows) + more
}

// Import says what an import did, or would do.
func (v View) Import(r catalog.ImportReport, dryRun bool) string {
	names := map[string]bool{}
	for _, id := range r.Added {
		names[id.Name] = true
	}
	verb := "Added"
	if dryRun {
		verb = "Would add"
	}
	summary := verb + " " + say.Count(len(r.Added), "version")
	if len(names) > 0 {
		summary += " under " + say.Count(len(names), "name")
	}
	if r.Scores > 0 {
		summary += ", and " + say.Count(r.Scores, "score") + " to older versions"
	}
	if r.Present > 0 {
		summary += fmt.Sprintf("; the catalog already had %d", r.Present)
	}
	lines := []string{summary + "."}
	for _, n := range r.Renumbered {
		lines = append(lines, fmt.Sprintf("  %s@%d for %s is renumbered to %s: its number was taken.", n.Name, n.Was, n.Model, n.Ref()))
	}
	for _, m := range r.TagsMoved {
		lines = append(lines, "  "+TagMove(m))
	}
	for _, m := range r.TagsKept {
		lines = append(lines, fmt.Sprintf("  %s@%s for %s is left as it is: it was moved here after the file's last move.", m.Name, m.Tag, m.Model))
	}
	if dryRun {
		lines = append(lines, "This was a dry run: nothing was changed.")
	}
	return term.Safe(strings.Join(lines, "\n")) + "\n"
}
