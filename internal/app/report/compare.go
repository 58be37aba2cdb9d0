package report

import (
	"fmt"

	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// Changes count the rows on which two prompts differ.
type Changes struct {
	// Higher and Lower count the rows whose score rose and fell.
	Higher, Lower int
	// Fixed counts the rows that were wrong and are now right, and Broken the reverse.
	Fixed, Broken int
}

// CountChanges takes two prompts' outcomes on the same rows, in the same order.
func CountChanges(before, after []tuner.Outcome) (c Changes) {
	for i := range min(len(before), len(after)) {
		switch was, now := before[i], after[i]; {
		case was.Unscored || now.Unscored:
		case now.Score > was.Score:
			if c.Higher++; was.Mistake != "" && now.Mistake == "" {
				c.Fixed++
			}
		case now.Score < was.Score:
			if c.Lower++; was.Mistake == "" && now.Mistake != "" {
				c.Broken++
			}
		}
	}
	return c
}

// Partial reports whether some row's score changed without the row turning right or wrong.
func (c Changes) Partial() bool { return c.Higher != c.Fixed || c.Lower != c.Broken }

// Titles head the lists of the rows whose score rose and fell.
func (c Changes) Titles() (rose, fell string) {
	if c.Partial() {
		return "Rows that score higher", "Rows that score lower"
	}
	return "Rows fixed", "Rows broken"
}

func (c Changes) String() string {
	if !c.Partial() {
		return fmt.Sprintf("%s fixed and %s broken", say.Count(c.Fixed, "row"), say.Number(c.Broken))
	}
	return fmt.Sprintf("%s scored higher (%s now right) and %s lower (%s no longer right)",
		say.Count(c.Higher, "row"), say.Number(c.Fixed), say.Number(c.Lower), say.Number(c.Broken))
}

// Comparison says which rows changed between two measures, and what the paired test of a metric makes of that.
func Comparison(metric string, c tuner.Comparison, before, after tuner.Measure) string {
	changes := CountChanges(before.Outcomes, after.Outcomes)
	switch {
	case c.Verdict == tuner.Inconclusive && c.RowsToSettle > 0:
		return fmt.Sprintf("%s: that could be chance. About %s would settle it.", changes, say.Count(c.RowsToSettle, "test row"))
	case c.Verdict == tuner.Inconclusive:
		return fmt.Sprintf("%s: no difference to measure.", changes)
	case c.Gain*float64(changes.Higher-changes.Lower) > 0:
		return fmt.Sprintf("%s: too large a change to be chance.", changes)
	}
	// The metric weighs the rows unequally, as macro_f1 does those of rare labels, and has moved against most of them.
	text := fmt.Sprintf("%s %s by more than chance, despite %s.", metric, direction(grade.Merit(metric, c.Gain)), changes)
	if changes.Partial() {
		text = fmt.Sprintf("%s %s by more than chance, although %s.", metric, direction(grade.Merit(metric, c.Gain)), changes)
	}
	if was, now := before.Metrics["accuracy"], after.Metrics["accuracy"]; c.Gain*(now-was) < 0 {
		text += fmt.Sprintf(" The share of rows that are right (accuracy) %s from %s to %s.", direction(now-was), say.Score(was), say.Score(now))
	}
	return text
}

func direction(change float64) string {
	if change > 0 {
		return "rose"
	}
	return "fell"
}

// rival says how a run's result compares with an earlier version.
func rival(t runlog.Tuning, r runlog.Rival) string {
	who := r.Ref()
	if r.Model != t.Model {
		who += " for " + r.Model
	}
	if r.Tag != "" {
		who += ", which was tagged " + r.Tag
	} else {
		who += ", the best before this run"
	}
	if r.Problem != "" {
		return fmt.Sprintf("It could not be compared with %s: %s.", who, r.Problem)
	}
	relation, chance := "no different from", ""
	if r.Ahead() {
		relation = "behind"
	} else if say.Score(r.NewScore) != say.Score(r.Score) {
		relation = "ahead of"
	}
	if r.Verdict == tuner.Inconclusive && relation != "no different from" {
		chance = " That could be chance."
	}
	return fmt.Sprintf("The new version is %s %s: %s %s against %s, on %s that neither was tuned on.%s",
		relation, who, t.Metric, say.Score(r.NewScore), say.Score(r.Score), say.Count(r.Rows, "test row"), chance)
}

// ManyLooks says that test rows have been looked at many times before, or returns "" if they have not.
func ManyLooks(looks int) string {
	const many = 3
	if looks < many {
		return ""
	}
	return fmt.Sprintf("These test rows have been looked at many times: %d earlier runs and edits were scored on them. "+
		"Trying until a score rises fits the prompt to those rows, so confirm the result on new ones.", looks)
}
