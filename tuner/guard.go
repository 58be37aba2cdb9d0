package tuner

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/words"
	"github.com/prompttune/prompttune/prompt"
)

// guardMove is for jobs that edit their input, as the references show by staying
// close to it. A reply that strays further than nearly any reference does is
// taken for an invention, and the input is left as it was. The requests are the
// best prompt's own, so the move costs the model nothing.
func guardMove(s *State) []Move {
	rows := answered(s.Best, s.Learn)
	if s.Settings.Plain || s.Best.MinOverlap > 0 || len(s.Best.InputNames()) > 1 || len(rows) < 16 {
		return nil
	}
	overlaps := make([]float64, len(rows))
	for i, row := range rows {
		overlaps[i] = words.Overlap(row.Want[dataset.Answer], words.Join(row.Input))
	}
	slices.Sort(overlaps)
	least := math.Floor(100*overlaps[len(overlaps)/20]) / 100
	if least < 0.4 {
		return nil
	}
	// It waits for the other moves: with the guard on, a weak prompt is hard to tell from a good one.
	return []Move{{Name: "guard", Turns: 1, Last: true, Propose: func(_ context.Context, s *State) (prompt.Prompt, error) {
		p := s.Best
		p.MinOverlap = least
		s.change = fmt.Sprintf("the input kept where a reply shares under %.0f%% of its words", 100*least)
		return p, nil
	}}}
}
