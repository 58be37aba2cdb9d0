package prompt_test

import (
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

func stacked(weight float64) prompt.Prompt {
	return prompt.Prompt{
		Labels: []prompt.Label{{Name: bugReply.Text}, {Name: "praise"}, {Name: "question"}},
		Stages: []prompt.Stage{{Name: prompt.StageModel, Digest: "abc", Stacks: []prompt.Stack{{Weights: map[string]float64{"reply": weight}}}}},
	}
}

func TestAnswersOfAChangedModelAreUnsure(t *testing.T) {
	for name, p := range map[string]prompt.Prompt{"calibrated": calibrated(), "stacked": stacked(1)} {
		for digest, changed := range map[string]bool{"abc": false, "new": true} {
			got, err := p.Run(t.Context(), named{info: llm.Info{Name: p.Text, Digest: digest}}, content("x"))
			if err != nil || got.Unsure != changed || (got.Warning != "") != changed || !p.CanBeUnsure() {
				t.Errorf("%s on the digest %s: %s, %v", name, digest, value.JSON(got), err)
			}
		}
	}
	if stored := value.JSON(stacked(1)); !strings.HasPrefix(stored, `{"format":3,`) {
		t.Errorf("stored as %s", stored)
	}
}

func TestALabelThatIsLikelierWrongThanRightIsUnsure(t *testing.T) {
	for weight, unsure := range map[float64]bool{0.2: true, 0.3: false} { // confidences of .48 and .55
		if got, err := stacked(weight).Run(t.Context(), named{}, content("x")); err != nil || got.Unsure != unsure {
			t.Errorf("%s, %v", value.JSON(got), err)
		}
	}
}
