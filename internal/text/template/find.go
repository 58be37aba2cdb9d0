package template

import (
	"regexp"
	"slices"
	"strings"
)

const identifier = `[\pL_][\pL\pM\pN_\x{200c}\x{200d}]*`

var (
	named = regexp.MustCompile(`[\\$]?(?:\{\{ *(` + identifier + `) *\}\}|\{(` + identifier + `)\})`)
	// command matches a LaTeX command with one word in its braces, such as \boxed{answer}.
	command = regexp.MustCompile(`\\[a-zA-Z]{2,}\{` + identifier + `\}`)
	// tripled matches a placeholder as Mustache and Handlebars write one that is not to be escaped.
	tripled = regexp.MustCompile(`\{\{\{ *(` + identifier + `) *\}\}\}`)
	// lookAlike matches the placeholders and tags of other template languages, and ours.
	lookAlike = regexp.MustCompile(`[\\$]?(?:\{\{[^{}"'\n:]{1,60}\}\}|\{ *(?:` + identifier + `(?:[.-]` + identifier + `|\[\d+\])*(?:![rs])?|\d) *\})|\{%[^%\n]{1,60}%\}|%\(` + identifier + `\)s|(?m:(?:\{\}|%s|\$` + identifier + `)$)`)
)

// Names returns the names that text would have placeholders for, if they were given, in order.
// The argument of a LaTeX command is none.
func Names(text string) (names []string) {
	seen := map[string]bool{}
	for _, match := range named.FindAllStringSubmatch(command.ReplaceAllString(text, ""), -1) {
		if name := match[1] + match[2]; match[0][0] == '{' && !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names
}

// WithoutTriples returns text with each {{{name}}} written as {{name}}.
func WithoutTriples(text string) string { return tripled.ReplaceAllString(text, "{{$1}}") }

// LookAlikes returns the first few things in text that look like placeholders, but are none of names.
func LookAlikes(text string, names []string) (found []string) {
	const most = 5
	for _, match := range lookAlike.FindAllString(command.ReplaceAllString(text, ""), -1) {
		if _, size := placeholder(match, names); size == 0 && match[0] != '\\' && !slices.Contains(found, match) && len(found) < most {
			found = append(found, match)
		}
	}
	return found
}

// spaced matches a placeholder with a space inside its braces, and a backslash before it.
func spaced(names []string) *regexp.Regexp {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD"))
	}
	name := "(?:" + strings.Join(quoted, "|") + ")"
	return regexp.MustCompile(`\\?\{\{(?: +` + name + ` *|` + name + ` +)\}\}`)
}

// EscapeSpaced makes each {{ name }} literal, along with any backslash before it.
func EscapeSpaced(text string, names []string) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	return spaced(names).ReplaceAllStringFunc(text, func(match string) string { return `\` + match })
}

// UnescapeSpaced undoes [EscapeSpaced]. It fails if a {{ name }} is not escaped.
func UnescapeSpaced(text string, names []string) (unescaped string, ok bool) {
	if !strings.Contains(text, "{{") {
		return text, true
	}
	ok = true
	unescaped = spaced(names).ReplaceAllStringFunc(text, func(match string) string {
		rest, escaped := strings.CutPrefix(match, `\`)
		ok = ok && escaped
		return rest
	})
	return unescaped, ok
}
