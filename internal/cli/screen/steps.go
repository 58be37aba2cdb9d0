package screen

import (
	"fmt"
	"strings"

	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
)

// Steps are printed as they happen, so their columns are fixed.
const stepFormat = indent + "%4s  %-12s  %5s  %6s  "

func (p *Printer) stepHeader() {
	fmt.Fprintln(p.w, p.style.Dim(strings.TrimRight(fmt.Sprintf(stepFormat, "step", "move", "score", "gain"), " ")))
}

// step says what a step of a name's run scored, whether it was kept, and why. A
// candidate that was dropped before the last of so many rows has only its gain to show.
func (p *Printer) step(name string, step runlog.Step, rows int) {
	scored, gained := "", ""
	if step.Rows >= rows {
		scored = say.Score(step.Score)
	}
	if step.Rows > 0 && step.Number > 1 {
		gained = say.Gain(step.Gain)
	}
	fate, colour := "reverted", p.style.Dim
	switch {
	case step.Number == 1:
		fate, colour, step.Reason = "saved as "+ref(name, step.Version), plain, ""
	case step.Kept:
		fate, colour = "kept as "+ref(name, step.Version), p.style.Green
	case step.Rows == 0:
		fate = "skipped"
	}
	line := fmt.Sprintf(stepFormat, say.Number(step.Number), term.Line(step.Move, 12), scored, gained) + colour(term.Safe(fate))
	if !p.terminal && step.Reason != "" {
		fmt.Fprintln(p.w, line+" ("+term.Line(step.Reason, 1000)+")")
		return
	}
	fmt.Fprintln(p.w, line)
	p.say(indent+"      ", p.style.Dim, "%s", step.Reason)
}
