package train

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// The starting prompt's score on the validation rows is a floor: no run ends below it.

// fallsBelowStart reports whether answering a question by a stage's own decisions, in place of
// the later stages', would get fewer validation rows right than both they and the starting prompt do.
func (k *knownRows) fallsBelowStart(field string, l trainedStage, own, later []decision) bool {
	var byOwn, byLater, byStart int
	count := map[bool]int{true: 1}
	for row, pred := range l.predictions {
		if pred.place < len(k.Validation) {
			start := k.Steps[0].Outcomes[pred.place]
			byStart += count[start.Score == 1 || field != "" && start.FieldRight(field)]
			byOwn, byLater = byOwn+count[own[row].right], byLater+count[later[row].right]
		}
	}
	return byOwn < min(byStart, byLater)
}

// restoreStart goes back to the starting prompt if the best scores below it. That can happen only where
// a candidate was kept because the settings ask for reasoning or a confidence, and no later move made up for it.
func (s *trainer) restoreStart(ctx context.Context) error {
	last := s.Steps[len(s.Steps)-1]
	escalates := last.Kept && slices.ContainsFunc(last.Prompt.Stages, func(stage prompt.Stage) bool { return stage.Name == prompt.StageEscalated })
	if escalates || !s.BelowStart(s.Best.Outcomes) { // the outcomes are from before the larger model was asked
		return nil
	}
	step, owed := s.Steps[0], "a confidence"
	if s.Settings.Reason == climb.ReasonAlways && !prompts.AlwaysReasons(s.start) {
		owed = "reasoning"
	}
	kept := len(s.Steps)
	for !s.Steps[kept-1].Kept {
		kept--
	}
	s.Note("With %s the prompt scored %s, and the starting prompt %s, so the run ends with the starting prompt. If you need %[1]s more than the score, use the version of step %[4]d.",
		owed, say.Score(s.Best.Score), say.Score(step.Score), kept)
	step.Move, step.Reason, step.Gain = "restore", "back to the starting prompt, which scored higher", step.Score-s.Best.Score
	if s.Settings.MaxError > 0 && !prompts.HasConfidence(s.start) {
		step.Prompt = s.withLimitOnAll(step.Prompt)
	}
	if err := s.Record(climb.NewScored(step, s.Candidate(step.Prompt))); err != nil || !s.Settings.NeedsConfidence() || !prompts.HasConfidence(s.start) {
		return err
	}
	return s.refit(ctx)
}

// withLimitOnAll holds the starting prompt, whose answers have no confidence, to the error limit: all of them are sure, or none.
func (s *trainer) withLimitOnAll(p prompt.Prompt) prompt.Prompt {
	decisions := lists.Map(s.Steps[0].Outcomes, func(o measure.Outcome) decision {
		return decision{Decision: evidence.Decision{Probabilities: []float64{1}}, right: o.Score == 1}
	})
	limit, note := s.errorLimit(map[string][]decision{"": decisions}, s.Validation)
	if note == "" {
		limit.MinConfidence = 0
	}
	s.noteLimit(note)
	if p.ErrorLimit = limit; len(p.Stages) == 0 {
		p.Stages = []prompt.Stage{{Name: prompt.StageModel}}
	}
	return p
}
