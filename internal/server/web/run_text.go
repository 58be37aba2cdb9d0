package web

import (
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/versions/diff"
)

// textChanges is what a run has done to its prompt's words.
type textChanges struct {
	// Diff leads from the starting text to the best. It is nil if only definitions changed.
	Diff  []diff.Span
	Edits []report.TextEdit
	// Dropped holds the user's own sentences that the best prompt has dropped or changed.
	Dropped []string
}

// TextChanges is nil if the words are as they were.
func (v *runView) TextChanges() *textChanges {
	c := &textChanges{Edits: v.Report.Edits}
	if v.Result != nil {
		c.Dropped = v.Result.Dropped
	}
	if len(c.Edits)+len(c.Dropped) == 0 {
		return nil
	}
	if before, after := v.Steps[0].Prompt.Wording(), v.Best().Prompt.Wording(); before != after {
		c.Diff = diff.Words(before, after)
	}
	return c
}
