package move

import (
	"context"

	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

// calibrateMove reads the label through a calibration.
func calibrateMove(s *climb.State) []climb.Move {
	if !s.Training.CanCalibrate(s.Best) || s.Best.Calibration != nil {
		return nil
	}
	move := climb.Move{Name: "calibrate", Turns: 2, Propose: func(ctx context.Context, s *climb.State) (prompt.Prompt, error) {
		return calibrate(ctx, s, s.Best)
	}}
	move.Keep = confidenceKeep(s, climb.KeepIfBetter)
	return []climb.Move{move}
}

// calibrate returns p with a calibration. The first try also brings examples: they
// cost only a cached prefix, and the calibration reads far more from a model that has seen some.
func calibrate(ctx context.Context, s *climb.State, p prompt.Prompt) (prompt.Prompt, error) {
	first := p.Calibration == nil && s.Tries("calibrate") == 0
	p, s.Change = prompts.WithCalibration(p), "the model's probabilities for each label"
	if p.Graded {
		s.Change = "the model's grades fitted to people's"
	}
	if len(p.Examples) > 0 || !first {
		return p, nil
	}
	p, err := withExamples(ctx, s, p, firstShots(p), nil)
	if len(p.Examples) > 0 {
		s.Change += ", after " + say.Count(len(p.Examples), "example")
	}
	return p, err
}

// confidenceKeep returns when to keep a candidate that gives answers a confidence:
// always, if the best has none and the search owes one, and otherwise as usual.
func confidenceKeep(s *climb.State, usual climb.KeepRule) climb.KeepRule {
	if s.Training.NeedsConfidence() && !prompts.HasConfidence(s.Best) {
		return climb.KeepAlways
	}
	return usual
}
