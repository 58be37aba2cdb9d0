package scorer

import (
	"context"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/template"
)

// A Trial counts how often a scorer put the reference above one kind of bad answer.
type Trial struct {
	// Rival is "an empty answer", "the input echoed" or "another row's answer".
	Rival string `json:"rival"`
	// Wins counts the Rows on which the reference scored higher. A tie is no win,
	// and nor is a row that could not be scored.
	Wins int `json:"wins"`
	Rows int `json:"rows"`
	// Margin is the mean of the reference's score less the rival's.
	Margin float64 `json:"margin"`
}

// Passed reports whether the reference won on at least three rows in four.
func (t Trial) Passed() bool { return 4*t.Wins >= 3*t.Rows }

// BetterThanChance reports whether the reference won more than half of all comparisons, and at
// least half of those with each kind of bad answer. A scorer that does not should decide nothing.
func BetterThanChance(trials []Trial) bool {
	wins, rows := 0, 0
	for _, t := range trials {
		if 2*t.Wins < t.Rows {
			return false
		}
		wins, rows = wins+t.Wins, rows+t.Rows
	}
	return 2*wins > rows
}

// Pretest checks that s can tell a right answer from a bad one, before a search
// finds out what else it rewards. For each case that has a reference, s rates the
// reference and up to three rivals, in that order; the cases' outputs are ignored.
// A rival that equals the reference is left out. With no references there are no trials.
func Pretest(ctx context.Context, s Scorer, cases []Case) ([]Trial, error) {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return strings.TrimSpace(c.Reference) == "" })
	trials := []Trial{{Rival: "an empty answer"}, {Rival: "the input echoed"}, {Rival: "another row's answer"}}
	for i, c := range cases {
		c.Output = c.Reference
		right, err := s.Score(ctx, c)
		if err != nil {
			return nil, err
		}
		for t, rival := range []string{"", c.Input, cases[(i+1)%len(cases)].Reference} {
			if foldLine(rival) == foldLine(c.Reference) || rival != "" && rival != c.Input && !seesRow(s) {
				continue
			}
			c.Output = rival
			wrong, err := s.Score(ctx, c)
			if err != nil {
				return nil, err
			}
			trials[t].add(right, wrong)
		}
	}
	return slices.DeleteFunc(trials, func(t Trial) bool { return t.Rows == 0 }), nil
}

// seesRow reports whether s is shown anything by which to tell a row's answer from another row's.
func seesRow(s Scorer) bool {
	j, ok := s.(*Judge)
	return !ok || j.opts.Template == "" || len(template.Used(j.opts.Template, []string{"content", "reference_line"})) > 0
}

func (t *Trial) add(right, wrong Result) {
	margin := right.Score - wrong.Score
	if right.Unscored || wrong.Unscored {
		margin = 0
	}
	if margin > 0 {
		t.Wins++
	}
	t.Rows++
	t.Margin += (margin - t.Margin) / float64(t.Rows)
}
