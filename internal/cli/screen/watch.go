package screen

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/label"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/refine"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner"
	loop "github.com/prompttune/prompttune/tuner/refine"
)

// A Watcher shows the application's events, and puts its questions to a person.
type Watcher struct {
	edit bool // the run only tests an edit
	*Meter
	run     runlog.Run
	rows    int           // that the baseline was scored on
	answers *bufio.Reader // nil if there is nobody to ask
}

// Watch returns a Watcher whose questions leave a run waiting.
func (p *Printer) Watch() *Watcher { return &Watcher{Meter: p.meter(time.Now)} }

// AskAt has the watcher read the answers to its questions from a keyboard.
func (w *Watcher) AskAt(keyboard io.Reader) { w.answers = bufio.NewReader(keyboard) }

// Show shows an event.
func (w *Watcher) Show(event app.Event) {
	switch e := event.(type) {
	case app.Note:
		w.p.Line("%s", e)
	case app.Warning:
		w.p.Line("warning: %s", e)
	case app.Retrying:
		w.p.Line("warning: %s; trying again", e)
	case data.Data:
		w.p.Data(e)
		w.p.Warnings(e.Warnings)
	case answer.FileOpened:
		w.p.fact("Data", fmt.Sprintf("%s: %s (%s)", e.Name, say.Count(e.Rows, "row"), e.Format))
		w.p.inputs(e.Columns, e.Inputs)
		w.p.Warnings(e.Warnings)
	case label.Opened:
		w.p.labelsOpened(e.File)
	case app.ScorerChosen:
		w.p.fact("Scorer", string(e))
	case app.EmbedderChosen:
		w.p.fact("Embed", string(e))
	case models.JudgeTest:
		w.p.judgeTest(e)
	case app.RunBegan:
		w.run = e.Run
	case app.SearchBegan:
		if w.edit = e.Edit; e.Edit { // its steps' scores would read as a second verdict
			w.p.heading("Run %s: testing your edit of %s on %s", w.run.ID, w.run.Name, w.run.Model)
		} else {
			w.beginSteps(e.Split)
		}
	case tuner.Progress:
		e.Stage = tuner.MoveTitle(e.Stage)
		w.Progress(e)
	case runlog.Step:
		if w.rows = cmp.Or(w.rows, e.Rows); !w.edit {
			w.p.step(w.run.Name, report.StepOf(e, w.rows))
		}
	case app.Diverged:
		w.p.say("", w.p.style.Yellow, "warning: step %d differs from the one that the run took before, so the run has diverged and searches anew from here. "+
			"Its limits, its versions or prompttune itself have changed. The versions stored before are still in the catalog.", e.Step)
	case refine.Step:
		w.p.refineStep(e.Step, e.SeveralDrafts)
	}
}

func (w *Watcher) beginSteps(split dataset.Split) {
	rows := say.Count(len(split.Validation), "validation row")
	if len(split.Validation) == 0 {
		rows = say.Count(len(split.Learn), "training row")
	}
	w.p.heading("Run %s: tuning %s on %s", w.run.ID, w.run.Name, w.run.Model)
	w.p.say(indent, plain, "Steps show %s on %s. Ctrl-C loses nothing.", w.run.Metric, rows)
	w.p.blank()
	w.p.stepHeader()
	if w.p.terminal {
		w.p.w.draw(indent + w.p.style.Dim("waiting for the model's first reply"))
	}
}

// AskForFeedback shows the best so far and what it gets wrong. It returns the guidance
// that a person types, "" if they accept, and [tuner.ErrWaiting] if they quit or are not there.
func (w *Watcher) AskForFeedback(ctx context.Context, best runlog.Step, wrong []tuner.Outcome) (string, error) {
	w.p.question(w.run, best, wrong)
	answer := w.ask(ctx, `Type guidance for the next tries, "accept" to settle for this, or "quit" to decide later.`, true)
	if answer == (loop.Decision{}) {
		return "", tuner.ErrWaiting
	} else if !answer.Accept {
		w.p.blank()
		w.p.stepHeader()
	}
	return answer.Feedback, nil
}

// AskAboutDraft shows the best draft and what is still wrong with it, and returns what a person decides.
func (w *Watcher) AskAboutDraft(ctx context.Context, soFar loop.Result) loop.Decision {
	if w.answers != nil {
		w.p.heading("No draft is accepted yet: %s. The best so far:", RefineStop(soFar))
		w.p.quote(soFar.Draft)
		w.p.say(indent, w.p.style.Yellow, "%s", soFar.Feedback)
	}
	return w.ask(ctx, `Type guidance for the next drafts, "accept" to take this one, or "quit" to decide later.`, soFar.Draft != "")
}

// ask repeats a question until it is answered. The decision is zero if the person quits or is not there.
func (w *Watcher) ask(ctx context.Context, question string, canAccept bool) loop.Decision {
	for w.answers != nil {
		w.p.blank()
		w.p.say("", plain, "%s", question)
		fmt.Fprint(w.p.w, "> ")
		typed, _ := app.Interruptible(ctx, func() (string, error) { return w.answers.ReadString('\n') })
		switch word := strings.ToLower(strings.TrimSpace(typed)); {
		case typed == "": // Ctrl-C, or the end of the input
			w.p.blank()
			return loop.Decision{}
		case word == "quit" || word == "q":
			return loop.Decision{}
		case word == "accept" || word == "a":
			if canAccept {
				return loop.Decision{Accept: true}
			}
		case word != "":
			return loop.Decision{Feedback: strings.TrimSpace(typed)}
		}
	}
	return loop.Decision{}
}
