package evidence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
)

// A Doubt names a number that a tagger may have read only in part, since a span starts and ends with a word.
type Doubt struct {
	Option string
	// IfAmount reports that it would not matter for a code: the next word may multiply the number, as "million" does.
	IfAmount bool
}

// Doubted reports whether any of some opinions has a doubt about a field's value.
func Doubted(t fieldtype.Type, v string, opinions []Opinion) bool {
	return slices.ContainsFunc(opinions, func(o Opinion) bool {
		return slices.ContainsFunc(o.Doubts, func(d Doubt) bool { return value.Equal(d.Option, v) && (!d.IfAmount || t.Kind == fieldtype.Number) })
	})
}

// These match the rest of a number, as for the 5 of ".5" or the 1 of "1,250".
var (
	digitsBefore = regexp.MustCompile(`(?:\d[.,'’]|(?:^|[^\pL.])\.)$`)
	digitsAfter  = regexp.MustCompile(`^[.,'’]\d`)
)

// doubt looks at what stands beside a span that is a number. What the tagger has learned to expect there is no cause for doubt.
func (t Table) doubt(text string, found []words.Word, span Span) (Doubt, bool) {
	start, end := found[span.From].Start, found[span.To-1].End
	d := Doubt{Option: text[start:end]}
	if _, ok := value.Number(d.Option); !ok { // as "1.5k", which would pass for no value at all
		d.IfAmount = true
		return d, span.Score > 0 && fieldtype.Type{Kind: fieldtype.Number}.Read(d.Option) == ""
	}
	expects := func(feature ...string) bool { return t.sum([]uint32{hash(feature...)})[0] > 0 }
	before, after := gap(text, found, span.From), gap(text, found, span.To)
	sign := fieldtype.SignOf(text, start, end)
	cut := digitsBefore.MatchString(text[max(0, start-4):start]) || digitsAfter.MatchString(text[end:])
	if sign == fieldtype.Minus || (sign == fieldtype.MaybeMinus || cut) && (!expects("start", "marks", before) || !expects("end", "marks", after)) {
		return d, true
	}
	d.IfAmount = true
	return d, span.To < len(found) && after == "" && !strings.Contains(text[end:found[span.To].Start], "\n") && !expects("end", "near", found[span.To].Lower)
}
