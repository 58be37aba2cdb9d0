package screen

import (
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/say"
)

// textEdits shows how each kept step changed the words, and which of the user's sentences are gone.
func (p *Printer) textEdits(t runlog.Tuning) {
	edits := report.TextEdits(t)
	if len(edits) > 0 {
		p.heading("Changes to the text")
	}
	for _, edit := range edits {
		p.say(indent, plain, "Step %d, %s, gained %s:", edit.Number, edit.Move, say.Gain(edit.Gain))
		for _, sentence := range edit.Removed {
			p.item("- ", p.style.Red, sentence)
		}
		for _, sentence := range edit.Added {
			p.item("+ ", p.style.Green, sentence)
		}
	}
	if dropped := t.Result.Dropped; len(dropped) > 0 {
		p.blank()
		p.say(indent, p.style.Yellow, "Of your own prompt, this was dropped or changed (--keep locks a passage):")
		for _, sentence := range dropped {
			p.item("- ", p.style.Yellow, sentence)
		}
	}
}

func (p *Printer) item(mark string, colour paint, text string) {
	p.say(indent+indent, colour, "%s%s", mark, text)
}

// bestPlain names the best version that can be pasted anywhere.
func (p *Printer) bestPlain(t runlog.Tuning) {
	step := report.BestPlain(t)
	switch step.Version {
	case t.Summary.Version:
		p.say(indent, plain, "It can be pasted anywhere: it is only text, with any examples and schema.")
	case 0:
		p.say(indent, plain, "No version of this run can be pasted anywhere; tune --plain finds one.")
	default:
		p.say(indent, plain, "The best that can be pasted anywhere is %s, which scored %s in the search.", ref(t.Name, step.Version), say.Score(step.Score))
	}
	p.say(indent, plain, "%s", step.Caveat())
}
