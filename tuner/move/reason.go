package move

import (
	"context"

	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

// reasonTokens has room for the three short sentences that a model is asked for.
const reasonTokens = 128

// withReasoning returns p's words alone, with reasoning. Examples of bare answers would teach the model to skip it.
func withReasoning(p prompt.Prompt) prompt.Prompt {
	p = prompts.WithoutRetrieval(prompts.ModelAlone(p).Uncalibrated())
	p.Examples, p.ReasonTokens = nil, reasonTokens
	return p
}

// alwaysReasonMove comes first, so that all other moves work on a prompt that reasons.
func alwaysReasonMove(s *climb.State) []climb.Move {
	if s.Settings.Reason != climb.ReasonAlways || prompts.AlwaysReasons(s.Best) {
		return nil
	}
	return []climb.Move{{Name: "reason", Turns: 1, Keep: climb.KeepAlways, Why: "as the settings ask", Propose: func(_ context.Context, s *climb.State) (prompt.Prompt, error) {
		s.Change = "reasoning before each answer"
		return withReasoning(s.Best), nil
	}}}
}

// reasonLast adds the move that tries reasoning after all others. It makes a row many times
// slower, so it is tried only where many rows are still wrong, and nothing follows it.
func reasonLast(s *climb.State, others []climb.Move) []climb.Move {
	switch {
	case s.Settings.Reason != climb.ReasonAuto || s.Settings.Plain:
		return others
	case prompts.AlwaysReasons(s.Best) && s.Tries("reason") > 0 && len(s.Feedback) == 0:
		return nil
	case prompts.AlwaysReasons(s.Best), !s.HeldOut, s.MeanScore() >= goodEnough && !s.Start.Reasons():
		return others
	}
	return append(others, climb.Move{Name: "reason", Turns: 1, Last: true, Propose: proposeReasoning})
}

// proposeReasoning gives up after a few rows, unless reasoning beats the starting prompt on them and
// is not clearly behind the best, which has been fitted. The race shares those rows' reasoning.
func proposeReasoning(ctx context.Context, s *climb.State) (prompt.Prompt, error) {
	p := withReasoning(s.Best)
	s.Change = "reasoning before each answer"
	if err := s.Preview(ctx, p, !s.Start.Reasons()); err != nil {
		return p, err
	}
	if s.Training.CanCalibrate(s.Best) {
		p = prompts.WithCalibration(p)
	}
	if len(s.Best.Sources) > 0 {
		p = prompts.WithSources(p, s.Best.Sources, prompt.StageModel)
	} else if prompts.Calibrated(p) && s.Settings.TrainsClassifier() {
		p = prompts.WithSources(p, nil, prompt.StageModel)
	}
	return p, nil
}
