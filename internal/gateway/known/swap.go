package known

import (
	"slices"
	"strings"
)

// A Text is one that a program has, and the candidate that is to take its place.
type Text struct{ Name, Own, Candidate string }

// A Swapper puts candidates in the place of a program's own texts. It is safe for concurrent use.
type Swapper struct{ searches []search }

// A search looks for one form of one text.
type search struct {
	pattern
	name string
	// with takes its place. It is nil if what is looked for is the candidate itself, which a program may have read from a file.
	with *template
}

// NewSwapper returns a Swapper for some texts.
func NewSwapper(texts []Text) *Swapper {
	s := &Swapper{}
	for _, text := range texts {
		own, candidate := strings.TrimSpace(text.Own), strings.TrimSpace(text.Candidate)
		for _, r := range readingsOf(own) {
			found := search{pattern: newPattern(r.parse(own)), name: text.Name}
			if candidate != own {
				found.with = new(r.parse(candidate))
			}
			s.searches = append(s.searches, found)
		}
		if candidate != own {
			for _, r := range readingsOf(candidate) {
				s.searches = append(s.searches, search{pattern: newPattern(r.parse(candidate)), name: text.Name})
			}
		}
	}
	// One text may hold another, as a candidate may hold the program's own.
	slices.SortStableFunc(s.searches, func(a, b search) int { return b.size - a.size })
	return s
}

// Swapped is a message with the candidates in it.
type Swapped struct {
	Message string
	// Rest is the message without the texts: what stood around them and in their placeholders.
	Rest string
	// Found names the texts that it holds.
	Found []string
}

// Swap returns a message with the candidates in it. Inputs are the texts of the row that
// the message is about: nothing within them is replaced, and they show where a placeholder's value ends.
func (s *Swapper) Swap(message string, inputs []string) Swapped {
	var flats []string
	for _, input := range inputs {
		if text := flatText(input); text != "" {
			flats = append(flats, text)
		}
	}
	slices.SortFunc(flats, func(a, b string) int { return len(b) - len(a) })
	var out Swapped
	var rest []string
	out.Message = s.swap(message, flats, &rest, &out.Found)
	if out.Rest = message; len(out.Found) > 0 {
		out.Rest = strings.Join(rest, "\n")
	}
	return out
}

func (s *Swapper) swap(message string, inputs []string, rest, found *[]string) string {
	f := flatten(message)
	f.inputs = inputs
	for _, search := range s.searches {
		m, ok := search.find(f)
		if !ok || slices.Contains(inputs, strings.TrimSpace(f.text)) {
			continue
		}
		before := s.swap(message[:m.start], inputs, rest, found)
		if !slices.Contains(*found, search.name) {
			*found = append(*found, search.name)
		}
		values, changed := map[string]string{}, false
		for i, key := range search.keys() {
			if _, repeated := values[key]; !repeated {
				values[key] = s.swap(m.values[i], inputs, rest, found)
				changed = changed || values[key] != m.values[i]
			}
		}
		text := message[m.start:m.end]
		if search.with != nil {
			text = search.with.fill(values)
		} else if changed {
			text = search.fill(values)
		}
		return before + text + s.swap(message[m.end:], inputs, rest, found)
	}
	if text := strings.TrimSpace(message); text != "" {
		*rest = append(*rest, text)
	}
	return message
}

func (t template) fill(values map[string]string) string {
	var b strings.Builder
	for i, key := range t.keys() {
		value, ok := values[key]
		if !ok {
			value = t.holes[i]
		}
		b.WriteString(t.literals[i] + value)
	}
	return b.String() + t.literals[len(t.holes)]
}
