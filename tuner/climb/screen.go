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

// An Edit is one small change to the texts.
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

// Screen tries edits on shared learn rows, and returns the best texts with the
// one that gains most, and with those that help on other rows than it does. All
// meet half of the rows, and only the leaders the rest. A single edit goes straight to the race.
func (s *State) Screen(ctx context.Context, edits []Edit) (Texts, error) {
	const leaders = 3
	best, running := s.search.Best.Candidate, s.untried(edits)
	tried, rows := len(running), s.screenRows()
	if tried == 0 {
		return nil, NoCandidate("the model suggested no change that could be used")
	}
	for _, n := range []int{(len(rows) + 1) / 2, len(rows)} {
		if tried == 1 {
			break
		}
		before, err := losses(ctx, best, rows[:n], false)
		for i := 0; err == nil && i < len(running); i++ {
			if running[i].gains, err = losses(ctx, best.With(running[i].Apply(s.Texts)), rows[:n], true); err == nil {
				for row, after := range running[i].gains {
					running[i].gains[row] = before[row] - after
				}
			}
		}
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(running, func(a, b screened) int { return cmp.Compare(b.gain(), a.gain()) })
		for len(running) > 0 && (len(running) > leaders || running[len(running)-1].gain() < stats.Tiny) {
			s.search.failedEdits, running = append(s.search.failedEdits, running[len(running)-1].What), running[:len(running)-1]
		}
		if len(running) == 0 {
			return nil, NoCandidate("none of %d suggested changes helped on %s, so none was kept", tried, say.Count(n, "row"))
		}
	}
	texts, changes := s.Texts, []string(nil)
	for _, e := range complementary(running) {
		texts, changes = e.Apply(texts), append(changes, e.What)
	}
	s.Change = strings.Join(changes, "; ")
	return texts, nil
}

// untried returns the edits that give a new candidate, which may be raced.
func (s *State) untried(edits []Edit) (fresh []screened) {
	seen := map[string]bool{}
	for _, e := range edits {
		c := s.search.Best.Candidate.With(e.Apply(s.Texts))
		if key := c.Key(); !seen[key] && !s.search.screened[key] && s.search.rejection(c) == nil {
			seen[key], s.search.screened[key], fresh = true, true, append(fresh, screened{Edit: e})
		}
	}
	return fresh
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

// Proposals returns how many edits a move should propose. A label takes a token or two, so more can be screened.
func (s *State) Proposals() int {
	if len(s.Texts.OfKind(LabelDefinition)) > 0 {
		return 4
	}
	return 2
}

// screenRows returns the same learn rows at every step, so that a candidate's replies to them are paid for once.
func (s *State) screenRows() []dataset.Row {
	return s.Texts.Cover(s.search.Best.Candidate.Unseen(true), 8*s.Proposals())
}

// ScreenMistakes is [State.Wrong], for the rows that edits are screened on, with the scorer's reasons.
func (s *State) ScreenMistakes(ctx context.Context) ([]measure.Outcome, error) {
	outcomes, _, err := s.search.Best.Candidate.Screen(ctx, s.screenRows(), false)
	if err != nil {
		return nil, err
	}
	wrong := s.sampleWrong(outcomes)
	return wrong, s.Explain(ctx, wrong)
}

// losses returns a candidate's own loss on each row if it has one, and else what each row's score lacks.
func losses(ctx context.Context, c Candidate, rows []dataset.Row, capReplies bool) ([]float64, error) {
	outcomes, own, err := c.Screen(ctx, rows, capReplies)
	if own != nil {
		return own, err
	}
	return lists.Map(outcomes, func(o measure.Outcome) float64 { return 1 - o.Score }), err
}
