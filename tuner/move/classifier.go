package move

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

// classifierMoves returns the first move that is due of two: answering from a classifier or tagger
// alone, which costs no call, and combining it with the model.
func classifierMoves(s *climb.State) []climb.Move {
	if !s.Settings.TrainsClassifier() {
		return nil
	}
	sources := s.Training.Sources()
	switch {
	case len(sources) == 0 || prompts.JoinsModel(s.Best) && sameSources(s.Best.Sources, sources):
		return nil
	case s.Tries("fit") == 0 && !prompts.AlwaysReasons(s.Best) && len(s.Best.Stages) == 0 && prompts.Covers(s.Best, sources) && confidenceKeep(s, climb.KeepIfBetter) != climb.KeepAlways:
		return []climb.Move{{Name: "fit", Turns: 1, Free: true, Essential: true, Holds: prompts.DescribeSources, Propose: func(_ context.Context, s *climb.State) (prompt.Prompt, error) {
			s.Change = "without the model"
			return prompts.WithSources(s.Best.Uncalibrated(), sources, prompt.StageFitted), nil
		}}}
	}
	turns := 1
	if !s.Best.AsksModel() && s.Best.Shape() != prompt.OneLabel && len(s.Best.Examples) == 0 && s.Settings.Shots >= 0 {
		turns = 2 // a model that adds nothing as it is gets a try with examples
	}
	return []climb.Move{{Name: "join", Turns: turns, Essential: true, Holds: prompts.DescribeSources, Keep: confidenceKeep(s, climb.KeepIfNoWorse), Propose: func(ctx context.Context, s *climb.State) (p prompt.Prompt, err error) {
		p, s.Change = prompts.ModelAlone(s.Best), "the model's answer"
		if p.Shape() == prompt.OneLabel && s.Training.CanCalibrate(s.Best) && !prompts.Calibrated(p) {
			p, err = calibrate(ctx, s, p)
		} else if turns > 1 && s.Tries("join") > 0 {
			p, err = withExamples(ctx, s, p, firstShots(p), nil)
			s.Change += ", after " + say.Count(len(p.Examples), "example")
		}
		s.Change = "combined with " + s.Change
		return prompts.WithSources(p, sources, prompt.StageModel), err
	}}}
}

func sameSources(a, b []prompt.Source) bool {
	return slices.EqualFunc(a, b, func(a, b prompt.Source) bool { return a.Kind == b.Kind && a.Field == b.Field })
}
