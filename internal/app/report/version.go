package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// Example returns an example's input and its answer.
func Example(e prompt.Example) (input, answer string) {
	var inputs []string
	for _, name := range slices.Sorted(maps.Keys(e.Input)) {
		if len(e.Input) == 1 {
			inputs = append(inputs, e.Input[name])
		} else {
			inputs = append(inputs, name+": "+e.Input[name])
		}
	}
	if answer = e.Answer; answer == "" {
		answer = "{}"
	}
	if len(e.Fields) > 0 {
		answer = value.JSON(e.Fields)
	}
	return strings.Join(inputs, "; "), answer
}

// Rows says what a score was measured on, as in "120 test rows".
func Rows(s catalog.Score) string {
	if s.Rows == 0 {
		return s.ScoredOn + " rows"
	}
	return say.Count(s.Rows, s.ScoredOn+" row")
}

// Parts lists what a prompt holds beside its text and examples. Unless full is set, it leaves out
// the weights and hashes of what was fitted, which [HowItAnswers] puts in sentences.
func Parts(p prompt.Prompt, full bool) []prompt.Part {
	if !full {
		p, _ = p.Portable(prompt.AsSummary)
	}
	return p.Parts()
}

// HowItAnswers says in sentences what happens to a row that a version is given, and how many rows reach the model.
func HowItAnswers(v catalog.Version) (sentences []string) {
	p := v.Prompt
	add := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if p.IsProgram() {
		add("Your own program answers it, with these texts in its files. To put them there, use export --format source.")
		return sentences
	}
	stages := p.Stages
	if len(stages) == 0 {
		stages = []prompt.Stage{{Name: prompt.StageModel}}
	}
	for i, stage := range stages {
		which, combined := "For the rest", ""
		if i == 0 {
			which = "For every row"
		}
		if len(stage.Stacks) > 0 && slices.ContainsFunc(p.Sources, func(s prompt.Source) bool { return weighed(p, s) }) {
			combined = ", and its answer is combined with that of " + map[bool]string{true: trained(p), false: "the " + trainedNoun(p)}[i == 0]
		}
		switch when := whenSure(stage, i == len(stages)-1) + shareOf(v, stage.Name); stage.Name {
		case prompt.StageFitted:
			add("%s answers%s.", Capital(trained(p)), cmp.Or(when, " every row"))
		case prompt.StageModel:
			add("%s %s is asked%s%s%s.", which, v.Model, shown(p), combined, shareOf(v, stage.Name))
		case prompt.StageReasoned:
			add("Where that is still in doubt, the model reasons first and answers again%s.", shareOf(v, stage.Name))
		case prompt.StageEscalated:
			add("Where that is still in doubt, %s is asked%s.", stage.Model, shareOf(v, stage.Name))
		}
	}
	if p.Calibration != nil && p.Calibration.Grades != nil {
		add("The model's grade is then fitted to the scale of the people who graded your rows.")
		if compared := p.Calibration.Grades.Compared; len(compared) > 0 {
			add("The likeness of %s counts as evidence too.", strings.Join(compared, " and "))
		}
	} else if _, _, calibrated := p.FittedOn(); calibrated {
		add("The model's answer is read from the probabilities of its first tokens, by weights trained on your rows (a calibration).")
	}
	if p.NeedsNoChat() {
		add("No row reaches %s, so the text is never sent.", v.Model)
	}
	if limit := p.ErrorLimit; p.NeverSure() {
		add("Every answer is marked unsure, since an error of at most %.3g%% could not be promised.", 100*limit.Rate)
	} else if limit != nil {
		add("An answer that is less than %s sure is marked unsure, so that at most %.3g%% of the others are wrong.", Percent(limit.MinConfidence), 100*limit.Rate)
	}
	return sentences
}

func trainedNoun(p prompt.Prompt) string {
	if p.Shape() == prompt.FieldValues {
		return "tagger"
	}
	return "classifier"
}

// trained names what a prompt has that answers with no chat call.
func trained(p prompt.Prompt) string {
	if p.Shape() == prompt.FieldValues {
		return "a tagger trained to pick each value out of the text"
	}
	var from []string
	for _, source := range p.Sources {
		if !weighed(p, source) { // it is held only to tell what is out of scope
			continue
		}
		if source.Model != "" {
			from = append(from, "embeddings (by "+source.Model+")")
		} else {
			from = append(from, "words")
		}
	}
	return "a classifier trained on your rows' " + strings.Join(from, " and ")
}

// weighed reports whether a source has a say in any answer.
func weighed(p prompt.Prompt, source prompt.Source) bool {
	return slices.ContainsFunc(p.Stages, func(stage prompt.Stage) bool {
		return slices.ContainsFunc(stage.Stacks, func(stack prompt.Stack) bool { return stack.Weights[source.Kind] != 0 })
	})
}

func whenSure(stage prompt.Stage, last bool) string {
	switch {
	case last:
		return ""
	case len(stage.Stacks) == 1:
		return " when it is at least " + Percent(stage.Stacks[0].MinConfidence) + " sure"
	}
	return " when it is sure of every field"
}

// shown says what the model gets beside the text.
func shown(p prompt.Prompt) string {
	var extras []string
	if n := len(p.Tools); n > 0 {
		extras = append(extras, say.Count(n, "tool")+" to call")
	}
	if n := len(p.Examples); n > 0 {
		extras = append(extras, say.Count(n, "example"))
	}
	if p.Retrieval != nil {
		extras = append(extras, "the "+say.Count(p.Retrieval.Count, "stored row")+" most like it")
	}
	if p.ReasonTokens > 0 {
		extras = append(extras, "room to reason first")
	}
	if len(extras) == 0 {
		return ""
	}
	return ", with " + strings.Join(extras, " and ")
}

// shareOf says what share of a version's test rows a stage answered, if that is known and there are several.
func shareOf(v catalog.Version, stage string) string {
	s := v.Score()
	if s == nil || len(s.Stages) == 0 || len(v.Prompt.Stages) < 2 {
		return ""
	}
	return fmt.Sprintf(": %s of %s", Percent(float64(s.Stages[stage])/float64(max(1, s.Rows))), Rows(*s))
}
