package toolspec

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// A Pair sets a call that was wanted beside the one that was given for it. A call that is missing, or needless, has nil beside it.
type Pair struct {
	Wanted, Given *llm.ToolCall
	// Arguments has each that either call has, if both are to one tool and the wanted arguments are known.
	Arguments []Comparison
}

// SameTool reports whether the right tool was called.
func (p Pair) SameTool() bool {
	return p.Wanted != nil && p.Given != nil && p.Wanted.Name == p.Given.Name
}

// Faults returns the arguments that are wrong.
func (p Pair) Faults() []Comparison {
	return slices.DeleteFunc(slices.Clone(p.Arguments), func(c Comparison) bool { return c.Fault == "" })
}

// A Comparison is of one argument. Its values are JSON, or "" if left out.
type Comparison struct{ Parameter, Wanted, Given, Fault string }

// The faults of an argument.
const (
	Missed   = "missed"
	Invented = "invented"
	Wrong    = "wrong"
)

// Compare pairs calls, whatever their order: first those that are right, then those to one tool that differ least, then the rest.
func Compare(tools []llm.Tool, wanted, given []llm.ToolCall) (pairs []Pair) {
	var options []Pair
	for i, want := range wanted {
		tool, _ := Named(tools, want.Name)
		for j, got := range given {
			p := Pair{Wanted: &wanted[i], Given: &given[j]}
			if p.SameTool() && want.Arguments != nil {
				p.Arguments = compareArguments(tool, want, got)
			}
			options = append(options, p)
		}
	}
	distance := func(p Pair) int {
		if p.SameTool() {
			return len(p.Faults())
		}
		return 1 << 30
	}
	slices.SortStableFunc(options, func(a, b Pair) int { return distance(a) - distance(b) })
	for i := range wanted {
		options = append(options, Pair{Wanted: &wanted[i]})
	}
	for j := range given {
		options = append(options, Pair{Given: &given[j]})
	}
	taken := map[*llm.ToolCall]bool{}
	for _, p := range options {
		if (p.Wanted == nil || !taken[p.Wanted]) && (p.Given == nil || !taken[p.Given]) {
			pairs, taken[p.Wanted], taken[p.Given] = append(pairs, p), true, true
		}
	}
	return pairs
}

func compareArguments(tool llm.Tool, wanted, given llm.ToolCall) (all []Comparison) {
	whole, want, got := root(string(tool.Parameters)), root(string(wanted.Arguments)), root(string(given.Arguments))
	s := schema{whole, whole}.resolved()
	for _, name := range namesOf(want, got) {
		p, a, b := s.property(name), want.get(name), got.get(name)
		c := Comparison{Parameter: name, Wanted: a.text, Given: b.text}
		switch {
		case p.key(a) == p.key(b):
		case b.text == "":
			c.Fault = Missed
		case p.key(a) == p.key(node{}):
			c.Fault = Invented
		default:
			c.Fault = Wrong
		}
		all = append(all, c)
	}
	return all
}

func namesOf(objects ...node) (names []string) {
	for _, object := range objects {
		for _, member := range object.children() {
			if !slices.Contains(names, member.name) {
				names = append(names, member.name)
			}
		}
	}
	return names
}

// A schema is a part of the whole schema of a tool's parameters.
type schema struct {
	node
	whole node
}

func (s schema) property(name string) schema { return schema{s.get("properties").get(name), s.whole} }

// resolved follows references, and takes from a choice between one type and null that type.
func (s schema) resolved() schema {
	for range maxNesting {
		choices := slices.DeleteFunc(s.get("anyOf", "oneOf", "allOf").children(), func(n node) bool { return n.get("type").string() == "null" })
		if path, ok := strings.CutPrefix(s.get("$ref").string(), "#/"); ok {
			s.node = s.whole
			for name := range strings.SplitSeq(path, "/") {
				s.node = s.get(name)
			}
		} else if len(choices) == 1 {
			s.node = choices[0]
		} else {
			break
		}
	}
	return s
}

func (s schema) is(kind string) bool {
	return strings.Contains(strings.ToLower(s.get("type").text), `"`+kind+`"`)
}

// key returns a text that the values which mean the same share. One that is null or left out is the default.
func (s schema) key(v node) string { return s.keyAt(v, 0) }

func (s schema) keyAt(v node, depth int) string {
	if v.text == "" || v.text == "null" {
		if v = s.get("default"); v.text == "" {
			v = s.resolved().get("default")
		}
	}
	s = s.resolved()
	if inner := strings.TrimSpace(v.string()); (s.is("array") || s.is("object")) && !s.is("string") && value.Nested(inner) {
		v = root(inner)
	}
	var keys []string
	switch {
	case depth > maxNesting:
		return v.text
	case v.isList():
		items := schema{s.get("items"), s.whole}
		for _, item := range v.children() {
			keys = append(keys, items.keyAt(item, depth+1))
		}
		if s.get("uniqueItems").text == "true" || items.resolved().get("enum").text != "" { // a set
			slices.Sort(keys)
		}
	case v.isObject():
		for _, name := range slices.Sorted(slices.Values(namesOf(v))) {
			p := s.property(name)
			if key := p.keyAt(v.get(name), depth+1); key != p.keyAt(node{}, depth+maxNesting/4) { // a default may hold itself
				keys = append(keys, value.JSON(name)+":"+key)
			}
		}
	default:
		return s.scalarKey(v)
	}
	if keys == nil {
		return ""
	}
	return v.text[:1] + strings.Join(keys, ",") + "]"
}

func (s schema) scalarKey(v node) string {
	text := v.text
	if strings.HasPrefix(text, `"`) {
		text = v.string()
	}
	if slices.ContainsFunc(s.get("enum").children(), func(choice node) bool { return choice.string() == text }) &&
		slices.ContainsFunc(s.get("enum").children(), func(choice node) bool { return choice.string() != text && strings.EqualFold(choice.string(), text) }) {
		return value.JSON(text) // MB is not Mb
	}
	if text = strings.ToLower(strings.Join(strings.Fields(text), " ")); text == "" {
		return ""
	}
	if !s.is("string") || s.is("number") || s.is("integer") { // in a string, 1.10 is not 1.1
		text = value.Key(text)
	}
	return value.JSON(text)
}
