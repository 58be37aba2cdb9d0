package labelling

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/value"
	"golang.org/x/text/unicode/norm"
)

func tidy(label string) string { return norm.NFC.String(strings.Join(strings.Fields(label), " ")) }

// match returns the known label that differs from a typed one only in case and spacing, or "".
func match(typed string, known []string) string {
	i := slices.IndexFunc(known, func(label string) bool { return strings.EqualFold(tidy(label), tidy(typed)) })
	if i < 0 {
		return ""
	}
	return known[i]
}

// Spell returns a label that a person typed as the file or the answers spell it, or tidied if it is new.
func (f *File) Spell(typed string, answers Answers) (string, error) {
	return f.spell(typed, slices.Concat(f.Labels, slices.Sorted(maps.Keys(answers.LabelCounts()))))
}

func (f *File) spell(typed string, known []string) (string, error) {
	switch label := match(typed, known); {
	case label != "":
		return label, nil
	case blank(typed):
		return "", sheet.Errorf("the label is empty")
	case strings.ContainsAny(strings.TrimSpace(typed), "\r\n"):
		return "", sheet.Errorf("the label %.60q runs over several lines", typed)
	case f.style.vector:
		items, _ := listOf(f.style.sample)
		if n, _ := strconv.Atoi(tidy(typed)); strconv.Itoa(n) != tidy(typed) || n < 0 || n >= len(items) {
			return "", sheet.Errorf("%.60q is none of the labels: the file marks them by their places in a list, 0 to %d", typed, len(items)-1)
		}
	case strings.ContainsAny(tidy(typed)[:1], "[{"):
		return "", sheet.Errorf("the label %.60q starts with a bracket, so it would be read as a list or as fields", typed)
	case f.closed:
		return "", sheet.Errorf("%.60q is none of the labels (%s)", typed, sheet.List(f.Labels, len(f.Labels)))
	}
	return tidy(typed), nil
}

// listOf returns the items of a JSON or Python list.
func listOf(cell string) (labels []string, ok bool) {
	items, ok := pyliteral.List(cell)
	labels = []string{}
	for _, item := range items {
		labels = append(labels, value.FromJSON(item))
	}
	return labels, ok
}

// suggestionIn reads what [File.cell] wrote.
func (f *File) suggestionIn(cell string) []string {
	if labels, ok := listOf(cell); ok {
		return labels
	} else if cell == "" {
		return nil
	}
	return []string{cell}
}

// parse reads an answer as a person types it. Where a row has several labels, they are
// a list or have a comma, semicolon or bar between them, and "none" stands for no label.
func (f *File) parse(cell string, known []string) ([]string, error) {
	cell = columns.Unquoted(cell)
	typed, isList := listOf(cell)
	pieces := strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(",;|，、；\n", r) })
	allKnown := !slices.ContainsFunc(pieces, func(piece string) bool { return match(piece, known) == "" })
	switch {
	case match(cell, known) != "":
		typed = []string{cell}
	case isList, f.Several && strings.EqualFold(cell, "none"):
	case f.Several || len(pieces) > 1 && allKnown:
		typed = slices.DeleteFunc(pieces, blank)
	default:
		typed = []string{cell}
	}
	if len(typed) != 1 && !f.Several {
		return nil, sheet.Errorf("%.60q is not one label: give one, or pass --task multilabel", cell)
	}
	labels := []string{}
	for _, text := range typed {
		label, err := f.spell(text, slices.Concat(known, labels))
		if err != nil {
			return nil, err
		} else if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels, nil
}

// cell returns labels as a [sheet.Writer] takes them.
func (f *File) cell(labels []string) any {
	switch {
	case labels == nil:
		return nil
	case f.Several:
		return json.RawMessage(value.JSON(labels))
	}
	return cmp.Or(labels...)
}
