package screen

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/prompttune/prompttune/internal/app/answer"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// drift sets a file's answers beside those to the version's test rows, the largest changes first.
func (p *Printer) drift(d *answer.Drift) {
	if d == nil {
		return
	}
	const mostLabels = 12
	share := func(counts map[string]int, label string) float64 {
		return 100 * float64(counts[label]) / float64(answer.LabelledRows(counts))
	}
	change := func(label string) float64 { return math.Abs(share(d.Now.Labels, label) - share(d.Test.Labels, label)) }
	labels := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(d.Now.Labels)), maps.Keys(d.Test.Labels)))))
	slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(change(b), change(a)) })

	p.heading("Beside the version's %s", say.Count(answer.LabelledRows(d.Test.Labels), "test row"))
	t := p.newTable("srr", "answered", "these rows", "test rows")
	for _, label := range labels[:min(len(labels), mostLabels)] {
		t.Add(plain, label, fmt.Sprintf("%.0f%%", share(d.Now.Labels, label)), fmt.Sprintf("%.0f%%", share(d.Test.Labels, label)))
	}
	if d.Now.Confidence > 0 && d.Test.Confidence > 0 {
		t.Add(plain, "(mean confidence)", say.Score(d.Now.Confidence), say.Score(d.Test.Confidence))
	}
	p.print(t)
	var what string
	switch {
	case d.LabelsDiffer && d.ConfidenceDiffers:
		what = "The mix of labels and the confidence differ"
	case d.LabelsDiffer:
		what = "The mix of labels differs"
	case d.ConfidenceDiffers:
		what = "The confidence differs"
	default:
		p.say(indent, plain, "They differ by no more than chance.")
		return
	}
	p.say(indent, p.verdictColour(tuner.Worse), "%s by more than chance, so the test score may not hold here: label some of these rows, and run eval on them.", what)
}
