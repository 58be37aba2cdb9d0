package adapter

import (
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/value"
)

// jira reads an export of issues. A field with several values has as many columns of one name.
func jira(t *sheet.Table) *format {
	r := first(t)
	if !r.has("Summary") || !r.has("Issue key", "Issue id", "Work item key", "Work item id") {
		return nil
	}
	repeats := map[string]int{}
	for _, c := range r {
		repeats[c.name]++
	}
	return &format{name: "Jira", writable: true, convert: func(issue row) item {
		var cells row
		values := map[string][]string{}
		for _, c := range issue {
			if _, ok := values[c.name]; !ok {
				cells, values[c.name] = append(cells, c), nil
			}
			if c.text != "" {
				values[c.name] = append(values[c.name], c.text)
			}
		}
		for i, c := range cells {
			switch {
			case repeats[c.name] < 2 || len(values[c.name]) == 0:
			case c.named("Comment"):
				cells[i].text = strings.Join(values[c.name], "\n")
			default:
				cells[i].text, cells[i].json, cells[i].place = value.JSON(values[c.name]), true, nil
			}
		}
		return item{cells: cells.as(columns.Input, "Summary", "Description").as(columns.Ignored, "Issue key", "Issue id", "Work item key", "Work item id")}
	}}
}
