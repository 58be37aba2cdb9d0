package web

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/spec"
)

// controls names the control of the pages that stands for a field of the spec.
var controls = map[string]string{
	"content-column": "Input", "label-column": "Answer", "reference-column": "Answer", "fields": "Answer", "task": "Task",
	"sheet": "Sheet", "separator": "Separator", "encoding": "Encoding", "quotes": "Quotes",
	"header-line": "Header line", "no-header": "No header", "extra-cells": "Extra cells", "criteria": "Criteria",
	"name": "Name", "model": "Model", "max-iterations": "Most steps", "max-time": "Most minutes",
	"embed-model": "Embedding model", "max-error": "Error limit", "tag": "Tag", "plain": "Only what can be pasted anywhere", "prompt": "Your own prompt", "from": "Start from",
}

var (
	clauseBreak = regexp.MustCompile(`; |: |, or |, and | \([^()]*--[^()]*\)`)
	passing     = regexp.MustCompile(`\b(?:pass|give|add|raise) (“[^”]+”)(?: (a [a-z]+|one of|[a-z0-9][a-z0-9-]*))?`)
	twoControls = regexp.MustCompile(`(“[^”]+”) or (“[^”]+”)`)
)

// inPageTerms rewords a message that was written for the terminal. A flag becomes the
// control that stands for it, and advice that needs any other flag is left out.
func inPageTerms(message string) string {
	message = strings.ReplaceAll(message, " with label --next N --random 1", " rows under “Label”")
	message = spec.Reword(withoutAdviceOnOtherFlags(message), func(field string) string {
		if control, ok := controls[field]; ok {
			return "“" + control + "”"
		}
		return "the setting for " + strings.ReplaceAll(field, "-", " ")
	})
	message = twoControls.ReplaceAllStringFunc(message, func(both string) string {
		if names := twoControls.FindStringSubmatch(both); names[1] == names[2] {
			return names[1]
		}
		return both
	})
	return passing.ReplaceAllStringFunc(message, func(advice string) string {
		parts := passing.FindStringSubmatch(advice)
		if parts[2] == "" || slices.Contains([]string{"or", "and", "if"}, parts[2]) {
			return strings.TrimSpace("set " + parts[1] + " " + parts[2])
		}
		return "set " + parts[1] + " to " + parts[2]
	})
}

// withoutAdviceOnOtherFlags drops each clause but the first that names a flag which has no control.
func withoutAdviceOnOtherFlags(message string) string {
	starts := []int{0}
	for _, at := range clauseBreak.FindAllStringIndex(message, -1) {
		if starts = append(starts, at[0]); message[at[1]-1] == ')' {
			starts = append(starts, at[1])
		}
	}
	var kept strings.Builder
	lead := "" // what led into a dropped clause, and so leads into its alternative
	for i, start := range starts {
		clause := message[start:append(starts[i+1:], len(message))[0]]
		namesOther := false
		spec.Reword(clause, func(field string) string { namesOther = namesOther || controls[field] == ""; return "" })
		if rest, ok := strings.CutPrefix(clause, ", or "); ok && lead != "" {
			clause = lead + rest
		}
		if lead = ""; i == 0 || !namesOther {
			kept.WriteString(clause)
		} else if clause[0] == ':' || clause[0] == ';' {
			lead = clause[:2]
		}
	}
	return kept.String()
}
