// Package diff says how two versions of a prompt differ, as data.
package diff

import (
	"maps"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// A Diff is what changed from one version to another.
type Diff struct {
	From catalog.ID `json:"from"`
	To   catalog.ID `json:"to"`
	// Same reports that the prompts are equal in every part.
	Same bool   `json:"same"`
	Text []Span `json:"text"`
	// Changes covers inputs, labels, fields, retrieval, calibration and options.
	Changes []Change `json:"changes"`
	// Examples compares the fixed examples, and Pool those for retrieval.
	Examples Examples `json:"examples"`
	Pool     Examples `json:"pool"`

	// FromScore and ToScore are the scores compared: on the same rows if there are such. Either may be nil.
	FromScore *catalog.Score `json:"from_score"`
	ToScore   *catalog.Score `json:"to_score"`
	// Metrics lists each metric of either score, the main ones first.
	Metrics []Metric `json:"metrics"`
	// Caveat says why the two scores cannot be compared, if they cannot.
	Caveat string `json:"caveat,omitempty"`
}

// A Change is one part of a prompt, in words. From or To is "" where a prompt lacks it.
type Change struct {
	Part string `json:"part"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Examples compares two lists of examples.
type Examples struct {
	Removed []prompt.Example `json:"removed"`
	Added   []prompt.Example `json:"added"`
	Kept    int              `json:"kept"`
	// Reordered reports the same examples in another order.
	Reordered bool `json:"reordered"`
}

// Changed reports whether the lists differ.
func (e Examples) Changed() bool { return len(e.Removed)+len(e.Added) > 0 || e.Reordered }

// A Metric is one metric's value for each version, or nil.
type Metric struct {
	Name string   `json:"name"`
	From *float64 `json:"from"`
	To   *float64 `json:"to"`
}

// Gain returns the second value less the first, or nil if one is missing.
func (m Metric) Gain() *float64 {
	if m.From == nil || m.To == nil {
		return nil
	}
	return new(*m.To - *m.From)
}

// Comparable reports whether two scores were measured on the same rows, in the same way.
func Comparable(a, b *catalog.Score) bool { return a != nil && b != nil && caveat(a, b) == "" }

// Versions compares two versions, which may be of any names and models.
func Versions(from, to catalog.Version) Diff {
	d := Diff{
		From:     from.ID(),
		To:       to.ID(),
		Same:     value.JSON(from.Prompt) == value.JSON(to.Prompt),
		Text:     Words(from.Prompt.Wording(), to.Prompt.Wording()),
		Changes:  changes(from.Prompt.Parts(), to.Prompt.Parts()),
		Examples: examples(from.Prompt.Examples, to.Prompt.Examples),
		Pool:     examples(pool(from.Prompt), pool(to.Prompt)),
	}
	d.FromScore, d.ToScore = comparableScores(from, to)
	d.Metrics, d.Caveat = metrics(d.FromScore, d.ToScore), caveat(d.FromScore, d.ToScore)
	return d
}

// TextChanged reports whether the texts differ.
func (d Diff) TextChanged() bool {
	return slices.ContainsFunc(d.Text, func(s Span) bool { return s.Op != Same })
}

func changes(from, to []prompt.Part) []Change {
	all := []Change{}
	place := map[string]int{}
	for _, part := range from {
		place[part.Name] = len(all)
		all = append(all, Change{Part: part.Name, From: part.Value})
	}
	for _, part := range to {
		if i, ok := place[part.Name]; ok {
			all[i].To = part.Value
		} else {
			all = append(all, Change{Part: part.Name, To: part.Value})
		}
	}
	return slices.DeleteFunc(all, func(c Change) bool { return c.From == c.To })
}

// pool returns the examples that p retrieves from.
func pool(p prompt.Prompt) []prompt.Example { return p.AllExamples()[len(p.Examples):] }

func examples(from, to []prompt.Example) Examples {
	e := Examples{Removed: without(from, to), Added: without(to, from)}
	e.Kept = len(from) - len(e.Removed)
	e.Reordered = e.Kept > 0 && !e.Changed() && value.JSON(from) != value.JSON(to)
	return e
}

// without returns the examples of list that others lacks, counting repeats.
func without(list, others []prompt.Example) []prompt.Example {
	count := map[string]int{}
	for _, example := range others {
		count[value.JSON(example)]++
	}
	rest := []prompt.Example{}
	for _, example := range list {
		key := value.JSON(example)
		if count[key]--; count[key] < 0 {
			rest = append(rest, example)
		}
	}
	return rest
}

// comparableScores returns the quoted scores, unless they were measured on
// different rows and the versions have other scores that were not.
func comparableScores(from, to catalog.Version) (a, b *catalog.Score) {
	if a, b = from.Score(), to.Score(); caveat(a, b) == "" {
		return a, b
	}
	for _, on := range []string{catalog.OnTest, catalog.OnValidation, catalog.OnTraining} {
		for _, x := range slices.Backward(from.Scores) {
			for _, y := range slices.Backward(to.Scores) {
				if x.ScoredOn == on && caveat(&x, &y) == "" {
					return &x, &y
				}
			}
		}
	}
	return a, b
}

func caveat(a, b *catalog.Score) string {
	switch {
	case a == nil || b == nil:
		return ""
	case a.ScoredOn != b.ScoredOn:
		return "one was scored on " + a.ScoredOn + " rows and the other on " + b.ScoredOn + " rows"
	case a.DataHash != b.DataHash || a.Rows != b.Rows:
		return "they were scored on different rows"
	case a.Scorer != b.Scorer:
		return "they were rated by different scorers"
	}
	return ""
}

func metrics(from, to *catalog.Score) []Metric {
	var main []string
	byName := map[string]Metric{}
	for _, s := range []*catalog.Score{from, to} {
		if s == nil {
			continue
		}
		main = append(main, s.Metric)
		for name, x := range s.Metrics {
			m := byName[name]
			if m.Name = name; s == from {
				m.From = &x
			}
			if s == to {
				m.To = &x
			}
			byName[name] = m
		}
	}
	list := []Metric{}
	for _, name := range append(main, slices.Sorted(maps.Keys(byName))...) {
		if m, ok := byName[name]; ok {
			list = append(list, m)
			delete(byName, name)
		}
	}
	return list
}
