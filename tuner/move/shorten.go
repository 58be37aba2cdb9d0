package move

import (
	"context"

	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

// shortenMove drops, at the end, a part that may have stopped helping
// since it was kept. The race keeps a tie that is clearly cheaper.
func shortenMove(s *climb.State) []climb.Move {
	move := climb.Move{Name: "shorten", Turns: 1, Last: true, Essential: true}
	for _, c := range shortenings(s.Best) {
		if !s.Tried(c.prompt) {
			move.Propose = func(_ context.Context, s *climb.State) (prompt.Prompt, error) {
				s.Change = c.what
				return c.prompt, nil
			}
			return []climb.Move{move}
		}
	}
	texts := s.Texts
	for _, text := range s.Texts.Definitions() {
		if start := s.StartTexts.Get(text.Name); text.Body != start {
			texts = texts.With(text.Name, start)
		}
	}
	if s.TriedTexts(texts) {
		return nil
	}
	move.Edit = func(_ context.Context, s *climb.State) (climb.Texts, error) {
		s.Change = "without the added definitions"
		return texts, nil
	}
	return []climb.Move{move}
}

type shortening struct {
	what   string
	prompt prompt.Prompt
}

// shortenings returns p without each of its costly parts, the costliest first.
func shortenings(p prompt.Prompt) (list []shortening) {
	if p.Retrieval != nil {
		list = append(list, shortening{"fewer similar rows shown", fewerRetrieved(p)})
	}
	// A calibrated prompt's first examples are a cached prefix that the calibration relies
	// on. Halving them saves little time, and a tie would mostly be chance.
	if len(p.Examples) >= 8 && (!prompts.Calibrated(p) || len(p.Examples) > firstShots(p)) {
		q := p
		q.Examples = p.Examples[:len(p.Examples)/2]
		list = append(list, shortening{"only " + say.Count(len(q.Examples), "example"), q})
	}
	return list
}

// fewerRetrieved returns p with half its retrieved examples, or with none if it has only two.
func fewerRetrieved(p prompt.Prompt) prompt.Prompt {
	if p.Retrieval == nil || p.Retrieval.Count <= 2 {
		return prompts.WithoutRetrieval(p)
	}
	p.Retrieval = new(*p.Retrieval)
	p.Retrieval.Count /= 2
	return p
}
