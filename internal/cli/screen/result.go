package screen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// Result reports a run that has its verdict.
func (p *Printer) Result(t runlog.Tuning) {
	p.verdict(t)
	p.scores(t)
	p.stages("Stages", t.Result.Best, t.Result.Prompt.ErrorLimit)
	p.breakdown(t.Shape, t.Result.Best)
	p.search(t)
	p.textEdits(t)
	p.saved(t)
	p.bestPlain(t)
}

func (p *Printer) verdict(t runlog.Tuning) {
	r := t.Result
	p.blank()
	change := fmt.Sprintf("went from %s to %s", say.Score(r.Baseline.Score), say.Score(r.Best.Score))
	if !improved(t) {
		change = "is " + say.Score(r.Best.Score)
	}
	p.say("", p.verdictColour(r.Verdict), "%s: %s %s on %s.", capital(string(r.Verdict)), r.Metric, change, say.Count(r.Best.Rows, r.ScoredOn+" row"))
	if !improved(t) {
		p.say(indent, plain, "No move beat the starting prompt, so it stays.")
	} else if r.Verdict != tuner.Unmeasured {
		p.say(indent, plain, "%s", report.Comparison(r.Metric, r.Comparison, r.Baseline, r.Best))
	}
	if r.Verdict == tuner.Unmeasured {
		p.say(indent, plain, "No rows were held out: the search saw these, and new rows may score lower.")
	}
	for _, rival := range t.Standing.Against {
		colour := plain
		if rival.Ahead() {
			colour = p.style.Yellow
		}
		p.say(indent, colour, "%s", report.Rival(t, rival))
	}
}

// improved reports whether any step after the baseline was kept.
func improved(t runlog.Tuning) bool { return t.Best().Number > 1 }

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

func (p *Printer) scores(t runlog.Tuning) {
	r := t.Result
	table := p.newTable("lsrlrr", "", "", r.Metric, "95% interval", "time/row", "tokens/row")
	row := func(colour paint, when string, version int, m tuner.Measure) {
		cost := report.CostPerRow(m.Outcomes)
		table.Add(colour, when, fmt.Sprint("version ", version), say.Score(m.Score), say.Interval(m.Interval), timePerRow(cost), tokensPerRow(cost))
	}
	best := "prompt"
	if improved(t) {
		best = "after"
		row(plain, "before", t.Steps[0].Version, r.Baseline)
	}
	row(p.style.Bold, best, t.Summary.Version, r.Best)
	for _, method := range report.NoModelMethods(*r) {
		table.Add(plain, "no model", method, say.Score(r.NoModel[method]))
	}
	p.blank()
	p.print(table)

	if improved(t) {
		p.problems("before", r.Baseline)
	}
	p.problems(best, r.Best)
	if text, badNews := report.ModelAdds(*r); text != "" {
		colour := plain
		if badNews {
			colour = p.style.Yellow
		}
		p.blank()
		p.say(indent, colour, "%s", text)
	}
}

// problems says how many of a measure's rows had no usable reply or rating, and why.
func (p *Printer) problems(which string, m tuner.Measure) {
	lines := map[string][]string{}
	for _, o := range slices.SortedFunc(slices.Values(m.Outcomes), func(a, b tuner.Outcome) int { return a.Row.Line - b.Row.Line }) {
		if o.Answer.Problem != "" {
			lines[o.Answer.Problem] = append(lines[o.Answer.Problem], fmt.Sprint(o.Row.Line))
		}
	}
	for _, problem := range slices.Sorted(maps.Keys(lines)) {
		const most = 8
		at := strings.Join(lines[problem][:min(most, len(lines[problem]))], ", ")
		if len(lines[problem]) > most {
			at += ", …"
		}
		p.say(indent, p.style.Yellow, "%s: %s, counted as wrong: %s (%s %s).", which, say.Count(len(lines[problem]), "unusable reply"), problem,
			english.PluralWord(len(lines[problem]), "line", ""), at)
	}
	if m.Unscored > 0 {
		p.say(indent, p.style.Yellow, "%s: %s could not be rated, and left out.", which, say.Count(m.Unscored, "row"))
	}
}

// stopReasons finish the sentence "It stopped …".
var stopReasons = map[tuner.StopReason]string{
	tuner.StopTarget:     "because it reached the target",
	tuner.StopConverged:  "because no move still helped",
	tuner.StopIterations: "at --max-iterations",
	tuner.StopCalls:      "at --max-calls",
	tuner.StopTokens:     "at --max-tokens",
	tuner.StopTime:       "at --max-time",
}

func (p *Printer) search(t runlog.Tuning) {
	r := t.Result
	p.heading("The search")
	var gains []string
	for _, step := range t.Steps[1:] {
		if step.Kept && step.Move != tune.MoveRefit {
			gains = append(gains, step.Move+" "+say.Gain(step.Gain))
		}
	}
	if rows := "validation"; len(gains) > 0 {
		if r.ScoredOn != "test" {
			rows = r.ScoredOn
		}
		p.say(indent, plain, "Kept moves gave, on %s rows: %s.", rows, strings.Join(gains, ", "))
	}
	p.say(indent, plain, "It stopped after %s, %s.", say.Count(tune.SearchSteps(t), "step"), cmp.Or(stopReasons[r.StopReason], string(r.StopReason)))
	p.usage(r.Usage)
	for _, note := range r.Notes {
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
	p.quote(best.Text)
	if n := len(best.Turns); n > 0 {
		p.say(indent, plain, "After it, unchanged: %s of yours.", say.Count(n, "message"))
	}
	for _, label := range best.Labels {
		p.quoteDescription(label.Name, label.Description)
	}
	for _, field := range best.Fields {
		p.quoteDescription(field.Name, field.Description)
	}
	if examples := (catalog.Version{Prompt: best}).Examples(); examples > 0 {
		p.say(indent, plain, "It holds %s of your data as examples: share it as you would them.", say.Count(examples, "row"))
	}
	if _, _, calibrated := best.FittedOn(); len(best.Sources) > 0 {
		p.say(indent, plain, "It holds weights fitted on your rows, so its text alone will not score the same.")
	} else if calibrated {
		p.say(indent, plain, "It is calibrated to this model, so its text alone will not score the same.")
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

func capital(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
