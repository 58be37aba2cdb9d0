package move

import (
	"context"

	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
)

// enforceMove holds the replies of a prompt that was taken as it is to the task's labels or fields.
func enforceMove(s *climb.State) []climb.Move {
	if s.Settings.TextOnly || s.Best.Enforce || s.Best.HasOwnFormat() || !s.Best.Shape().IsListed() {
		return nil
	}
	return []climb.Move{{Name: "enforce", Turns: 1, Propose: func(_ context.Context, s *climb.State) (prompt.Prompt, error) {
		p := s.Best
		p.Enforce, s.Change = true, "replies held to the answer's format"
		return p, nil
	}}}
}
