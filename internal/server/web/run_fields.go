package web

import (
	"fmt"
	"strings"

	"github.com/prompttune/prompttune/internal/app/report"
)

// A fieldTable says how often each field was right, and how it went wrong.
type fieldTable struct {
	// Kind is "field" or "argument", and Heading the same for a column.
	Kind, Heading string
	// Mistakes heads a column for each kind.
	Mistakes []string
	Rows     []fieldRow
}

type fieldRow struct {
	Bar      bar
	Before   *float64
	Mistakes []*rowSet
}

func (v *runView) newFieldTable(of *report.FieldTable) *fieldTable {
	table := &fieldTable{Kind: of.Kind, Heading: report.Capital(of.Kind)}
	for _, kind := range of.Kinds {
		table.Mistakes = append(table.Mistakes, report.Capital(kind))
	}
	for i, field := range of.Rows {
		row := fieldRow{Bar: bar{Name: field.Name, Score: field.Accuracy}}
		if v.Result != nil && field.Metric != "" {
			row.Before = new(v.Result.Baseline.Metrics[field.Metric])
		}
		for k, kind := range of.Kinds {
			key := fmt.Sprint(strings.ReplaceAll(strings.TrimSuffix(kind, " value"), " ", "-"), "-", i)
			row.Mistakes = append(row.Mistakes, v.addSet(key, field.Name+": "+kind, v.rowsAt(field.Mistakes[k])))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
