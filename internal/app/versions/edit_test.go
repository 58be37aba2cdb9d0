package versions

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/prompt"
)

func TestANewTextKeepsTheClassifierAndNamesWhatGoes(t *testing.T) {
	fitted := prompt.Stage{Name: prompt.StageFitted, Stacks: []prompt.Stack{{Weights: map[string]float64{"words": 1}, MinConfidence: 0.9}}}
	joined := prompt.Stage{Name: prompt.StageModel, Stacks: []prompt.Stack{{Weights: map[string]float64{"words": 1, "reply": 2}}}}
	larger := prompt.Stage{Name: prompt.StageEscalated, Model: "large", Stacks: joined.Stacks}
	for _, c := range []struct {
		stages, want []prompt.Stage
		keepsLimit   bool
		warned       []string
	}{
		{[]prompt.Stage{fitted, joined, larger}, []prompt.Stage{fitted, {Name: prompt.StageModel}}, false, []string{"weights that combine", "asks large", "error limit of 0.05"}},
		{[]prompt.Stage{joined}, nil, false, []string{"the classifiers trained on your rows", "error limit"}},
		{[]prompt.Stage{fitted}, []prompt.Stage{fitted}, true, []string{"never asks the model"}},
	} {
		parent := catalog.Version{Name: "t", Model: "m", Number: 1, Prompt: prompt.Prompt{
			Text: "Old.", Labels: []prompt.Label{{Name: "a"}, {Name: "b"}}, Sources: make([]prompt.Source, 1), Stages: c.stages, ErrorLimit: &prompt.ErrorLimit{Rate: 0.05},
		}}
		v, warnings, err := Edit{Name: "t", From: "t@1", Text: "New."}.Version(t.Context(), func(context.Context, string, string) (catalog.Version, error) { return parent, nil })
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, v.Prompt.Stages); diff != "" || len(v.Prompt.Sources) != min(1, len(c.want)) || (v.Prompt.ErrorLimit != nil) != c.keepsLimit {
			t.Errorf("from %v: %+v\n%s", c.stages, v.Prompt, diff)
		}
		for _, want := range c.warned {
			if !strings.Contains(strings.Join(warnings, "\n"), want) {
				t.Errorf("no %q in %q", want, warnings)
			}
		}
	}
}
