package labelling

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/value"
)

// A style is how a file writes its labels, as far as its cells show. New labels are written the same way.
type style struct {
	// joiner stands between labels, with its spaces.
	joiner string
	// sample is a cell that is a list or an object, and vector reports that a list has a mark for each label.
	sample string
	vector bool
	// bare and quoted report that a file which tells them apart has a label as a number or a truth value, and one as a text.
	bare, quoted bool
}

var joiner = regexp.MustCompile(`\s*[` + strings.Join(columns.LabelSeparators, "") + `]\s*`)

// learn takes note of a cell and the labels that were read from it.
func (s *style) learn(cell string, isJSON bool, labels []string) {
	if cell != "" {
		s.bare, s.quoted = s.bare || isJSON && isScalar(cell), s.quoted || !isJSON
	}
	items, isList := listOf(cell)
	switch {
	case len(items) > 0:
		s.vector = s.vector || len(items) > len(labels) && !slices.ContainsFunc(items, func(item string) bool { _, ok := columns.Mark(item); return !ok })
		if s.sample == "" || len(items) > 1 && !strings.Contains(s.sample, ",") {
			s.sample = cell
		}
	case len(membersOf(cell)) > 0:
		s.sample = cmp.Or(s.sample, cell)
	case !isList && len(labels) > 1 && s.joiner == "":
		for _, found := range joiner.FindAllString(cell, -1) {
			if len(strings.Split(cell, strings.TrimSpace(found))) == len(labels) {
				s.joiner = found
			}
		}
	}
}

// membersOf returns the members of a cell that is an object. A label such as {other} has none.
func membersOf(cell string) []sheet.Member {
	if !strings.HasPrefix(cell, "{") || pyliteral.Len(cell) != len(cell) {
		return nil
	}
	object, _ := pyliteral.JSON(cell)
	return sheet.Members([]byte(object))
}

// isScalar reports whether a text is a number or a truth value as JSON writes them.
func isScalar(text string) bool {
	return json.Valid([]byte(text)) && text != "null" && strings.IndexAny(text, `"[{`) != 0
}

// styled returns labels as the file writes them, for a cell that held old.
func (f *File) styled(labels []string, old string) any {
	s := f.style
	if items, _ := listOf(old); len(membersOf(old)) > 0 || len(items) > 0 && (s.vector || len(labels) < 2) {
		s.sample = old
	}
	joinable := s.joiner != "" && len(labels) > 0 && !slices.ContainsFunc(labels, func(label string) bool { return strings.Contains(label, strings.TrimSpace(s.joiner)) })
	switch {
	case labels == nil:
		return nil
	case joinable:
		return strings.Join(labels, s.joiner)
	case len(labels) == 1 && !f.Several && s.bare && !s.quoted && s.sample == "" && isScalar(labels[0]):
		return json.RawMessage(labels[0])
	case len(labels) == 1 && columns.Unquoted(old) != old:
		return value.JSON(labels[0])
	case len(labels) == 1 && (s.sample == "" && (!f.Several || old != "") || old != "" && strings.IndexAny(old, "[{") != 0):
		return labels[0]
	case s.sample == "":
		return json.RawMessage(value.JSON(labels))
	}
	text := s.write(labels)
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return text
}

// write returns labels as a list or an object like the sample.
func (s style) write(labels []string) string {
	comma, colon := ",", ":"
	if strings.Contains(s.sample, ", ") || strings.Contains(s.sample, ": ") {
		comma, colon = ", ", ": "
	}
	var items []string
	if members := membersOf(s.sample); len(members) > 0 {
		if _, isMark := columns.Mark(string(members[0].Value)); len(members) == 1 && !isMark {
			return "{" + s.quote(members[0].Name) + colon + s.quote(strings.Join(labels, "|")) + "}"
		}
		var names []string
		for _, m := range members {
			names = append(names, m.Name)
		}
		for i, name := range slices.Concat(names, labels) {
			if i < len(names) || match(name, names) == "" {
				items = append(items, s.quote(name)+colon+s.mark(match(name, labels) != "", string(members[0].Value)))
			}
		}
		return "{" + strings.Join(items, comma) + "}"
	}
	like, _ := pyliteral.List(s.sample)
	for i := 0; s.vector && i < len(like); i++ {
		items = append(items, s.mark(slices.Contains(labels, strconv.Itoa(i)), string(like[0])))
	}
	for i := 0; !s.vector && i < len(labels); i++ {
		if n, err := strconv.Atoi(labels[i]); err == nil && strconv.Itoa(n) == labels[i] && like[0][0] != '"' {
			items = append(items, labels[i])
		} else {
			items = append(items, s.quote(labels[i]))
		}
	}
	return "[" + strings.Join(items, comma) + "]"
}

func (s style) quote(text string) string {
	if strings.HasPrefix(strings.TrimLeft(s.sample, "[{ "), "'") && !strings.ContainsAny(text, `'\`) {
		return "'" + text + "'"
	}
	return value.JSON(text)
}

// mark returns a mark of the kind of like.
func (s style) mark(set bool, like string) string {
	marks := map[bool]string{false: "0", true: "1"}
	if strings.Contains(s.sample, "True") || strings.Contains(s.sample, "False") {
		marks = map[bool]string{false: "False", true: "True"}
	} else if like == "true" || like == "false" {
		return strconv.FormatBool(set)
	}
	return marks[set]
}
