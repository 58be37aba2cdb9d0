package screen

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/text/say"
)

// ModelChoice reports the runs of several models on one split, and names the chosen one.
func (p *Printer) ModelChoice(c *tune.ModelChoice) {
	first := c.Runs[0]
	searched := "validation"
	if first.ScoredOn != "test" {
		searched = "training"
	}
	p.heading("%s by model", first.Metric)
	t := p.newTable("ssrrlrrs", "model", "version", searched, first.ScoredOn, "95% interval", "time/row", "size", "run")
	for _, r := range c.Runs {
		size := "-"
		if r.Bytes > 0 {
			size = humanize.Bytes(uint64(r.Bytes))
		}
		t.Add(plain, r.Model, fmt.Sprint("@", r.Version), say.Score(r.ValidationScore), say.Score(r.Best.Score), say.Interval(r.Best.Interval),
			timePerRow(report.RowCost{Seconds: r.SecondsPerRow}), size, r.Run)
	}
	p.print(t)
	p.blank()
	if c.Reached {
		p.say("", plain, "%s for %s is the quickest to reach %g on %s rows.", c.Chosen.Ref(), c.Chosen.Model, c.Target, searched)
	} else {
		p.say("", plain, "No model reached the --target of %g on %s rows. %s for %s came nearest.", c.Target, searched, c.Chosen.Ref(), c.Chosen.Model)
	}
	p.Tagged(c.Chosen.Name, c.Tag)
}
