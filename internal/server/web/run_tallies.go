package web

import (
	"fmt"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/tuner"
)

// A tallyTable says how each label or field fared, where a row can have several labels or items.
type tallyTable struct {
	// Kind is "label" or "field".
	Kind string
	Rows []tallyRow
}

type tallyRow struct {
	report.Tally
	Bar                   bar
	MissedRows, ExtraRows *rowSet
}

func (v *runView) newTallyTable(kind string, tallies []report.Tally) *tallyTable {
	table := &tallyTable{Kind: kind}
	for i, t := range tallies {
		missed, extra := v.rowsAt(t.MissedRows), v.rowsAt(t.ExtraRows)
		table.Rows = append(table.Rows, tallyRow{
			t, bar{Name: t.Name, Score: t.F1()},
			v.addSet(fmt.Sprint("missed-", i), t.Name+": missed", missed), v.addSet(fmt.Sprint("extra-", i), t.Name+": given but not wanted", extra),
		})
	}
	return table
}

var noLabel = []cellLine{{Text: "(no label)", Class: "muted"}}

// wantedLabelLines shows a JSON list of labels, one to a line.
func wantedLabelLines(list string) (lines []cellLine) {
	for _, label := range value.Items(list) {
		lines = append(lines, cellLine{Text: label})
	}
	if lines == nil {
		return noLabel
	}
	return lines
}

// givenLabelLines shows the labels that were given or wanted, and marks those that were not both.
func givenLabelLines(o *tuner.Outcome) (lines []cellLine) {
	for _, label := range slices.Sorted(maps.Keys(o.Counts)) {
		switch c := o.Counts[label]; {
		case c.Given == 0:
			lines = append(lines, cellLine{Text: "(missed " + label + ")", Class: "bad"})
		case c.Wanted == 0:
			lines = append(lines, cellLine{Text: label, Class: "bad"})
		default:
			lines = append(lines, cellLine{Text: label, Class: "good"})
		}
	}
	if lines == nil {
		return noLabel
	}
	return lines
}
