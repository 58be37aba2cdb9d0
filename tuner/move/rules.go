package move

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
)

// ruleMove adds a rule against each of a text's commonest mistakes, changes one rule, or drops one.
func ruleMove(text climb.Text) []climb.Move {
	return []climb.Move{editMove("rule", text.Name, 1, func(ctx context.Context, s *climb.State) ([]climb.Edit, error) {
		wrong, _, err := mistakes(ctx, s)
		if err != nil {
			return nil, err
		}
		return rulesFor(ctx, s, text, wrong)
	})}
}

func rulesFor(ctx context.Context, s *climb.State, text climb.Text, wrong []measure.Outcome) (edits []climb.Edit, _ error) {
	b := briefOn(s, text, wrong)
	groups := b.Groups
	if len(groups) == 0 {
		return nil, nil
	}
	for i := range s.Proposals() / 2 {
		b.Groups = groups[i%len(groups):][:1]
		rule, err := newRule(ctx, s, text, b, "rule", wrong)
		if err != nil {
			return nil, err
		}
		if rule != "" && !restates(rule, text.Body) {
			edits = append(edits, addition(s.Texts, text.Name, rule, b.Groups[0].Name))
		}
	}
	rules := editableRules(s, text)
	if len(rules) == 0 {
		return edits, nil
	}
	b.Name, b.Groups = rules[s.Rand.IntN(len(rules))], groups[:1]
	rule, err := newRule(ctx, s, text, b, "change", wrong)
	if rule != "" {
		edits = append(edits, replacement(s.Texts, text.Name, b.Name, rule))
	}
	return append(edits, replacement(s.Texts, text.Name, rules[s.Rand.IntN(len(rules))], "")), err
}

// newRule returns the mutator's rule, or "" if it is in the text already or quotes a row that was shown.
func newRule(ctx context.Context, s *climb.State, text climb.Text, b brief, request string, shown []measure.Outcome) (string, error) {
	rule, err := sentence(ctx, s, b, request, "instruction")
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
		return locked || rule == answerLineOf(s, text).sentence || len(words.Find(rule)) < 3 || len(template.Used(rule, text.Placeholders)) > 0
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
		return texts.With(name, cutSentence(text.Body, old, template.Escape(rule, text.Placeholders)))
	}}
}
