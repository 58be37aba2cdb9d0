package screen

import (
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// stages says, under a heading, which stage answered how many rows, and how many rows are unsure.
func (p *Printer) stages(heading string, m tuner.Measure, limit *prompt.ErrorLimit) {
	coverage := report.Coverage(m, limit)
	if len(m.Stages) == 0 && coverage == "" {
		return
	}
	p.heading("%s", heading)
	if len(m.Stages) > 0 {
		t := p.newTable("lsrrrr", "stage", "", "rows", "share", "accuracy", "time/row")
		for _, s := range m.Stages {
			t.Add(plain, s.Name, report.Stage(s.Name), say.Number(s.Rows), report.Share(s, m), say.Score(s.Score), rowSeconds(s.Seconds))
		}
		p.print(t)
	}
	p.say(indent, plain, "%s", coverage)
}
