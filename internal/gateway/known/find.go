package known

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/text/words"
)

// A flat is a message with each run of spaces and line breaks as one space.
type flat struct {
	text, whole string
	// starts holds the place in whole of each byte of text, and of its end.
	starts []int32
	// inputs are the flat texts of the row that is being answered.
	inputs []string
}

func flatten(whole string) flat {
	text, starts := make([]byte, 0, len(whole)), make([]int32, 0, len(whole)+1)
	for i := 0; i < len(whole); i++ {
		c := whole[i]
		if isSpace(rune(c)) {
			if c = ' '; len(text) > 0 && text[len(text)-1] == ' ' {
				continue
			}
		}
		text, starts = append(text, c), append(starts, int32(i))
	}
	return flat{text: string(text), whole: whole, starts: append(starts, int32(len(whole)))}
}

func isSpace(r rune) bool { return r == ' ' || r >= '\t' && r <= '\r' }

func flatText(text string) string { return strings.Join(strings.FieldsFunc(text, isSpace), " ") }

// A pattern is a template that is ready to be looked for.
type pattern struct {
	template
	flat []string // the literals
	size int      // of all the literals
}

func newPattern(t template) pattern {
	p := pattern{template: t}
	for _, literal := range t.literals {
		p.flat = append(p.flat, flatText(literal))
		p.size += len(flatText(literal))
	}
	return p
}

// A match is where a pattern stands in a message, and what stands in its holes.
type match struct {
	start, end int
	values     []string
}

// find returns the first place of a pattern in a message that is not within one of the row's own inputs.
func (p pattern) find(f flat) (match, bool) {
	first := slices.IndexFunc(p.flat, func(literal string) bool { return literal != "" })
	if !strings.ContainsFunc(strings.Join(p.flat, ""), unicode.IsLetter) {
		return match{}, false
	}
	for from := 0; ; {
		at := f.index(p.flat[first], from)
		if at < 0 {
			return match{}, false
		}
		if end := f.inputAround(at, at+len(p.flat[first])); end > 0 {
			from = end
		} else if first == 0 && f.splitsWord(at) || len(p.holes) == 0 && f.splitsWord(at+len(p.flat[0])) {
			from = at + 1
		} else {
			return p.matchAt(f, first, at)
		}
	}
}

// matchAt matches the rest of a pattern whose first literal with any text stands at a place.
func (p pattern) matchAt(f flat, first, at int) (m match, ok bool) {
	m.values = make([]string, len(p.holes))
	m.start = int(f.starts[at])
	if first > 0 { // it starts with a hole, which holds an input if one ends there, and else all that comes before
		end := m.start
		m.start = 0
		if before := strings.TrimSuffix(f.text[:at], " "); first == 1 {
			if i := slices.IndexFunc(f.inputs, func(input string) bool { return strings.HasSuffix(before, input) }); i >= 0 {
				m.start = int(f.starts[len(before)-len(f.inputs[i])])
			}
		}
		p.share(f.whole[m.start:end], m.values, 0, first)
	}
	at += len(p.flat[first])
	for i := first; i < len(p.holes); {
		next := i + 1 // the next literal with any text, or else the last
		for next < len(p.holes) && p.flat[next] == "" {
			next++
		}
		end := len(f.text)
		switch input := f.inputAt(at); {
		case p.flat[next] != "":
			if end = f.index(p.flat[next], input); end < 0 {
				end = f.index(p.flat[next], at)
			}
			// A value may hold the last literal too, as it may a closing quote.
			if next == len(p.holes) && input == at && end >= 0 && strings.HasSuffix(strings.TrimSuffix(f.text, " "), p.flat[next]) && f.index(p.flat[first], end+len(p.flat[next])) < 0 {
				end = strings.LastIndex(f.text, p.flat[next])
			}
		case next == i+1 && input > at:
			end = input
		}
		if end < 0 {
			return m, false
		}
		p.share(f.whole[f.starts[at]:f.starts[end]], m.values, i, next)
		i, at = next, end+len(p.flat[next])
	}
	m.end = int(f.starts[at])
	return m, true
}

// share gives the holes from first up to end their values, out of the text between the literals around them.
func (p pattern) share(text string, values []string, first, end int) {
	before, after := p.literals[first], p.literals[end]
	text = trim(text, before[len(strings.TrimRightFunc(before, isSpace)):], strings.CutPrefix, strings.TrimLeftFunc)
	text = trim(text, after[:len(after)-len(strings.TrimLeftFunc(after, isSpace))], strings.CutSuffix, strings.TrimRightFunc)
	for i := first; i < end-1; i++ { // only spacing stands between these
		var found bool
		if values[i], text, found = strings.Cut(text, p.literals[i+1]); !found {
			text = ""
		}
	}
	values[end-1] = text
}

// trim takes a template's own spacing off one end of a value: exactly that if it is there, and else any.
func trim(text, spacing string, cut func(string, string) (string, bool), trimAll func(string, func(rune) bool) string) string {
	if rest, ok := cut(text, spacing); ok {
		return rest
	}
	return trimAll(text, isSpace)
}

func (f flat) index(text string, from int) int {
	if at := strings.Index(f.text[from:], text); at >= 0 {
		return from + at
	}
	return -1
}

// inputAt returns the end of the input that starts at a place, or else that place.
func (f flat) inputAt(at int) int {
	rest := strings.TrimPrefix(f.text[at:], " ")
	for _, input := range f.inputs {
		if strings.HasPrefix(rest, input) {
			return len(f.text) - len(rest) + len(input)
		}
	}
	return at
}

// inputAround returns the end of an input that holds a part of the message, or 0.
func (f flat) inputAround(start, end int) int {
	for _, input := range f.inputs {
		if len(input) > end-start {
			if at := f.index(input, max(0, end-len(input))); at >= 0 && at <= start {
				return at + len(input)
			}
		}
	}
	return 0
}

func (f flat) splitsWord(at int) bool {
	before, _ := utf8.DecodeLastRuneInString(f.text[:at])
	after, _ := utf8.DecodeRuneInString(f.text[at:])
	return unicode.IsLetter(before) && unicode.IsLetter(after) && !words.Unspaced(after)
}
