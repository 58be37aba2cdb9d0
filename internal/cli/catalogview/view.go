// Package catalogview writes what is in a catalog for a terminal.
package catalogview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/versions"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/tuner"
)

// A View makes screens. All that they take from a catalog is made safe.
type View struct {
	Style term.Style
	// Width is the terminal's, in columns.
	Width int
}

const none = "-"

// List shows one line for each name and model.
func (v View) List(entries []catalog.Entry) string {
	rows := [][]string{{"NAME", "MODEL", "NEWEST", "BEST SCORE", "TAGS", "CHANGED"}}
	var scores []*catalog.Score
	for _, e := range entries {
		var tags []string
		for _, tag := range slices.Sorted(maps.Keys(e.Tags)) {
			if tags = append(tags, fmt.Sprintf("%s=@%d", tag, e.Tags[tag])); slices.Contains(e.Superseded, tag) {
				tags[len(tags)-1] += " (only with --model)"
			}
		}
		rows = append(rows, []string{e.Name, e.Model, number(e.Newest.Number), best(e), list(tags), when(e.Newest.CreatedAt)})
		scores = append(scores, bestScore(e))
	}
	if len(entries) > 0 && entries[0].Match != nil {
		rows[0] = append(rows[0], "FOUND IN")
		for i, e := range entries {
			rows[i+1] = append(rows[i+1], number(e.Match.Number))
		}
	}
	return v.Style.Table("", rows) + v.legend(scores)
}

// Grid shows each name's best score on each model.
func (v View) Grid(entries []catalog.Entry) string {
	var models []string
	for _, m := range Models(entries) {
		models = append(models, m.Model)
	}
	rows := [][]string{append([]string{"NAME"}, models...)}
	var scores []*catalog.Score
	for i, e := range entries {
		if i == 0 || entries[i-1].Name != e.Name {
			rows = append(rows, append([]string{e.Name}, slices.Repeat([]string{none}, len(models))...))
		}
		rows[len(rows)-1][1+slices.Index(models, e.Model)] = best(e)
		scores = append(scores, bestScore(e))
	}
	return v.Style.Table("", rows) + v.legend(scores)
}

// A Model says what a catalog holds for one model.
type Model struct {
	Model    string   `json:"model"`
	Names    []string `json:"names"`
	Versions int      `json:"versions"`
}

// Models groups entries by model.
func Models(entries []catalog.Entry) []Model {
	models := []Model{}
	for _, e := range entries {
		i, found := slices.BinarySearchFunc(models, e.Model, func(m Model, name string) int { return cmp.Compare(m.Model, name) })
		if !found {
			models = slices.Insert(models, i, Model{Model: e.Model})
		}
		models[i].Names = append(models[i].Names, e.Name)
		models[i].Versions += e.Versions
	}
	return models
}

// Models shows one line for each model.
func (v View) Models(models []Model) string {
	rows := [][]string{{"MODEL", "VERSIONS", "NAMES"}}
	for _, m := range models {
		rows = append(rows, []string{m.Model, strconv.Itoa(m.Versions), list(m.Names)})
	}
	return v.Style.Table("", rows)
}

// History shows a table of versions for each model.
func (v View) History(versions []catalog.Summary) string {
	var tables []string
	var rows [][]string
	var scores []*catalog.Score
	for i, s := range versions {
		scoredOn := none
		if s.Score != nil {
			scoredOn = report.Rows(*s.Score)
		}
		rows = append(rows, []string{
			number(s.Number), parent(s.ID, s.Parent), cmp.Or(tuner.MoveTitle(s.Move), none), score(s.Score), scoredOn,
			list(s.Tags), when(s.CreatedAt), term.Line(s.Message, max(40, v.Width-100)),
		})
		scores = append(scores, s.Score)
		if i == len(versions)-1 || versions[i+1].Model != s.Model {
			header := []string{"VERSION", "FROM", "STEP", "SCORE", "SCORED ON", "TAGS", "CREATED", "MESSAGE"}
			tables = append(tables, v.heading(s.Name+" for "+s.Model)+v.Style.Table("", slices.Insert(rows, 0, header)))
			rows = nil
		}
	}
	return strings.Join(tables, "\n") + v.legend(scores)
}

// TagLog shows the moves of tags.
func (v View) TagLog(log []catalog.TagMove) string {
	rows := [][]string{{"WHEN", "MODEL", "TAG", "FROM", "TO", ""}}
	for _, m := range log {
		how := ""
		if m.Rollback {
			how = "rolled back"
		} else if m.To == 0 {
			how = "removed"
		}
		rows = append(rows, []string{when(m.MovedAt), m.Model, m.Tag, number(m.From), number(m.To), how})
	}
	return v.Style.Table("", rows)
}

// TagMove says in a sentence what became of a tag.
func TagMove(m catalog.TagMove) string {
	tag := fmt.Sprintf("%s@%s for %s", m.Name, m.Tag, m.Model)
	switch {
	case m.From == m.To && m.Rollback:
		return fmt.Sprintf("%s still points to version %d.", tag, m.To)
	case m.From == m.To:
		return fmt.Sprintf("%s already points to version %d.", tag, m.To)
	case m.To == 0:
		return fmt.Sprintf("%s is removed; it pointed to version %d.", tag, m.From)
	case m.From == 0:
		return fmt.Sprintf("%s now points to version %d.", tag, m.To)
	}
	return fmt.Sprintf("%s now points to version %d; it pointed to %d.", tag, m.To, m.From)
}

// Callers says what each kind of caller of a tag gets, where its name has several models.
func (v View) Callers(t versions.TagTargets) string {
	if t.Default.Number == 0 {
		return "No model has the tag now, so its callers get an error.\n"
	}
	rows := [][]string{{"CALLERS THAT NAME", "GET"}, {"no model", t.Default.Ref() + " for " + t.Default.Model}}
	for _, id := range t.ByModel {
		if id.Number == 0 {
			rows = append(rows, []string{id.Model, "an error: it has no such tag"})
		} else {
			rows = append(rows, []string{id.Model, id.Ref()})
		}
	}
	return v.Style.Table("", rows)
}

func (v View) heading(text string) string { return v.Style.Bold(term.Safe(text)) + "\n" }

// legend explains the brackets, if any of the scores has them.
func (v View) legend(scores []*catalog.Score) string {
	if !slices.ContainsFunc(scores, func(s *catalog.Score) bool { return s != nil && s.ScoredOn != catalog.OnTest }) {
		return ""
	}
	return "\n" + v.Style.Dim("A score in (brackets) is not from test rows: expect less on new data.") + "\n"
}

// value sets apart a number that was not measured on test rows.
func value(x float64, scoredOn string) string {
	if scoredOn == catalog.OnTest {
		return fmt.Sprintf("%.3f", x)
	}
	return fmt.Sprintf("(%.3f)", x)
}

func score(s *catalog.Score) string {
	if s == nil {
		return none
	}
	return s.Metric + " " + value(s.Value, s.ScoredOn)
}

func bestScore(e catalog.Entry) *catalog.Score {
	if e.Best == nil {
		return nil
	}
	return e.Best.Score
}

func best(e catalog.Entry) string {
	if e.Best == nil {
		return "not scored"
	}
	return fmt.Sprintf("%s %s @%d", score(e.Best.Score), e.Best.Score.ScoredOn, e.Best.Number)
}

// parent leaves out what a parent shares with its child.
func parent(child, parent catalog.ID) string {
	switch {
	case parent.Number == 0:
		return none
	case parent.Model != child.Model:
		return parent.Ref() + " for " + parent.Model
	case parent.Name != child.Name:
		return parent.Ref()
	}
	return number(parent.Number)
}

func number(n int) string {
	if n == 0 {
		return none
	}
	return "@" + strconv.Itoa(n)
}

func list(words []string) string { return cmp.Or(strings.Join(words, ", "), none) }

func when(t time.Time) string {
	if t.IsZero() {
		return "unknown"
	}
	return t.Local().Format("2006-01-02 15:04")
}
