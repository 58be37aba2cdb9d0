package train

import (
	"context"

	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
)

// onlyEdit makes the search one step: the start gets the edit's words whatever they score, and all
// that it had fitted is fitted again. Nothing else changes, so the verdict is on the words.
func (s *trainer) onlyEdit(edit climb.HandEdit) {
	s.Finish, s.NoModel = nil, nil
	if edit.Refit {
		s.Finish = s.refit
	}
	s.Moves = func(state *climb.State) []climb.Move {
		if state.Tries(climb.MoveEdit) > 0 {
			return nil
		}
		return []climb.Move{{Name: climb.MoveEdit, Keep: climb.KeepAlways, Why: "as you wrote it", Propose: func(context.Context, *climb.State) (prompt.Prompt, error) {
			p := s.start
			p.Text, p.Turns = edit.Text, edit.Turns
			return p, nil
		}}}
	}
}
