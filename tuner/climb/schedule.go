package climb

import "cmp"

// A schedule decides whose turn it is, from how each move has fared.
type schedule struct {
	failures map[[2]string]int // by move: failures less successes
}

// next returns the move that has paid best of those with turns left. Among
// equals, the first goes first.
func (s schedule) next(moves []Move) (best Move, found bool) {
	for _, move := range moves {
		switch {
		case s.failures[move.key()] >= cmp.Or(move.Turns, 3):
		case !found, best.Last && !move.Last, best.Last == move.Last && s.failures[move.key()] < s.failures[best.key()]:
			best, found = move, true
		}
	}
	return best, found
}

func (s *schedule) record(move Move, kept bool) {
	if s.failures == nil {
		s.failures = map[[2]string]int{}
	}
	if kept {
		s.failures[move.key()]--
	} else {
		s.failures[move.key()]++
	}
}

func (m Move) key() [2]string { return [2]string{m.Name, m.Of} }
