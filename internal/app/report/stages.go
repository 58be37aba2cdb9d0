package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// NoModelMethods names a result's methods that need no chat model, the best first.
func NoModelMethods(r tuner.Result) []string {
	return slices.SortedFunc(maps.Keys(r.NoModel), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.NoModel[b], r.NoModel[a]), cmp.Compare(a, b))
	})
}

// NeedsNoChat reports whether a prompt answers from its fitted sources alone.
func NeedsNoChat(p prompt.Prompt) bool {
	return len(p.Stages) == 1 && p.Stages[0].Name == prompt.StageFitted
}

// ModelAdds sets a result against the best method that needs no chat model, or
// returns "" if there is none. It is bad news if that method was the better buy.
func ModelAdds(r tuner.Result) (text string, badNews bool) {
	const noChat = "This version needs no chat model: what was fitted on your rows answers alone."
	var method string
	if methods := NoModelMethods(r); len(methods) > 0 {
		method = methods[0]
	}
	switch gain := r.Best.Score - r.NoModel[method]; {
	case NeedsNoChat(r.Prompt) && gain < 0:
		return fmt.Sprintf("%s On these rows, %q scores %s more.", noChat, method, say.Score(-gain)), false
	case NeedsNoChat(r.Prompt):
		return noChat, false
	case method == "" || r.ScoredOn != catalog.OnTest: // the classifiers alone are scored only on test rows
		return "", false
	case gain > 0:
		return fmt.Sprintf("On these rows the model adds %s to the best method without it, %q.", say.Score(gain), method), false
	case gain == 0:
		return fmt.Sprintf("With no model, %q equals the tuned prompt, so on these rows the model adds nothing. A larger one may do better.", method), true
	}
	return fmt.Sprintf("With no model, %q beats the tuned prompt, so on these rows the model adds nothing. A larger one may do better.", method), true
}

// Stage says what a stage answers from.
func Stage(name string) string {
	return map[string]string{
		prompt.StageFitted: "no chat call", prompt.StageModel: "asks the model", prompt.StageReasoned: "has the model reason first",
		prompt.StageEscalated: "asks the larger model",
	}[name]
}

// Share returns the share of a measure's rows that a stage answered: "64%".
func Share(stage tuner.StageMeasure, of tuner.Measure) string {
	var rows int
	for _, s := range of.Stages {
		rows += s.Rows
	}
	return fmt.Sprintf("%.0f%%", 100*float64(stage.Rows)/float64(rows))
}

// Coverage says how many rows were answered without being marked unsure, and how
// many of those are wrong. It returns "" if there is no limit and no row is unsure.
func Coverage(m tuner.Measure, limit *prompt.ErrorLimit) string {
	var unsure int
	for _, o := range m.Outcomes {
		if o.Answer.Unsure {
			unsure++
		}
	}
	coverage, measured := m.Metrics["coverage"]
	if !measured || limit == nil && unsure == 0 {
		return ""
	}
	text := fmt.Sprintf("Unsure of %s of %s: coverage is %s", say.Number(unsure), say.Count(len(m.Outcomes), "row"), say.Score(coverage))
	if coverage > 0 {
		text += fmt.Sprintf(", and the error on the covered rows (covered_error) is %s", say.Score(m.Metrics["covered_error"]))
	}
	switch {
	case limit == nil:
		return text + "."
	case limit.MinConfidence > 1:
		return fmt.Sprintf("%s. An error of at most %v could not be promised, so every answer is unsure.", text, limit.Rate)
	}
	return fmt.Sprintf("%s. The limit is %v.", text, limit.Rate)
}
