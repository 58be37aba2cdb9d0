package climb

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/measure"
)

// An Edit is one change to the texts.
type Edit struct {
	// What says what it does, for the step's reason.
	What string
	// Targets names what it changes. Edits that share a target are not merged.
	Targets []string
	Apply   func(Texts) Texts
}

// A screened edit has its gain over the unedited texts on each of some learn rows.
type screened struct {
	Edit
	gains []float64
}

func (e screened) gain() (sum float64) {
	for _, gain := range e.gains {
		sum += gain
	}
	return sum
}

// Screen tries edits on shared learn rows, and returns the best texts with the one that gains most, and with those
// that help on other rows than it does. Only the leaders meet all of the rows. A single edit goes straight to the race.
func (s *State) Screen(ctx context.Context, edits []Edit) (Texts, error) {
	running, refused := s.untried(edits)
	tried, rows := len(running), s.screenRows()
	if tried == 0 {
		return nil, cmp.Or(refused, NoCandidate("the model suggested no change that could be used"))
	}
	s.unscreened = tried == 1
	for _, round := range []struct{ rows, leaders, over int }{{len(rows) / 4, 4, 5}, {(len(rows) + 1) / 2, 2, 1}, {len(rows), 2, 1}} {
		if len(running) <= round.over {
			continue
		}
		before, err := s.losses(ctx, s.Texts, rows[:round.rows], false)
		for i := 0; err == nil && i < len(running); i++ {
			if running[i].gains, err = s.losses(ctx, running[i].Apply(s.Texts), rows[:round.rows], true); err == nil {
				for row, after := range running[i].gains {
					running[i].gains[row] = before[row] - after
				}
			}
		}
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(running, func(a, b screened) int { return cmp.Compare(b.gain(), a.gain()) })
		needsGain := 2*round.rows >= len(rows) // fewer rows can only rank the edits
		for len(running) > 0 && (len(running) > round.leaders || needsGain && running[len(running)-1].gain() < stats.Tiny) {
			s.search.failed(running[len(running)-1].Apply(s.Texts))
			running = running[:len(running)-1]
		}
		if len(running) == 0 {
			return nil, NoCandidate("none of %d suggested changes helped on %s, so none was kept", tried, say.Count(round.rows, "row"))
		}
	}
	texts, changes := s.Texts, []string(nil)
	for _, e := range complementary(running) {
		texts, changes = e.Apply(texts), append(changes, e.What)
	}
	s.Change = strings.Join(changes, "; ")
	return texts, nil
}

// untried returns the edits that give a new candidate, which may be raced, and why the last other was refused.
func (s *State) untried(edits []Edit) (fresh []screened, refused error) {
	seen := map[string]bool{}
	for _, e := range edits {
		c := s.search.Best.Candidate.With(e.Apply(s.Texts))
		if key := c.Key(); !seen[key] && !s.search.screened[key] && !s.search.tried[key] {
			if err := s.search.rejection(c); err != nil {
				refused = err
				continue
			}
			seen[key], s.search.screened[key], fresh = true, true, append(fresh, screened{Edit: e})
		}
	}
	return fresh, refused
}

// complementary returns the first edit, and each later one that has targets of its
// own and gets most of its gain on rows where those before it gain nothing.
func complementary(ranked []screened) (merged []Edit) {
	var targets []string
	covered := make([]float64, len(ranked[0].gains))
	for i, e := range ranked {
		var shared float64
		for row, gain := range e.gains {
			shared += max(0, min(gain, covered[row]))
		}
		if i > 0 && (2*shared > e.gain() || slices.ContainsFunc(e.Targets, func(t string) bool { return slices.Contains(targets, t) })) {
			continue
		}
		merged, targets = append(merged, e.Edit), append(targets, e.Targets...)
		for row, gain := range e.gains {
			covered[row] = max(covered[row], gain)
		}
	}
	return merged
}

// Proposals returns how many edits a move should propose. Where a row costs little, more can be screened.
func (s *State) Proposals() int {
	const short = 24 // tokens of a reply
	tokens := 0
	for _, o := range s.search.Best.Outcomes {
		tokens += o.Cost.ReplyTokens
	}
	if len(s.Texts.OfKind(LabelDefinition)) > 0 || len(s.Best.Tools) == 0 && tokens <= short*len(s.search.Best.Outcomes) {
		return 4
	}
	return 2
}

// screenRows returns the same learn rows at every step, so that a candidate's replies to them are paid for once.
func (s *State) screenRows() []dataset.Row {
	return s.Texts.Cover(s.search.Best.Candidate.Unseen(true), 8*s.Proposals())
}

// Glance returns what some texts make of the first few rows that they will be tried on. Texts that may not be tried have no outcomes.
func (s *State) Glance(ctx context.Context, texts Texts) ([]measure.Outcome, error) {
	const few = 4
	c, rows := s.search.Best.Candidate.With(texts), s.screenRows()
	switch {
	case s.search.rejection(c) != nil:
		return nil, nil
	case s.HeldOut:
		outcomes, _, err := c.Screen(ctx, rows[:min(few, len(rows))], true)
		return outcomes, err
	}
	trial, err := c.Trial(ctx, true)
	if err != nil {
		return nil, err
	}
	outcomes, _, err := trial(ctx, min(few, len(s.search.Validation)))
	return outcomes, err
}

// losses returns the best candidate's own loss on each row, with some texts, if it has one, and else what each row's score lacks.
func (s *State) losses(ctx context.Context, texts Texts, rows []dataset.Row, capReplies bool) ([]float64, error) {
	outcomes, own, err := s.search.Best.Candidate.With(texts).Screen(ctx, rows, capReplies)
	s.search.remember(texts, outcomes, true)
	if own != nil {
		return own, err
	}
	return lists.Map(outcomes, func(o measure.Outcome) float64 { return 1 - o.Score }), err
}
