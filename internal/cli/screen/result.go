package screen

import (
	"fmt"
	"strings"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// Result draws the report of a run that has its verdict.
func (p *Printer) Result(t runlog.Tuning, r report.Run) {
	p.blank()
	p.say("", p.verdictColour(t.Result.Verdict), "%s", r.Headline)
	for _, finding := range r.Findings {
		p.finding(finding)
	}
	p.scores(r.Metric, r)
	p.stages("What answered", r.Best)
	p.breakdown(r.Best)
	p.search(t, r)
	p.textEdits(r.Edits, t.Result.Dropped)
	p.saved(t)
	p.say(indent, plain, "%s", r.Pasting)
	if r.Plain.Improved() {
		p.wording(r.Plain.Prompt)
	}
}

func (p *Printer) finding(f report.Finding) {
	colour := plain
	if f.BadNews {
		colour = p.style.Yellow
	}
	p.say(indent, colour, "%s", f.Text)
}

func (p *Printer) verdictColour(v tuner.Verdict) paint {
	colour := p.style.Yellow
	switch v {
	case tuner.Better:
		colour = p.style.Green
	case tuner.Worse:
		colour = p.style.Red
	}
	return func(text string) string { return p.style.Bold(colour(text)) }
}

func (p *Printer) scores(metric string, r report.Run) {
	table := p.newTable("lsrlrr", "", "", metric, "95% interval", "time/row", "tokens/row")
	for _, s := range r.Scores {
		colour := p.style.Bold
		if s.Name == "before" {
			colour = plain
		}
		switch {
		case s.Version == 0:
			table.Add(plain, s.Name, s.Method, say.Score(s.Score))
		case s.Cost == nil:
			table.Add(plain, s.Name, fmt.Sprint("version ", s.Version), say.Score(s.Score), say.Interval(s.Interval))
		default:
			table.Add(colour, s.Name, fmt.Sprint("version ", s.Version), say.Score(s.Score), say.Interval(s.Interval), timePerRow(*s.Cost), tokensPerRow(*s.Cost))
		}
	}
	p.blank()
	p.print(table)
	for _, s := range r.Scores {
		p.problems(s.Name, s.Problems)
	}
	if r.ModelAdds.Text != "" {
		p.blank()
		p.finding(r.ModelAdds)
	}
}

func (p *Printer) problems(whose string, problems []string) {
	for _, problem := range problems {
		p.say(indent, p.style.Yellow, "%s: %s", whose, problem)
	}
}

func (p *Printer) search(t runlog.Tuning, r report.Run) {
	if t.IsEdit() {
		p.blank()
		p.costAndNotes(t)
		return
	}
	p.heading("The search")
	var gains []string
	for _, step := range r.Steps[1:] {
		if step.Kept && step.Rows > 0 {
			gains = append(gains, step.Title+" "+say.Gain(step.Gain))
		}
	}
	if len(gains) > 0 {
		p.say(indent, plain, "The steps that were kept gained, on %s rows: %s.", t.SearchOrigin().ScoredOn, strings.Join(gains, ", "))
	}
	p.say(indent, plain, "It stopped after %s, %s.", say.Count(tune.SearchSteps(t), "step"), r.Stop)
	p.costAndNotes(t)
}

func (p *Printer) costAndNotes(t runlog.Tuning) {
	p.usage(t.Result.Usage)
	for _, note := range t.Result.Notes {
		p.say(indent, p.style.Yellow, "Note: %s", note)
	}
}

func (p *Printer) usage(u tuner.Usage) {
	cached := ""
	if u.Cached > 0 {
		cached = fmt.Sprintf(" (%s answered from the cache)", say.Number(u.Cached))
	}
	p.say(indent, plain, "It took %s%s, %s and %s of model time.", say.Count(u.Calls+u.Cached, "request"), cached,
		say.Count(u.Tokens, "token"), say.Duration(time.Duration(u.ModelSeconds*float64(time.Second))))
}

func (p *Printer) saved(t runlog.Tuning) {
	best := t.Result.Prompt
	p.heading("Saved as %s for %s", ref(t.Name, t.Summary.Version), t.Model)
	p.wording(best)
	if len(best.Tools) > 0 {
		was := toolspec.Descriptions(t.Steps[0].Prompt.Tools)
		for i, d := range toolspec.Descriptions(best.Tools) {
			if i >= len(was) || d.Text != was[i].Text {
				p.quoteDescription(d.Subject(), d.Text)
			}
		}
		p.say(indent, plain, "It offers %s. Any description that is not shown here is as you gave it.", say.Count(len(best.Tools), "tool"))
	}
	if examples := (catalog.Version{Prompt: best}).Examples(); examples > 0 {
		p.say(indent, plain, "It holds %s of your data as examples: share it as you would them.", say.Count(examples, "row"))
	}
	if _, _, calibrated := best.FittedOn(); len(best.Sources) > 0 {
		p.say(indent, plain, "It holds weights trained on your rows, so its text alone will not score the same.")
	} else if calibrated {
		p.say(indent, plain, "It is calibrated to this model, so its text alone will not score the same.")
	}
}

func (p *Printer) wording(best prompt.Prompt) {
	p.quote(best.Wording())
	if n := len(best.Turns); n > 0 {
		p.say(indent, plain, "After it, unchanged: %s of yours.", say.Count(n, "message"))
	}
	for _, label := range best.Labels {
		p.quoteDescription(label.Name, label.Description)
	}
	for _, field := range best.Fields {
		p.quoteDescription(field.Name, field.Description)
	}
}

func (p *Printer) quoteDescription(name, description string) {
	if description != "" {
		p.quote(name + ": " + description)
	}
}

// Tagged says that a tag, if it is not "", now points to the version that was saved.
func (p *Printer) Tagged(name, tag string) {
	if tag != "" {
		p.say(indent, p.style.Green, "It is now %s@%s.", name, tag)
	}
}

func timePerRow(c report.RowCost) string   { return rowSeconds(c.Seconds) }
func tokensPerRow(c report.RowCost) string { return say.Number(int(c.Tokens + 0.5)) }

// rowSeconds keeps a digit of the short time that an embedding takes.
func rowSeconds(s float64) string {
	if s > 0 && s < 0.01 {
		return fmt.Sprintf("%.3f s", s)
	}
	return fmt.Sprintf("%.2f s", s)
}
