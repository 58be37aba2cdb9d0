package screen

import (
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// tallies shows the precision and recall of each label or field, where a row can have several labels or items.
func (p *Printer) tallies(kind string, m tuner.Measure) {
	const most = 20
	all := report.Tallies(m.Outcomes)
	p.heading("Answers by %s, the most mistakes first", kind)
	t := p.newTable("srrrrrr", kind, "wanted", "missed", "extra", "precision", "recall", "F1")
	for _, c := range all[:min(most, len(all))] {
		t.Add(plain, c.Name, say.Number(c.Wanted), say.Number(c.Missed()), say.Number(c.Extra()), say.Score(c.Precision()), say.Score(c.Recall()), say.Score(c.F1()))
	}
	p.print(t)
	if len(all) > most {
		p.say(indent, p.style.Dim, "… and %s more, which --json lists.", say.Number(len(all)-most))
	}
	p.say(indent, p.style.Dim, "%s of the rows have every %s right.", percent(m.Metrics["accuracy"]), kind)
}
