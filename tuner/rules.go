package tuner

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
)

// induceMove has the mutator work out an instruction from labelled rows, several times from different
// ones. It sees the starting text: shown an instruction of its own, it writes that again.
func induceMove(s *State) []Move {
	rows := answered(s.Best, s.Learn)
	if len(rows) == 0 || len(s.Best.Labels) > manyLabels {
		return nil
	}
	return []Move{editMove("induce", 1, func(ctx context.Context, s *State) (edits []edit, _ error) {
		for range s.proposals() {
			s.Rand.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			var shown []Outcome
			for _, row := range coverStrata(s.Best, rows, max(2*s.Settings.MaxExamples, len(s.Best.Labels))) {
				shown = append(shown, Outcome{Row: row})
			}
			s.Rand.Shuffle(len(shown), func(i, j int) { shown[i], shown[j] = shown[j], shown[i] })
			b := brief{Text: excerpt(s.search.start.Text), Groups: groupMistakes(shown), Labels: strings.Join(s.Best.LabelNames(), ", "), Feedback: s.Feedback}
			rule, err := s.newRule(ctx, b.render("induce"), 2, shown)
			if err != nil {
				return nil, err
			}
			if rule != "" && !restates(rule, s.Best.Text) {
				edits = append(edits, addition(rule, "instruction"))
			}
		}
		return edits, nil
	})}
}

// ruleMove adds a rule against each of the commonest mistakes, changes one rule, or drops one.
func ruleMove(*State) []Move { return []Move{editMove("rule", 1, proposeRules)} }

func proposeRules(ctx context.Context, s *State) (edits []edit, _ error) {
	wrong, err := s.screenMistakes(ctx)
	if err != nil {
		return nil, err
	}
	if len(wrong) == 0 {
		_, err = noCandidate("no learn row went wrong")
		return nil, err
	}
	groups, failed := groupMistakes(wrong), s.search.failedEdits
	b := brief{Text: excerpt(s.Best.Text), Feedback: s.Feedback, Tried: failed[max(0, len(failed)-2):]}
	for i := range s.proposals() / 2 {
		b.Groups = groups[i%len(groups):][:1]
		rule, err := s.newRule(ctx, b.render("rule"), 1, wrong)
		if err != nil {
			return nil, err
		}
		if rule != "" && !restates(rule, s.Best.Text) {
			edits = append(edits, addition(rule, b.Groups[0].Mistake))
		}
	}
	rules := s.editableRules()
	if len(rules) == 0 {
		return edits, nil
	}
	b.Name, b.Groups = rules[s.Rand.IntN(len(rules))], groups[:1]
	rule, err := s.newRule(ctx, b.render("change"), 1, wrong)
	if rule != "" {
		edits = append(edits, replacement(b.Name, rule))
	}
	return append(edits, replacement(rules[s.Rand.IntN(len(rules))], "")), err
}

// newRule returns the mutator's rule, or "" if it is in the text already or quotes a row that was shown.
func (s *State) newRule(ctx context.Context, request string, sentences int, shown []Outcome) (string, error) {
	rule, err := s.sentences(ctx, request, "instruction", sentences)
	if words.Contains(s.Best.Text, rule) || quotes(rule, s.Best.Text, shown) {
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
func (s *State) editableRules() []string {
	all := words.Sentences(s.Best.Text)
	if len(all) == 0 {
		return nil
	}
	return slices.DeleteFunc(all[1:], func(rule string) bool {
		return len(words.Find(rule)) < 3 || len(template.Used(rule, s.Best.InputNames())) > 0 || s.search.lostPassage(replacement(rule, "").apply(s.Best)) != ""
	})
}

func addition(rule, target string) edit {
	return edit{"added " + strconv.Quote(rule), []string{target}, func(p prompt.Prompt) prompt.Prompt { return withRule(p, rule) }}
}

// replacement changes a sentence of the text, or drops it if rule is "".
func replacement(old, rule string) edit {
	what := "changed " + strconv.Quote(old) + " to " + strconv.Quote(rule)
	if rule == "" {
		what = "dropped " + strconv.Quote(old)
	}
	return edit{what, []string{old}, func(p prompt.Prompt) prompt.Prompt {
		before, after, _ := strings.Cut(p.Text, old)
		if rule == "" && strings.HasSuffix(before, "\n") {
			after = strings.TrimPrefix(strings.TrimLeft(after, " "), "\n")
		} else if rule == "" {
			before = strings.TrimRight(before, " ")
		}
		p.Text = strings.TrimSpace(before + template.Escape(rule, p.InputNames()) + after)
		return p
	}}
}
