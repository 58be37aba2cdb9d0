package screen

import (
	"fmt"
	"strings"

	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
)

// Steps are printed as they happen, so their columns are fixed.
const stepFormat = indent + "%4s  %-26s  %5s  %6s  "

func (p *Printer) stepHeader() {
	fmt.Fprintln(p.w, p.style.Dim(strings.TrimRight(fmt.Sprintf(stepFormat, "step", "what was tried", "score", "gain"), " ")))
}

// step says what a step of a name's run scored, whether it was kept, and why. A
// candidate that was dropped before the last row has only its gain to show.
func (p *Printer) step(name string, step report.Step) {
	scored, gained, fate, colour := "", "", step.Fate, p.style.Dim
	if step.Whole {
		scored = say.Score(step.Score)
	}
	if step.Number == 1 {
		colour = plain
	} else if step.Kept {
		colour = p.style.Green
	}
	if step.Rows > 0 && step.Number > 1 {
		gained = say.Gain(step.Gain)
	}
	if step.Kept {
		fate += " as " + ref(name, step.Version)
	}
	line := fmt.Sprintf(stepFormat, say.Number(step.Number), term.Line(step.Title, 26), scored, gained) + colour(term.Safe(fate))
	if !p.terminal && step.Reason != "" {
		fmt.Fprintln(p.w, line+" ("+term.Line(step.Reason, 1000)+")")
		return
	}
	fmt.Fprintln(p.w, line)
	p.say(indent+"      ", p.style.Dim, "%s", step.Reason)
}
