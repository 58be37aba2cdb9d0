package prompts

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/prompt"
)

// ModelAlone returns p as a prompt that takes the model's answer as it is.
func ModelAlone(p prompt.Prompt) prompt.Prompt {
	p.Sources, p.Stages, p.ErrorLimit = nil, nil, nil
	return p
}

// AskingModel returns p with the model joined to its sources, if it does not ask the model already.
func AskingModel(p prompt.Prompt) prompt.Prompt {
	if p.AsksModel() {
		return p
	}
	return WithSources(p, p.Sources, prompt.StageModel)
}

// WithSources returns p with some sources and one stage, all yet to be fitted.
func WithSources(p prompt.Prompt, sources []prompt.Source, stage string) prompt.Prompt {
	p.Sources, p.Stages, p.ErrorLimit = sources, []prompt.Stage{{Name: stage}}, nil
	return p
}

// JoinsModel reports whether p has a stage that weighs the model's replies.
func JoinsModel(p prompt.Prompt) bool { return len(p.Stages) > 0 && p.AsksModel() }

// IgnoresModel reports whether p asks the model, and gives its replies no say in any of several labels or fields.
func IgnoresModel(p prompt.Prompt) bool {
	return p.Shape() != prompt.OneLabel && JoinsModel(p) && Covers(p, p.Sources) && !slices.ContainsFunc(p.Stages, func(stage prompt.Stage) bool {
		return slices.ContainsFunc(stage.Stacks, func(stack prompt.Stack) bool { return stack.Weights[evidence.Reply] > 0 })
	})
}

// Covers reports whether sources have an opinion on every question of p's.
func Covers(p prompt.Prompt, sources []prompt.Source) bool {
	return !slices.ContainsFunc(QuestionsOf(p), func(field string) bool {
		return !slices.ContainsFunc(sources, func(s prompt.Source) bool { return s.Field == field })
	})
}

// QuestionsOf returns what p has to decide: its fields, or "" for its label.
func QuestionsOf(p prompt.Prompt) []string {
	if p.Shape() == prompt.FieldValues {
		return p.FieldNames()
	}
	return []string{""}
}

// StackOf returns a stage's weights for a field, or for the label if field is "".
func StackOf(stage prompt.Stage, field string) prompt.Stack {
	for _, stack := range stage.Stacks {
		if stack.Field == field {
			return stack
		}
	}
	return prompt.Stack{}
}

// usesSource reports whether any of p's stages gives a source a weight.
func usesSource(p prompt.Prompt, source prompt.Source) bool {
	return slices.ContainsFunc(p.Stages, func(stage prompt.Stage) bool { return StackOf(stage, source.Field).Weights[source.Kind] > 0 })
}

// UsedSources returns those of p's sources that some stage gives a weight, or that know which texts are out
// of scope. If that leaves none, the first stays, since it still tells which texts are unfamiliar.
func UsedSources(p prompt.Prompt) (used []prompt.Source) {
	for _, field := range QuestionsOf(p) {
		own := slices.DeleteFunc(slices.Clone(p.Sources), func(s prompt.Source) bool { return s.Field != field })
		weighed := slices.DeleteFunc(slices.Clone(own), func(s prompt.Source) bool { return !usesSource(p, s) && s.Familiar == nil })
		if len(weighed) == 0 {
			weighed = own[:min(1, len(own))]
		}
		used = append(used, weighed...)
	}
	return used
}

// TitleOf names the kinds of some sources, as in "words and embeddings".
func TitleOf(sources []prompt.Source) string {
	var titles []string
	for _, source := range sources {
		titles = append(titles, evidence.Kinds[source.Kind].Title)
	}
	return strings.Join(slices.Compact(titles), " and ")
}

// DescribeSources says what p has trained on the rows, as in "a classifier on words and embeddings".
func DescribeSources(p prompt.Prompt) string {
	if len(p.Fields) > 0 {
		return "a tagger that finds values in the text"
	}
	used := slices.DeleteFunc(slices.Clone(p.Sources), func(s prompt.Source) bool { return !usesSource(p, s) })
	switch {
	case len(p.Stages[0].Stacks) == 0: // a candidate that was dropped early has no weights
		used = p.Sources
	case len(used) == 0:
		return "a check for rows unlike yours"
	}
	return "a classifier on " + TitleOf(used)
}
