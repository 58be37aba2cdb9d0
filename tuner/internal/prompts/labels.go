package prompts

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/lists"
)

// LabelIndex returns the place of a label, as it is or else in any case, or -1.
func LabelIndex(labels []string, label string) int {
	if i := slices.Index(labels, label); i >= 0 {
		return i
	}
	return slices.IndexFunc(labels, func(l string) bool { return strings.EqualFold(l, label) })
}

// LabelPlacer returns [LabelIndex] for many rows.
func LabelPlacer(labels []string) func(label string) int {
	places := make(map[string]int, len(labels))
	for i, label := range slices.Backward(labels) {
		places[label] = i
	}
	return func(label string) int {
		if i, ok := places[label]; ok {
			return i
		}
		return LabelIndex(labels, label)
	}
}

// LabelsOf returns the labels of a row that can have several.
func LabelsOf(row dataset.Row) []string { return value.Items(row.Want[dataset.Answer]) }

// LabelPlaces returns the places of a row's labels among all.
func LabelPlaces(labels []string, row dataset.Row) []int {
	return lists.Map(LabelsOf(row), func(label string) int { return LabelIndex(labels, label) })
}

// LabelCounts counts the rows that have each label.
func LabelCounts(rows []dataset.Row) map[string]int {
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.Want[dataset.Answer]]++
	}
	return counts
}

// TypeOf returns the type of a field's values.
func TypeOf(f prompt.Field) fieldtype.Type { return fieldtype.Of(f.Type) }
