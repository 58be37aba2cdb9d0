package move

import (
	"context"

	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

// cutMove is for jobs whose references are mostly their inputs less one span of
// words. A small model that cannot write such an edit can still point at the span.
func cutMove(s *climb.State) []climb.Move {
	rows := prompts.Answered(s.Best, s.Learn)
	if s.Tries("cut") > 0 || s.Settings.Plain || prompts.Cuts(s.Best) || prompts.AlwaysReasons(s.Best) || len(s.Best.InputNames()) > 1 || len(rows) < 16 {
		return nil
	}
	deletions := prompts.DeletionsOf(s.Best, rows)
	if 3*len(deletions) < 2*len(rows) || 4*len(prompts.WithSpans(deletions)) < len(rows) {
		return nil
	}
	return []climb.Move{{Name: "cut", Propose: func(ctx context.Context, s *climb.State) (prompt.Prompt, error) {
		p, _ := s.Best.Portable(prompt.AsText)
		p.Cut = prompts.CutLimits(deletions)
		s.Change = "the model only names the words to cut"
		return withExamples(ctx, s, p, firstShots(p), nil)
	}}}
}
