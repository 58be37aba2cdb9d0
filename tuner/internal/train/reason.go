package train

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

// beforeReasoning returns the calibrated prompt that reasoning was found to beat, if there is
// one, and its stage. That can answer the rows that it is sure of. Its replies are all paid for.
func (s *trainer) beforeReasoning(ctx context.Context, p prompt.Prompt) (direct prompt.Prompt, _ []trainedStage, err error) {
	kept := slices.DeleteFunc(slices.Clone(s.Steps), func(step climb.Step) bool { return !step.Kept })
	if len(kept) < 2 || !prompts.AlwaysReasons(p) || s.Settings.Reason != climb.ReasonAuto || s.Settings.Escalate != nil {
		return direct, nil, nil
	}
	if direct = kept[len(kept)-2].Prompt; prompts.AlwaysReasons(direct) || direct.Calibration == nil || !direct.AsksModel() {
		return direct, nil, nil
	}
	direct, seen, err := s.repliesOf(ctx, direct)
	if err == nil {
		direct, err = s.fitOnReplies(ctx, direct, seen)
	}
	if err != nil {
		return direct, nil, err
	}
	l, err := s.knownRows().trainStage(ctx, p, prompt.StageModel, s.predictionsOf(direct, seen))
	return direct, []trainedStage{l}, err
}

// reasoningWhenUnsure joins a prompt that answers directly and one that reasons, whose stages
// hold one named reasoned. Of the two, it keeps only what those stages use.
func reasoningWhenUnsure(direct, p prompt.Prompt) prompt.Prompt {
	at := slices.IndexFunc(p.Stages, func(s prompt.Stage) bool { return s.Name == prompt.StageReasoned })
	if at >= 0 && !p.AsksModel() {
		p.Stages[at].Name = prompt.StageModel
		return p
	}
	if at >= 0 {
		p.Stages[at].ReasonTokens, p.Stages[at].Calibration = p.ReasonTokens, p.Calibration
	}
	direct.Sources, direct.Stages = p.Sources, p.Stages
	return direct
}
