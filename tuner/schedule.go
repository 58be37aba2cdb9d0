package tuner

import "cmp"

// A schedule decides whose turn it is, from how each move has fared.
type schedule struct {
	debt map[string]int // by move: failures less successes
}

// next returns the move that has paid best of those with turns left. Among
// equals, the first goes first.
func (s schedule) next(moves []Move) (best Move, found bool) {
	for _, move := range moves {
		switch {
		case s.debt[move.Name] >= cmp.Or(move.Turns, 3):
		case !found, best.Last && !move.Last, best.Last == move.Last && s.debt[move.Name] < s.debt[best.Name]:
			best, found = move, true
		}
	}
	return best, found
}

func (s *schedule) record(move string, kept bool) {
	if s.debt == nil {
		s.debt = map[string]int{}
	}
	if kept {
		s.debt[move]--
	} else {
		s.debt[move]++
	}
}
