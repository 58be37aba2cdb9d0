package move

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

// describeMove defines the labels that are confused most, each by contrast with
// the other, or else describes the labels or fields that go wrong most.
func describeMove(s *climb.State) []climb.Move {
	if len(s.Texts.Definitions()) == 0 || shortlists(s.Best) {
		return nil
	}
	turns := 1
	if s.Settings.Plain {
		turns = 2
	}
	return []climb.Move{editMove("describe", turns, func(ctx context.Context, s *climb.State) (edits []climb.Edit, _ error) {
		for _, definitions := range toDescribe(s) {
			e, err := describe(ctx, s, definitions)
			if err != nil {
				return nil, err
			}
			if len(e.Targets) > 0 {
				edits = append(edits, e)
			}
		}
		if len(edits) > 1 && !prompts.Calibrated(s.Best) {
			edits = append(edits, together(edits))
		}
		return edits, nil
	})}
}

// together returns the edit that makes several at once; of two on one name, the first counts. A
// label that alone has a definition draws rows from the others, so many can help where each fails.
func together(edits []climb.Edit) (all climb.Edit) {
	for _, e := range edits {
		all.Targets = append(all.Targets, slices.DeleteFunc(slices.Clone(e.Targets), func(name string) bool { return slices.Contains(all.Targets, name) })...)
	}
	all.What = "a definition of " + strings.Join(all.Targets, ", ")
	all.Apply = func(texts climb.Texts) climb.Texts {
		for _, e := range slices.Backward(edits) {
			texts = e.Apply(texts)
		}
		return texts
	}
	return all
}

// toDescribe returns the definitions for each edit to write. Only counts are taken from the validation rows.
func toDescribe(s *climb.State) []climb.Texts {
	const most = 4
	if labels := s.Texts.OfKind(climb.LabelDefinition); len(labels) > 0 {
		return confusedPairs(labels, s.Confusions(), s.Proposals())
	}
	definitions, misses := s.Texts.Definitions(), map[string]int{}
	for _, text := range definitions {
		if text.Body == "" {
			misses[text.Name] = s.Misses(text)
		}
	}
	definitions = slices.DeleteFunc(definitions, func(text climb.Text) bool { return misses[text.Name] == 0 })
	slices.SortStableFunc(definitions, func(a, b climb.Text) int { return misses[b.Name] - misses[a.Name] })
	return []climb.Texts{definitions[:min(most, len(definitions))]}
}

// confusedPairs returns n pairs of labels, the most confused first. A label counts
// for less each time that it is taken, so the pairs spread, and repeat only where there are few.
func confusedPairs(definitions climb.Texts, confusions [][2]string, n int) (pairs []climb.Texts) {
	labels := definitions.Defined()
	var found [][2]int
	counts, taken := map[[2]int]float64{}, make([]float64, len(labels))
	for _, confusion := range confusions {
		want, got := prompts.LabelIndex(labels, confusion[0]), prompts.LabelIndex(labels, confusion[1])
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
		pairs = append(pairs, lists.Pick(definitions, pair[:]))
	}
	return pairs
}

// describe has the mutator write a line on each of some labels or fields.
func describe(ctx context.Context, s *climb.State, definitions climb.Texts) (e climb.Edit, _ error) {
	var samples []sampled
	for _, text := range definitions {
		samples = append(samples, sampled{text.Defines, samplesOf(s, text)})
	}
	lines := map[string]string{}
	for i, text := range definitions {
		name := text.Defines
		b, kind := brief{Text: excerpt(mainInstruction(s.StartTexts).Body), Name: name, Samples: samples[i : i+1], Feedback: s.Feedback}, "label"
		switch text.Kind {
		case climb.LabelDefinition: // both requests start alike, so the server reads the rows once
			b.Samples, b.Other = samples, definitions[1-i].Defines
		case climb.FieldDefinition:
			kind = "field"
		}
		if len(samples[i].Texts) == 0 {
			continue
		}
		line, err := sentences(ctx, s, b.render(kind), name, 1)
		if err != nil {
			return e, err
		}
		if line != "" {
			e.Targets, lines[name] = append(e.Targets, name), line
		}
	}
	e.What = "a definition of " + strings.Join(e.Targets, ", ")
	e.Apply = func(texts climb.Texts) climb.Texts {
		for _, text := range definitions {
			if line := lines[text.Defines]; line != "" {
				texts = defined(texts, s.StartTexts, text, line)
			}
		}
		return texts
	}
	return e, nil
}

// samplesOf returns a few learn rows' texts for a label, or their values for a field.
func samplesOf(s *climb.State, definition climb.Text) []string {
	name := definition.Defines
	var samples []string
	for _, i := range s.Rand.Perm(len(s.Learn)) {
		row := s.Learn[i]
		sample := row.Want[name]
		if definition.Kind != climb.FieldDefinition {
			if sample = ""; row.Want[dataset.Answer] == name || definition.Kind == climb.TagDefinition && slices.Contains(prompts.LabelsOf(row), name) {
				sample = words.Labelled(row.Input)
			}
		}
		if sample = excerpt(sample); sample != "" && !slices.Contains(samples, sample) && len(samples) < s.Settings.MaxExamples {
			samples = append(samples, sample)
		}
	}
	return samples
}

// defined returns texts with a line added to the starting definition of a label or field,
// in place of any that the search added before. A name has one definition, be it in the instruction.
func defined(texts, start climb.Texts, definition climb.Text, line string) climb.Texts {
	name, main := definition.Defines, mainInstruction(texts)
	inText := regexp.MustCompile(`(?mi)^[ \t]*(?:[-*•]|\d+[.)])?[ \t]*[*"'` + "`" + `]*` + regexp.QuoteMeta(name) + `[*"'` + "`" + `]*[ \t]*(?:[:=–—]|- ).*\S`)
	if at := inText.FindStringIndex(main.Body); at != nil && len(template.Used(main.Body[at[0]:at[1]], main.Placeholders)) == 0 {
		line = continued(cmp.Or(inText.FindString(start.Get(main.Name)), name+":"), template.Escape(line, main.Placeholders))
		return texts.With(main.Name, main.Body[:at[0]]+line+main.Body[at[1]:])
	}
	if definition.Unsent {
		return withRule(texts, main.Name, name+": "+line)
	}
	return texts.With(definition.Name, continued(start.Get(definition.Name), line))
}

// continued returns a definition with one more sentence.
func continued(definition, sentence string) string {
	if definition != "" && !words.EndsSentence(definition) && !strings.HasSuffix(definition, ":") {
		definition += "."
	}
	return strings.TrimSpace(definition + " " + sentence)
}
