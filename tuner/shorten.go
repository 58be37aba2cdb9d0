package tuner

import (
	"context"

	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
)

// shortenMove drops, at the end, a part that may have stopped helping
// since it was kept. The race keeps a tie that is clearly cheaper.
func shortenMove(s *State) []Move {
	for _, c := range shortenings(s.Best, s.search.start) {
		if !s.search.tried[candidateKey(c.prompt)] {
			return []Move{{Name: "shorten", Turns: 1, Last: true, essential: true, Propose: func(_ context.Context, s *State) (prompt.Prompt, error) {
				s.change = c.what
				return c.prompt, nil
			}}}
		}
	}
	return nil
}

type shortening struct {
	what   string
	prompt prompt.Prompt
}

// shortenings returns p without each of its costly parts, the costliest first. The starting prompt's descriptions stay.
func shortenings(p, start prompt.Prompt) (list []shortening) {
	if p.Retrieval != nil {
		list = append(list, shortening{"fewer retrieved examples", fewerRetrieved(p)})
	}
	// A calibrated prompt's first examples are a cached prefix that the calibration relies
	// on. Halving them saves little time, and a tie would mostly be chance.
	if len(p.Examples) >= 8 && (!calibrated(p) || len(p.Examples) > firstShots(p)) {
		q := p
		q.Examples = p.Examples[:len(p.Examples)/2]
		list = append(list, shortening{say.Count(len(q.Examples), "example"), q})
	}
	own := descriptionsOf(start)
	q := withDescriptions(p, func(name, _ string) string { return own[name] })
	return append(list, shortening{"no added descriptions", q})
}
