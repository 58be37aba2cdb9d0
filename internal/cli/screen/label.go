package screen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/label"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/text/say"
)

func (p *Printer) labelsOpened(f *labelling.File) {
	labelled, _ := f.Answers.Count()
	p.fact("Data", fmt.Sprintf("%s: %s, %s labelled in %q (%s)", f.Name, say.Count(f.Total, "different text"), say.Number(labelled), f.LabelColumn, f.Format))
	p.inputs(f.InputColumns, f.Inputs)
	p.Warnings(f.Warnings)
}

// Picked says which rows are to be labelled, and how.
func (p *Printer) Picked(r label.PickResult) {
	if e := r.Estimate; e != nil {
		p.fact("Score", fmt.Sprintf("%s (%s) on %s so far, with no chat model", say.Score(e.Score), say.Interval(e.Interval), say.Count(e.Rows, "random pick")))
	}
	var picks []string
	for _, how := range []string{labelling.Typical, labelling.Unsure, labelling.Random} {
		if r.Picks[how] > 0 {
			picks = append(picks, fmt.Sprintf("%d %s", r.Picks[how], how))
		}
	}
	p.fact("Wrote", fmt.Sprintf("%s: %s (%s)", r.Out, say.Count(r.Rows, "row"), strings.Join(picks, ", ")))
	todo := fmt.Sprintf("Write each row's label in the column %s.", r.File.LabelColumn)
	if r.File.Several {
		todo = fmt.Sprintf("Write each row's labels in the column %s, with semicolons between, or none.", r.File.LabelColumn)
	}
	if r.Suggested > 0 {
		todo += fmt.Sprintf(" Where the suggestion is right, a y in %s will do.", r.File.LabelColumn+columns.ConfirmedSuffix)
	}
	p.blank()
	p.say("", plain, "%s", todo)
}

// Merged says what a batch of answers added.
func (p *Printer) Merged(r label.MergeResult) {
	added := []string{say.Count(r.Added, "answer")}
	if r.Confirmed > 0 {
		added[0] += fmt.Sprintf(", %d of them by confirming a suggestion", r.Confirmed)
	}
	if r.Changed > 0 {
		added = append(added, say.Count(r.Changed, "earlier label")+" changed")
	}
	if r.Unanswered > 0 {
		added = append(added, say.Count(r.Unanswered, "row")+" left unlabelled")
	}
	p.fact("Merged", strings.Join(added, "; "))
	p.counts("Labels", slices.Sorted(maps.Keys(r.Labels)), r.Labels)
	if len(r.NewLabels) > 0 && len(r.File.Labels) > 0 {
		p.fact("New", strings.Join(r.NewLabels, ", ")+" (check the spelling)")
	}
	p.fact("Wrote", fmt.Sprintf("%s: %s labelled, %d of them picked at random", r.Out, say.Count(r.Labelled, "row"), r.Random))
}
