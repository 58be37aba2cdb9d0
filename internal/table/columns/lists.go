package columns

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
)

// A Span is a piece of a text with a type. Its offsets count characters, and End is that of the first one after it.
type Span struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Label string `json:"label"`
	// Text is the piece itself, where the file gives it.
	Text string `json:"text,omitempty"`
}

// SpanOf reads [start, end, type], or an object with those under one of their usual names.
func SpanOf(raw json.RawMessage) (s Span, ok bool) {
	var parts []json.RawMessage
	if json.Unmarshal(raw, &parts) != nil {
		members := sheet.Members(raw)
		for _, names := range []string{"start start_offset startOffset start_char begin", "end end_offset endOffset end_char", "label labels type entity entity_group entity_type tag"} {
			if i := slices.IndexFunc(members, func(m sheet.Member) bool { return slices.Contains(strings.Fields(names), m.Name) }); i >= 0 {
				parts = append(parts, members[i].Value)
			}
		}
		var given struct{ Text string }
		_ = json.Unmarshal(raw, &given) // it is optional
		s.Text = given.Text
	}
	if len(parts) != 3 || json.Unmarshal(parts[0], &s.Start) != nil || json.Unmarshal(parts[1], &s.End) != nil {
		return s, false
	}
	label := parts[2]
	if labels, _ := pyliteral.List(string(label)); len(labels) == 1 {
		label = labels[0]
	}
	return s, json.Unmarshal(label, &s.Label) == nil && s.Label != ""
}

// LabelSeparators are what labels are joined by in a cell, the surest first. Each holds the forms that it has in different scripts.
var LabelSeparators = []string{"|｜", ",，、،", ";；؛", "#"}

// Unquoted returns a label without the quotes that JSON puts around a string.
func Unquoted(label string) string {
	var text string
	if trimmed := strings.TrimSpace(label); strings.HasPrefix(trimmed, `"`) && json.Unmarshal([]byte(trimmed), &text) == nil && text != "" {
		return text
	}
	return label
}

// itemsOf returns the items of a list, or else the pieces of a cell between any of the [LabelSeparators].
func itemsOf(cell string) (items []string) {
	raws, ok := pyliteral.List(cell)
	if !ok {
		separators := strings.Join(LabelSeparators, "")
		return strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(separators, r) })
	}
	for _, raw := range raws {
		item, _ := sheet.CellOf(raw)
		items = append(items, item)
	}
	return items
}

// items returns a column with a value for each item of c's values.
func (c column) items() column {
	var values []string
	for _, v := range c.values {
		for _, item := range itemsOf(v) {
			if item = strings.TrimSpace(item); item != "" {
				values = append(values, item)
			}
		}
	}
	return profileOf(c.index, "", values)
}

// labelLike reports whether the values, or the items of which they are made, are short and come again.
func (c column) labelLike() bool {
	if c.categorical() {
		return true
	}
	items := c.items()
	return items.categorical() && items.length <= 30 && items.distinct < c.distinct && !items.mostly(items.numbers+items.objects+items.lists) || c.mostly(c.lists) && items.categorical()
}

// listKind says what a column of lists holds. Its name suggests a kind, or Unknown.
func (c *chooser) listKind(col column, suggested Kind) Kind {
	items := col.items()
	sentences := items.mostly(items.prose) && items.length > 24 && !items.categorical()
	switch {
	case len(items.values) > 0 && !slices.ContainsFunc(items.values, func(item string) bool { _, ok := SpanOf([]byte(item)); return !ok }):
		return Spans
	case c.req.Kind == Objects || items.mostly(items.objects+items.lists):
		return Fields
	case col.role == Label:
		return Labels
	case suggested == Texts || sentences && 2*len(items.values) < 3*len(col.values) && (suggested == Labels || !col.foundIn(c.table, c.Inputs)):
		return Texts
	case suggested == Labels || items.categorical() && !col.foundIn(c.table, c.Inputs):
		return Labels
	}
	return Fields
}
