// Package known finds a known text in what a program sends to a model, and puts another in its place. The program may
// have filled in the text's placeholders, changed its spacing, or made it part of a longer message.
package known

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// placeholder matches those of the usual template languages: {{ x }}, {{.X}}, ${x}, {x}, {0}, {}, %(x)s, %s and $x.
var placeholder = regexp.MustCompile(`\{\{\{ *[\pL_][\pL\pN_.]* *\}\}\}|\{\{-? *[\pL_.$][^{}\n:]{0,80}\}\}|\$\{[^{}\n]{1,80}\}|` +
	`\{(?:[\pL\pN_][\pL\pN_.\[\]]*)?(?:![rs])?(?::[<>^]?[\d.,]+[a-z%]?)?\}|%\([\pL\pN_]+\)[sdr]|%[sdvq]\b|\$[\pL_][\pL\pN_]*`)

// A template is a text split at its placeholders: literals has one more item than holes.
type template struct{ literals, holes []string }

// A reading is one way in which a program may treat a text.
type reading struct {
	// filled reports whether the program fills in a placeholder. Others are sent as they are.
	filled func(hole string) bool
	// doubled lists the characters that the program sends once where the text has them twice, as Python's format does with braces.
	doubled string
}

func (r reading) parse(text string) (t template) {
	var literal strings.Builder
	for text != "" {
		at := placeholder.FindStringIndex(text)
		if at == nil {
			at = []int{len(text), len(text)}
		}
		if twice := r.indexDoubled(text); twice >= 0 && twice <= at[0] {
			literal.WriteString(text[:twice+1])
			text = text[twice+2:]
			continue
		}
		literal.WriteString(text[:at[0]])
		if hole := text[at[0]:at[1]]; hole != "" && r.filled(hole) {
			t.literals, t.holes = append(t.literals, literal.String()), append(t.holes, hole)
			literal.Reset()
		} else {
			literal.WriteString(hole)
		}
		text = text[at[1]:]
	}
	t.literals = append(t.literals, literal.String())
	return t
}

func (r reading) indexDoubled(text string) int {
	for i := 0; r.doubled != "" && i+1 < len(text); i++ {
		if text[i] == text[i+1] && strings.IndexByte(r.doubled, text[i]) >= 0 {
			return i
		}
	}
	return -1
}

// styleOf returns how a placeholder starts: with {{, {, $ or %.
func styleOf(hole string) string {
	if strings.HasPrefix(hole, "{{") {
		return "{{"
	}
	return hole[:1]
}

// readingsOf returns the ways in which a program may send a text, the most literal first.
func readingsOf(text string) []reading {
	readings := []reading{{filled: func(string) bool { return false }}}
	holes := placeholder.FindAllString(text, -1)
	for _, style := range []struct{ start, doubled string }{{"{{", ""}, {"{", "{}"}, {"$", "$"}, {"%", "%"}} {
		r := reading{filled: func(hole string) bool { return styleOf(hole) == style.start }}
		if slices.ContainsFunc(holes, r.filled) {
			readings = append(readings, r)
		}
		if r.doubled = style.doubled; r.indexDoubled(text) >= 0 {
			readings = append(readings, r)
		}
	}
	if len(readings) > 2 {
		readings = append(readings, reading{filled: func(string) bool { return true }})
	}
	return readings
}

// keys returns a name for each hole. Those with no name of their own, such as %s, are numbered.
func (t template) keys() []string {
	keys, unnamed := make([]string, len(t.holes)), 0
	for i, hole := range t.holes {
		if keys[i] = strings.ReplaceAll(hole, " ", ""); hole == "{}" || len(hole) == 2 && hole[0] == '%' {
			unnamed++
			keys[i] = fmt.Sprint(hole, unnamed)
		}
	}
	return keys
}

// Placeholders returns what looks like a placeholder in a text, each once, as it is written.
func Placeholders(text string) (found []string) {
	for _, hole := range placeholder.FindAllString(text, -1) {
		if !slices.Contains(found, hole) {
			found = append(found, hole)
		}
	}
	return found
}

// CheckEdit reports why a program that fills in one text might fail on an edited one, or fill it in differently.
func CheckEdit(text, edited string) error {
	all := reading{filled: func(string) bool { return true }}
	before, after := all.parse(text), all.parse(edited)
	if len(before.holes) == 0 {
		return nil
	}
	if !slices.Equal(slices.Compact(slices.Sorted(slices.Values(before.keys()))), slices.Compact(slices.Sorted(slices.Values(after.keys())))) {
		return fmt.Errorf("it must have exactly the placeholders %s", strings.Join(Placeholders(text), " "))
	}
	for _, hole := range before.holes {
		marks := map[string][]string{"{": {"{", "}"}, "{{": {"{{", "}}", "{%", "{#"}, "$": {"$"}, "%": {"%"}}[styleOf(hole)]
		for _, mark := range marks {
			if stray(after, mark) && !stray(before, mark) {
				return fmt.Errorf("it has a %s that is no placeholder, and the program may fail on that", mark)
			}
		}
	}
	return nil
}

// stray reports whether a template has a mark outside its placeholders. A character that is doubled does not count.
func stray(t template, mark string) bool {
	return slices.ContainsFunc(t.literals, func(literal string) bool {
		if len(mark) == 1 {
			literal = strings.ReplaceAll(literal, mark+mark, "")
		}
		return strings.Contains(literal, mark)
	})
}
