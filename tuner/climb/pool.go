package climb

import (
	"cmp"
	"slices"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/tuner/measure"
)

// A pool holds wordings that were scored, each with its score on every row that it met. One that
// lost may still get rows right that the best gets wrong, and is then worth merging with it.
type pool []*member

type member struct {
	key    string
	texts  Texts
	scores map[poolRow]float64
	merged bool
}

// A poolRow is a place in the screen's rows or in the validation rows.
type poolRow struct {
	screen bool
	place  int
}

func (p pool) find(texts Texts) *member {
	key := value.JSON(texts)
	if at := slices.IndexFunc(p, func(m *member) bool { return m.key == key }); at >= 0 {
		return p[at]
	}
	return nil
}

// remember adds some texts' outcomes on the first rows of the screen, or of the race, to the pool.
func (s *Search) remember(texts Texts, outcomes []measure.Outcome, screen bool) {
	m := s.pool.find(texts)
	if m == nil {
		m = &member{key: value.JSON(texts), texts: texts, scores: map[poolRow]float64{}}
		s.pool = append(s.pool, m)
	}
	for place, o := range outcomes {
		if !o.Unscored {
			m.scores[poolRow{screen, place}] = o.Score
		}
	}
}

// merit is what m wins over the best on their shared rows, less half of what it loses, or 0 if it wins under two rows.
func (m *member) merit(best *member) float64 {
	var won, lost int // in thousandths, so that the order of the sum does not matter
	for row, score := range m.scores {
		if other, shared := best.scores[row]; shared {
			lead := int(1000 * (score - other))
			won, lost = won+max(0, lead), lost+max(0, -lead)
		}
	}
	if won < 2000 {
		return 0
	}
	return float64(won) - float64(lost)/2
}

// Rival returns the wording that does most on rows where the best does worse, or nil. Those for
// which usable is false are passed over, and so is one that has been given to [State.Merged].
func (s *State) Rival(usable func(Texts) bool) Texts {
	best := s.search.pool.find(s.Texts)
	if best == nil {
		return nil
	}
	rivals := slices.DeleteFunc(slices.Clone(s.search.pool), func(m *member) bool { return m.merged || m.merit(best) <= 0 || !usable(m.texts) })
	if len(rivals) == 0 {
		return nil
	}
	return slices.MaxFunc(rivals, func(a, b *member) int { return cmp.Compare(a.merit(best), b.merit(best)) }).texts
}

// Merged records that a rival has had its turn.
func (s *State) Merged(rival Texts) {
	if m := s.search.pool.find(rival); m != nil {
		m.merged = true
	}
}
