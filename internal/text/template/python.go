package template

import (
	"regexp"
	"strings"
)

var (
	// formatMark matches a doubled brace, a placeholder, or a brace that Python's str.format would fail on.
	formatMark = regexp.MustCompile(`\{\{|\}\}|\{` + identifier + `\}|[{}]`)
	braceMark  = regexp.MustCompile(`\{` + identifier + `\}|[{}]`)
	doubled    = regexp.MustCompile(`\{\{ *` + identifier + ` *\}\}`)
)

// IsFormatString reports whether some texts can only be meant for Python's str.format: they have
// placeholders in single braces and none in double ones, and all their other braces are doubled.
func IsFormatString(texts []string) bool {
	var hasPlaceholder, hasEscape bool
	text := strings.Join(texts, "\n")
	for _, mark := range formatMark.FindAllString(text, -1) {
		switch len(mark) {
		case 1:
			return false
		case 2:
			hasEscape = true
		default:
			hasPlaceholder = true
		}
	}
	return hasPlaceholder && hasEscape && !doubled.MatchString(text)
}

// FromFormatString returns a format string with each doubled brace single.
func FromFormatString(text string) string {
	return formatMark.ReplaceAllStringFunc(text, func(mark string) string {
		if len(mark) == 2 {
			return mark[:1]
		}
		return mark
	})
}

// ToFormatString undoes [FromFormatString].
func ToFormatString(text string) string {
	return braceMark.ReplaceAllStringFunc(text, func(mark string) string {
		if len(mark) == 1 {
			return mark + mark
		}
		return mark
	})
}
