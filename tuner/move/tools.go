package move

import (
	"slices"

	"github.com/prompttune/prompttune/tuner/climb"
)

// ForTools returns the moves for a prompt that calls tools.
func ForTools(s *climb.State) []climb.Move {
	return slices.Concat(ruleMove(s), examplesMove(s))
}
