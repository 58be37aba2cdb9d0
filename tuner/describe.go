package tuner

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
)

// describeMove defines the labels that are confused most, each by contrast with
// the other, or else describes the labels or fields that go wrong most.
func describeMove(s *State) []Move {
	if s.Best.Shape() == prompt.FreeText || shortlists(s.Best) {
		return nil
	}
	turns := 1
	if s.Settings.Plain {
		turns = 2
	}
	return []Move{editMove("describe", turns, func(ctx context.Context, s *State) (edits []edit, _ error) {
		for _, names := range s.toDescribe() {
			e, err := s.describe(ctx, names)
			if err != nil {
				return nil, err
			}
			if len(e.targets) > 0 {
				edits = append(edits, e)
			}
		}
		if len(edits) > 1 && !calibrated(s.Best) {
			edits = append(edits, together(edits))
		}
		return edits, nil
	})}
}

// together returns the edit that makes several at once; of two on one name, the first counts. A
// label that alone has a definition draws rows from the others, so many can help where each fails.
func together(edits []edit) (all edit) {
	for _, e := range edits {
		all.targets = append(all.targets, slices.DeleteFunc(slices.Clone(e.targets), func(name string) bool { return slices.Contains(all.targets, name) })...)
	}
	all.what = "described " + strings.Join(all.targets, ", ")
	all.apply = func(p prompt.Prompt) prompt.Prompt {
		for _, e := range slices.Backward(edits) {
			p = e.apply(p)
		}
		return p
	}
	return all
}

// toDescribe returns the names for each edit to describe. Only counts are taken from the validation rows.
func (s *State) toDescribe() [][]string {
	wrong := mistakes(s.search.best.Outcomes)
	if s.Best.Shape() == prompt.OneLabel {
		return confusedPairs(s.Best.LabelNames(), wrong, s.proposals())
	}
	const most = 4
	misses := map[string]int{}
	for _, o := range wrong {
		for _, label := range s.Best.Labels {
			if label.Description == "" && !o.Counts[label.Name].exact() {
				misses[label.Name]++
			}
		}
		for _, field := range s.Best.Fields {
			if field.Description == "" && !o.FieldRight(field.Name) {
				misses[field.Name]++
			}
		}
	}
	names := slices.DeleteFunc(slices.Concat(s.Best.LabelNames(), s.Best.FieldNames()), func(name string) bool { return misses[name] == 0 })
	slices.SortStableFunc(names, func(a, b string) int { return misses[b] - misses[a] })
	return [][]string{names[:min(most, len(names))]}
}

// confusedPairs returns n pairs of labels, the most confused first. A label counts
// for less each time that it is taken, so the pairs spread, and repeat only where there are few.
func confusedPairs(labels []string, wrong []Outcome, n int) (pairs [][]string) {
	var found [][2]int
	counts, taken := map[[2]int]float64{}, make([]float64, len(labels))
	for _, o := range wrong {
		want, got := labelIndex(labels, o.Row.Want[dataset.Answer]), labelIndex(labels, o.Answer.Label)
		if pair := [2]int{min(want, got), max(want, got)}; pair[0] >= 0 {
			if counts[pair]++; counts[pair] == 1 {
				found = append(found, pair)
			}
		}
	}
	weight := func(pair [2]int) float64 { return counts[pair] / (1 + 2*(taken[pair[0]]+taken[pair[1]])) }
	for len(found) > 0 && len(pairs) < n {
		pair := slices.MaxFunc(found, func(a, b [2]int) int { return cmp.Compare(weight(a), weight(b)) })
		taken[pair[0]]++
		taken[pair[1]]++
		pairs = append(pairs, pick(labels, pair[:]))
	}
	return pairs
}

// describe has the mutator write a line on each of some labels or fields.
func (s *State) describe(ctx context.Context, names []string) (e edit, _ error) {
	var samples []sampled
	for _, name := range names {
		samples = append(samples, sampled{name, s.samplesOf(name)})
	}
	lines := map[string]string{}
	for i, name := range names {
		b, kind := brief{Text: excerpt(s.search.start.Text), Name: name, Samples: samples[i : i+1], Feedback: s.Feedback}, "label"
		switch s.Best.Shape() {
		case prompt.OneLabel: // both requests start alike, so the server reads the rows once
			b.Samples, b.Other = samples, names[1-i]
		case prompt.FieldValues:
			kind = "field"
		}
		if len(samples[i].Texts) == 0 {
			continue
		}
		line, err := s.sentences(ctx, b.render(kind), name, 1)
		if err != nil {
			return e, err
		}
		if line != "" {
			e.targets, lines[name] = append(e.targets, name), line
		}
	}
	e.what = "described " + strings.Join(e.targets, ", ")
	e.apply = func(p prompt.Prompt) prompt.Prompt {
		for _, name := range e.targets {
			p = s.search.defined(p, name, lines[name])
		}
		return p
	}
	return e, nil
}

// samplesOf returns a few learn rows' texts for a label, or their values for a field.
func (s *State) samplesOf(name string) []string {
	var samples []string
	for _, i := range s.Rand.Perm(len(s.Learn)) {
		row := s.Learn[i]
		sample := row.Want[name]
		if len(s.Best.Labels) > 0 {
			if sample = ""; row.Want[dataset.Answer] == name || s.Best.Multilabel && slices.Contains(labelsOf(row), name) {
				sample = words.Labelled(row.Input)
			}
		}
		if sample = excerpt(sample); sample != "" && !slices.Contains(samples, sample) && len(samples) < s.Settings.MaxExamples {
			samples = append(samples, sample)
		}
	}
	return samples
}

// defined returns p with a line added to the starting prompt's definition of a label or field,
// in place of any that the search added before. A name has one definition, be it in the text.
func (s *search) defined(p prompt.Prompt, name, line string) prompt.Prompt {
	inText := regexp.MustCompile(`(?mi)^[ \t]*(?:[-*•]|\d+[.)])?[ \t]*[*"'` + "`" + `]*` + regexp.QuoteMeta(name) + `[*"'` + "`" + `]*[ \t]*(?:[:=–—]|- ).*\S`)
	if at := inText.FindStringIndex(p.Text); at != nil && len(template.Used(p.Text[at[0]:at[1]], p.InputNames())) == 0 {
		line = continued(cmp.Or(inText.FindString(s.start.Text), name+":"), template.Escape(line, p.InputNames()))
		p.Text = p.Text[:at[0]] + line + p.Text[at[1]:]
		return p
	}
	if !p.Enforce && !p.HasOwnFormat() { // no description would reach the model
		return withRule(p, name+": "+line)
	}
	return withDescriptions(p, func(other, old string) string {
		if other != name {
			return old
		}
		return continued(descriptionsOf(s.start)[name], line)
	})
}

// continued returns a definition with one more sentence.
func continued(definition, sentence string) string {
	if definition != "" && !words.EndsSentence(definition) && !strings.HasSuffix(definition, ":") {
		definition += "."
	}
	return strings.TrimSpace(definition + " " + sentence)
}

// withDescriptions returns p with the description of each label and field changed by f.
func withDescriptions(p prompt.Prompt, f func(name, old string) string) prompt.Prompt {
	p.Labels, p.Fields = slices.Clone(p.Labels), slices.Clone(p.Fields)
	for i, label := range p.Labels {
		p.Labels[i].Description = f(label.Name, label.Description)
	}
	for i, field := range p.Fields {
		p.Fields[i].Description = f(field.Name, field.Description)
	}
	return p
}

// descriptionsOf returns those of p's labels or fields, by name.
func descriptionsOf(p prompt.Prompt) map[string]string {
	descriptions := map[string]string{}
	for _, label := range p.Labels {
		descriptions[label.Name] = label.Description
	}
	for _, field := range p.Fields {
		descriptions[field.Name] = field.Description
	}
	return descriptions
}
