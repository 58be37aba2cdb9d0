package report_test

import (
	"slices"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/prompt"
)

func TestAVersionSaysWhatHappensToARow(t *testing.T) {
	stacks := []prompt.Stack{{MinConfidence: 0.9, Weights: map[string]float64{"words": 1}}}
	fitted, model := prompt.Stage{Name: prompt.StageFitted, Stacks: stacks}, prompt.Stage{Name: prompt.StageModel, Stacks: stacks}
	scores := []catalog.Score{{ScoredOn: catalog.OnTest, Rows: 40, Stages: map[string]int{prompt.StageFitted: 30, prompt.StageModel: 10}}}
	for name, c := range map[string]struct {
		stages []prompt.Stage
		want   []string
	}{
		"the model alone": {nil, []string{"For every row small is asked."}},
		"a classifier alone": {[]prompt.Stage{fitted}, []string{
			"A classifier trained on your rows' words answers every row.",
			"No row reaches small, so the text is never sent.",
		}},
		"a classifier first": {[]prompt.Stage{fitted, model}, []string{
			"A classifier trained on your rows' words answers when it is at least 90% sure: 75% of 40 test rows.",
			"For the rest small is asked, and its answer is combined with that of the classifier: 25% of 40 test rows.",
		}},
	} {
		v := catalog.Version{Model: "small", Scores: scores}
		v.Prompt = prompt.Prompt{Text: "Classify.", Labels: []prompt.Label{{Name: "a"}, {Name: "b"}}, Stages: c.stages}
		if c.stages != nil {
			v.Prompt.Sources = []prompt.Source{{Kind: "words"}, {Kind: "embedding", Model: "without a weight"}}
		}
		if got := report.HowItAnswers(v); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
