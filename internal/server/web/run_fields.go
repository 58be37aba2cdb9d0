package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/report"
)

// A fieldTable says how often each field was right, and how it went wrong.
type fieldTable struct {
	// Mistakes heads a column for each kind.
	Mistakes []string
	Rows     []fieldRow
}

type fieldRow struct {
	Bar      bar
	Before   *float64
	Mistakes []*rowSet
}

func (v *runView) newFieldTable() *fieldTable {
	kinds := report.FieldMistakes(slices.ContainsFunc(v.Rows, func(r scoredRow) bool { return r.Answer.Problem != "" }))
	table := &fieldTable{}
	for _, kind := range kinds {
		table.Mistakes = append(table.Mistakes, strings.ToUpper(kind[:1])+kind[1:])
	}
	for i, field := range v.Fields {
		metric := "field_" + field + "_accuracy"
		row := fieldRow{Bar: bar{Name: field, Score: v.BestScored().Metrics[metric]}}
		if v.Result != nil {
			row.Bar.Score, row.Before = v.Result.Best.Metrics[metric], new(v.Result.Baseline.Metrics[metric])
		}
		for _, kind := range kinds {
			key := fmt.Sprint(strings.ReplaceAll(strings.TrimSuffix(kind, " value"), " ", "-"), "-", i)
			rows := where(v.Rows, func(r scoredRow) bool { return report.FieldMistake(*r.Outcome, field) == kind })
			row.Mistakes = append(row.Mistakes, v.addSet(key, field+": "+kind, rows))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
