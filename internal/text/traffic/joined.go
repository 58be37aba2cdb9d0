package traffic

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
)

// joiner stands between the members of a label such as "team=billing & urgent=true".
const joiner = " & "

// joinLabels makes one label of several members that are each a choice among a few values. As fields, those
// that do not stand in the request could be learnt by no classifier, so their answers would never be sure.
func (r *Reply) joinLabels(log []Exchange) {
	const rowsForEach = 5
	names, tagged := r.Named(HoldsField), true
	log = keep(log, func(e Exchange) bool { return r.object(e.Reply) != nil })
	for _, name := range names {
		var values []string
		standing := 0
		for _, e := range log {
			v := value.FromJSON(memberOf(r.object(e.Reply), name))
			if value.Nested(v) || strings.ContainsAny(name+v, ",;|\n") || strings.Contains(name+v, joiner) {
				return
			} else if v == "" {
				continue
			}
			values = append(values, v)
			if slices.ContainsFunc(e.Messages, func(m llm.Message) bool { return !isSystem(m) && words.Mentions(m.Content, v) }) {
				standing++
			}
		}
		if !repeats(values) {
			return
		}
		tagged = tagged && 10*standing >= 9*len(values)
	}
	if len(names) < 2 || tagged || rowsForEach*distinct(log, func(e Exchange) string { return joined(r.object(e.Reply), names) }) > len(log) {
		return
	}
	for i, m := range r.Members {
		if m.Holds == HoldsField {
			r.Members[i].Holds = HoldsAnswer
		}
	}
}

// joined returns the label that some members of an object make together.
func joined(object []pair, names []string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = name + "=" + value.FromJSON(memberOf(object, name))
	}
	return strings.Join(parts, joiner)
}

// partOf returns a member's value in a label of [joined].
func partOf(label, name string) (text string, ok bool) {
	for part := range strings.SplitSeq(label, joiner) {
		if text, ok := strings.CutPrefix(part, name+"="); ok {
			return text, true
		}
	}
	return "", false
}
