package screen

import (
	"cmp"
	"fmt"
	"time"

	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
)

// Runs lists runs.
func (p *Printer) Runs(runs []runlog.Run) {
	t := p.newTable("llssls", "run", "started", "name", "model", "state", "result")
	for _, run := range runs {
		row := t.Add(plain, run.ID, started(run.CreatedAt), run.Name, run.Model, string(run.State), standing(run))
		row[4].Colour = p.stateColour(run.State)
	}
	if p.terminal && !t.Fits(p.width-len(indent)) {
		for _, row := range t.Rows {
			row[1].Text = "" // the order says enough of when they started
		}
	}
	p.print(t)
}

func started(t time.Time) string { return t.Local().Format("Jan 02 15:04") }

// standing says in a few words where a run has got to.
func standing(run runlog.Run) string {
	switch s := run.Summary; {
	case run.State == runlog.Running && run.Progress.Stage != "" && run.Progress.Total == 0:
		return tuner.MoveTitle(run.Progress.Stage)
	case run.State == runlog.Running && run.Progress.Stage != "":
		return fmt.Sprintf("%s, %d of %d", tuner.MoveTitle(run.Progress.Stage), run.Progress.Done, run.Progress.Total)
	case run.State == runlog.Failed:
		return term.Line(run.Error, 40)
	case s != nil:
		return fmt.Sprintf("%.2f → %.2f %s", s.Baseline, s.Best, s.Verdict)
	case run.Kind == runlog.KindRefine && run.State == runlog.Done:
		return "accepted: " + term.Line(run.Source, 30)
	case run.Kind == runlog.KindRefine:
		return "not accepted: " + term.Line(run.Source, 26)
	}
	return ""
}

func (p *Printer) stateColour(state runlog.State) paint {
	switch state {
	case runlog.Running:
		return p.style.Green
	case runlog.Failed:
		return p.style.Red
	case runlog.Waiting, runlog.Interrupted:
		return p.style.Yellow
	}
	return plain
}

// RunHeading says what a run is, and how it stands.
func (p *Printer) RunHeading(run runlog.Run) {
	subject, source := run.Name, ""
	if run.Kind == runlog.KindRefine {
		subject = `"` + run.Source + `"`
	} else if run.Source != "" {
		source = " on " + run.Source
	}
	p.say("", p.style.Bold, "Run %s: %s %s on %s", run.ID, run.Kind, subject, run.Model)
	p.say(indent, plain, "Started %s%s. State: %s.", run.CreatedAt.Local().Format("2006-01-02 15:04"), source, run.State)
	p.say(indent, p.style.Red, "%s", run.Error)
}

// Run shows a tuning run's steps, its result so far, and at most so many wrong rows.
func (p *Printer) Run(run runs.Stored, mostRows int) {
	t := run.Tuning
	p.RunHeading(t.Run)
	if scorer := run.TuneSettings.Plan.Scorer; scorer != "" {
		p.say(indent, plain, "Scored by %s.", scorer)
	}
	if test := run.TuneSettings.JudgeTest; test != nil {
		p.judgeTest(*test)
	}
	if len(t.Steps) == 0 {
		p.say(indent, plain, "It has not yet scored its starting prompt.")
		return
	}
	p.blank()
	p.stepHeader()
	r := report.Of(t)
	for _, step := range r.Steps {
		p.step(t.Name, step)
		for _, f := range t.Feedback {
			if f.AfterStep == step.Number {
				p.say(indent, plain, "Feedback: %s", cmp.Or(f.Text, "(accepted the best so far)"))
			}
		}
	}
	if t.Result != nil {
		p.Result(t, r)
	} else {
		p.blank()
		p.usage(t.Usage())
	}
	if t.Question != nil {
		p.question(t.Run, t.Best(), t.Question.Wrong)
	} else if mostRows > 0 {
		p.rowsStillWrong("Rows still wrong", t, t.WrongRows(), mostRows)
		p.rowsStillWrong("Rows that were wrong during the search", t, t.WrongInSearch(), mostRows)
	}
}

// question shows the best so far and what it still gets wrong, to a person who is asked for feedback.
func (p *Printer) question(run runlog.Run, best runlog.Step, wrong []tuner.Outcome) {
	const mostRows = 5
	p.heading("Out of tries: the best so far is %s, with %s %s", ref(run.Name, best.Version), run.Metric, say.Score(best.Score))
	p.quote(best.Prompt.Wording())
	if len(wrong) > 0 {
		p.heading("It still gets these learn rows of %s wrong", cmp.Or(run.Source, "the data"))
		p.wrongRows(wrong, mostRows)
	}
}

// Unfinished says what is safe of a run that ended before its verdict.
func (p *Printer) Unfinished(t runlog.Tuning) {
	if best := t.Best(); best.Version > 0 {
		p.blank()
		p.say("", plain, "The best so far is saved as %s. It has no verdict yet.", ref(t.Name, best.Version))
	}
}
