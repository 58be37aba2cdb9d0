package move

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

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
	move := editMove("describe", "", turns, func(ctx context.Context, s *climb.State) (edits []climb.Edit, _ error) {
		for _, definitions := range toDescribe(s) {
			e, err := describe(ctx, s, definitions)
			if err != nil {
				return nil, err
			}
			if len(e.Targets) > 0 {
				edits = append(edits, e)
			}
		}
		if s.Best.Graded && len(edits) > 0 { // half a rubric would draw every row to the grades that it has
			return []climb.Edit{together(edits)}, nil
		}
		if len(edits) > 1 && !prompts.Calibrated(s.Best) {
			edits = append(edits, together(edits))
		}
		return edits, nil
	})
	labels := len(s.Texts.OfKind(climb.LabelDefinition))
	move.Last = s.Tries("describe") > 0 && labels > 0 && labels <= 2*s.Proposals() // one turn covers so few, and the next would only write them again
	return []climb.Move{move}
}

// together returns the edit that makes several at once; of two on one name, the last counts. A
// label that alone has a definition draws rows from the others, so many can help where each fails.
func together(edits []climb.Edit) (all climb.Edit) {
	for _, e := range edits {
		all.Targets = append(all.Targets, slices.DeleteFunc(slices.Clone(e.Targets), func(name string) bool { return slices.Contains(all.Targets, name) })...)
	}
	all.What = "a definition of " + strings.Join(all.Targets, ", ")
	all.Apply = func(texts climb.Texts) climb.Texts {
		for _, e := range edits {
			texts = e.Apply(texts)
		}
		return texts
	}
	return all
}

// toDescribe returns the definitions for each edit to write. Only counts are taken from the validation rows.
func toDescribe(s *climb.State) []climb.Texts {
	const most = 4
	if labels := s.Texts.OfKind(climb.LabelDefinition); len(labels) > 0 && s.Best.Graded {
		return rubricPairs(labels)
	} else if len(labels) > 0 {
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
func describe(ctx context.Context, s *climb.State, definitions climb.Texts) (climb.Edit, error) {
	samples := lists.Map(definitions, func(text climb.Text) rowGroup { return rowGroup{text.Defines, samplesOf(s, text)} })
	var edits []climb.Edit
	for i, text := range definitions {
		b, kind := brief{Text: mainInstruction(s.StartTexts).Body, Name: text.Defines, Groups: samples[i : i+1], Feedback: s.Feedback}, "label"
		switch text.Kind {
		case climb.LabelDefinition: // both requests start alike, so the server reads the rows once
			b.Groups, b.Other = samples, definitions[1-i].Defines
		case climb.FieldDefinition:
			kind = "field"
		}
		if len(samples[i].Rows) == 0 {
			continue
		}
		line, err := sentence(ctx, s, b, kind, text.Defines)
		if err != nil {
			return climb.Edit{}, err
		}
		if line != "" {
			edits = append(edits, definition(s, text, line))
		}
	}
	return together(edits), nil
}

// definition returns the edit that gives a label or a field a line, or a tool or a parameter that line in place of its description.
func definition(s *climb.State, text climb.Text, line string) climb.Edit {
	text.Unsent = text.Unsent || s.Settings.TextOnly
	return climb.Edit{What: "a definition of " + text.Defines, Targets: []string{text.Defines}, Apply: func(texts climb.Texts) climb.Texts {
		if text.Kind == climb.ToolDescription || text.Kind == climb.ParameterDescription {
			return texts.With(text.Name, line)
		}
		return defined(texts, s.StartTexts, text, line)
	}}
}

// samplesOf returns a few learn rows' texts for a label or a tool, or their values for a field.
func samplesOf(s *climb.State, definition climb.Text) (samples []shownRow) {
	name := definition.Defines
	for _, i := range s.Rand.Perm(len(s.Learn)) {
		row := s.Learn[i]
		sample := row.Want[name]
		if definition.Kind != climb.FieldDefinition {
			if sample = ""; s.Texts.AnswerKind(row) == name || hasGrade(s.Best, row, name) || definition.Kind == climb.TagDefinition && slices.Contains(prompts.LabelsOf(row), name) {
				if sample = words.Labelled(row.Input); row.Comment != "" {
					sample += "\nWhy: " + row.Comment
				}
			}
		}
		if sample != "" && len(samples) < s.Settings.MaxExamples && !slices.ContainsFunc(samples, func(row shownRow) bool { return row.Input == sample }) {
			samples = append(samples, shownRow{Input: sample})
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
