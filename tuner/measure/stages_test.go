package measure

import (
	"slices"
	"testing"

	"github.com/prompttune/prompttune/prompt"
)

func TestAnUnusableReplyAfterReasoningCountsAgainstThatStage(t *testing.T) {
	got := byStage([]Outcome{
		{Answer: prompt.Answer{Stage: prompt.StageReasoned, Reason: "It names a price."}, Score: 1},
		{Answer: prompt.Answer{Problem: "the reply names no label", Reason: "It is hard to say."}},
	})
	if want := []StageMeasure{{Name: prompt.StageReasoned, Rows: 2, Score: 0.5}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
