package aimu

import (
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/prompt"
)

// braces finds what Python's str.format does not copy as it is.
var braces = regexp.MustCompile(`\{\{|\}\}|\{content(?:!s)?:?\}|[{}]`)

// fromFormatString returns the prompt text that renders as format.format(content=...)
// does. If there is none, it returns format itself and false.
func fromFormatString(format string) (string, bool) {
	var pieces []string // the text between placeholders
	var piece strings.Builder
	end := 0
	for _, at := range braces.FindAllStringIndex(format, -1) {
		piece.WriteString(format[end:at[0]])
		end = at[1]
		switch match := format[at[0]:end]; len(match) {
		case 1:
			return format, false
		case 2:
			piece.WriteByte(match[0])
		default:
			pieces = append(pieces, piece.String())
			piece.Reset()
		}
	}
	return joinAroundPlaceholders(append(pieces, piece.String()+format[end:])), true
}

func joinAroundPlaceholders(pieces []string) string {
	var text strings.Builder
	for i, piece := range pieces {
		text.WriteString(template.Escape(piece, []string{prompt.Content}))
		switch {
		case i == len(pieces)-1:
		case strings.HasSuffix(piece, `\`): // no text renders a backslash right before the input
			text.WriteString(" {content}")
		case strings.HasSuffix(piece, "{"): // the short form would take this brace for its own
			text.WriteString("{{content}}")
		default:
			text.WriteString("{content}")
		}
	}
	return text.String()
}

// notFinite finds the words that Python writes for numbers that JSON lacks, and strings, which may hold them.
var notFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// parseMetrics returns the finite numbers in an object that Python's json module wrote.
func parseMetrics(text string) (map[string]float64, bool) {
	if text == "" {
		return nil, true
	}
	text = notFinite.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return "null"
	})
	var object map[string]any
	if json.Unmarshal([]byte(text), &object) != nil {
		return nil, false
	}
	metrics := map[string]float64{}
	collect(metrics, "", object)
	return metrics, true
}

// collect names a nested number by its path, as in per_class_spam_f1.
func collect(metrics map[string]float64, prefix string, object map[string]any) {
	for name, member := range object {
		switch member := member.(type) {
		case float64:
			if prefix+name != "" {
				metrics[prefix+name] = member
			}
		case map[string]any:
			collect(metrics, prefix+name+"_", member)
		}
	}
}

// parseTime reads a time as SQLAlchemy stores it, in UTC with no zone. It is zero if it cannot be read.
func parseTime(text string) time.Time {
	text = strings.Replace(text, "T", " ", 1)
	for _, layout := range []string{time.DateTime, time.DateTime + "Z07:00", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}
