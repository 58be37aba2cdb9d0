package move

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/measure"
)

// induceMove has the mutator work out an instruction from labelled rows, several times from different
// ones. It sees the starting text: shown an instruction of its own, it writes that again.
func induceMove(s *climb.State) []climb.Move {
	labels, hasFields := s.Texts.OfKind(climb.LabelDefinition, climb.TagDefinition).Defined(), len(s.Texts.OfKind(climb.FieldDefinition)) > 0
	rows := slices.DeleteFunc(slices.Clone(s.Learn), func(row dataset.Row) bool {
		return row.Want == nil || !hasFields && words.Join(row.Want) == ""
	})
	if len(rows) == 0 || len(labels) > manyLabels {
		return nil
	}
	return []climb.Move{editMove("induce", 1, func(ctx context.Context, s *climb.State) (edits []climb.Edit, _ error) {
		for _, text := range slices.Repeat(s.Texts.OfKind(climb.Instruction), s.Proposals()) {
			s.Rand.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			shown := lists.Map(s.Texts.Cover(rows, max(2*s.Settings.MaxExamples, len(labels))), func(row dataset.Row) measure.Outcome { return measure.Outcome{Row: row} })
			s.Rand.Shuffle(len(shown), func(i, j int) { shown[i], shown[j] = shown[j], shown[i] })
			b := brief{Text: excerpt(s.StartTexts.Get(text.Name)), Groups: groupMistakes(shown, text.Name), Labels: strings.Join(labels, ", "), Feedback: s.Feedback}
			rule, err := newRule(ctx, s, text, b.render("induce"), 2, shown)
			if err != nil {
				return nil, err
			}
			if rule != "" && !restates(rule, text.Body) {
				edits = append(edits, addition(s.Texts, text.Name, rule, "instruction"))
			}
		}
		return edits, nil
	})}
}

// ruleMove adds a rule against each of the commonest mistakes, changes one rule, or drops one.
func ruleMove(*climb.State) []climb.Move { return []climb.Move{editMove("rule", 1, proposeRules)} }

func proposeRules(ctx context.Context, s *climb.State) (edits []climb.Edit, _ error) {
	wrong, err := s.ScreenMistakes(ctx)
	if err != nil {
		return nil, err
	}
	if len(wrong) == 0 {
		return nil, climb.NoCandidate("none of the rows that it may learn from is wrong")
	}
	for _, text := range s.Texts.OfKind(climb.Instruction) {
		more, err := rulesFor(ctx, s, text, wrong)
		if err != nil {
			return nil, err
		}
		edits = append(edits, more...)
	}
	return edits, nil
}

func rulesFor(ctx context.Context, s *climb.State, text climb.Text, wrong []measure.Outcome) (edits []climb.Edit, _ error) {
	groups, failed := groupMistakes(wrong, text.Name), s.FailedEdits
	if len(groups) == 0 {
		return nil, nil
	}
	b := brief{Text: excerpt(text.Body), Feedback: s.Feedback, Tried: failed[max(0, len(failed)-2):]}
	for i := range s.Proposals() / 2 {
		b.Groups = groups[i%len(groups):][:1]
		rule, err := newRule(ctx, s, text, b.render("rule"), 1, wrong)
		if err != nil {
			return nil, err
		}
		if rule != "" && !restates(rule, text.Body) {
			edits = append(edits, addition(s.Texts, text.Name, rule, b.Groups[0].Mistake))
		}
	}
	rules := editableRules(s, text)
	if len(rules) == 0 {
		return edits, nil
	}
	b.Name, b.Groups = rules[s.Rand.IntN(len(rules))], groups[:1]
	rule, err := newRule(ctx, s, text, b.render("change"), 1, wrong)
	if rule != "" {
		edits = append(edits, replacement(s.Texts, text.Name, b.Name, rule))
	}
	return append(edits, replacement(s.Texts, text.Name, rules[s.Rand.IntN(len(rules))], "")), err
}

// newRule returns the mutator's rule, or "" if it is in the text already or quotes a row that was shown.
func newRule(ctx context.Context, s *climb.State, text climb.Text, request string, most int, shown []measure.Outcome) (string, error) {
	rule, err := sentences(ctx, s, request, "instruction", most)
	if words.Contains(text.Body, rule) || quotes(rule, text.Body, shown) {
		return "", err
	}
	return rule, err
}

// restates reports whether a rule has nearly the words of a line or sentence of a text. Saying a thing
// twice can shift a model's bias, and so gain by luck, but no one wants the prompt that results.
func restates(rule, text string) bool {
	const nearly = 0.8
	return slices.ContainsFunc(slices.Concat(strings.Split(text, "\n"), words.Sentences(text)), func(part string) bool {
		return words.Overlap(rule, part) >= nearly
	})
}

// editableRules returns the sentences of the text that may be changed or dropped:
// not the first, which states the task, nor one that is locked or places an input.
func editableRules(s *climb.State, text climb.Text) []string {
	all := words.Sentences(text.Body)
	if len(all) == 0 {
		return nil
	}
	return slices.DeleteFunc(all[1:], func(rule string) bool {
		without := replacement(s.Texts, text.Name, rule, "").Apply(s.Texts)
		locked := slices.ContainsFunc(s.Settings.Keep, func(passage string) bool { return !without.Hold(passage) })
		return locked || len(words.Find(rule)) < 3 || len(template.Used(rule, text.Placeholders)) > 0
	})
}

func addition(texts climb.Texts, name, rule, target string) climb.Edit {
	return climb.Edit{What: "added " + strconv.Quote(rule) + naming(texts, name), Targets: []string{name + ": " + target}, Apply: func(texts climb.Texts) climb.Texts {
		return withRule(texts, name, rule)
	}}
}

// replacement changes a sentence of the text, or drops it if rule is "".
func replacement(texts climb.Texts, name, old, rule string) climb.Edit {
	what := "changed " + strconv.Quote(old) + " to " + strconv.Quote(rule)
	if rule == "" {
		what = "dropped " + strconv.Quote(old)
	}
	return climb.Edit{What: what + naming(texts, name), Targets: []string{name + ": " + old}, Apply: func(texts climb.Texts) climb.Texts {
		text := texts.Named(name)
		before, after, _ := strings.Cut(text.Body, old)
		if rule == "" && strings.HasSuffix(before, "\n") {
			after = strings.TrimPrefix(strings.TrimLeft(after, " "), "\n")
		} else if rule == "" {
			before = strings.TrimRight(before, " ")
		}
		return texts.With(name, strings.TrimSpace(before+template.Escape(rule, text.Placeholders)+after))
	}}
}
