package screen

import (
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner/climb"
)

// textEdits shows how each kept step changed the words, and which of the user's sentences are gone.
func (p *Printer) textEdits(edits []report.TextEdit, dropped []string) {
	if len(edits) > 0 {
		p.heading("Changes to the text")
	}
	for _, edit := range edits {
		if edit.Move != climb.MoveEdit {
			p.say(indent, plain, "Step %d, %s, gained %s:", edit.Number, edit.Title, say.Gain(edit.Gain))
		}
		for _, sentence := range edit.Removed {
			p.item("- ", p.style.Red, sentence)
		}
		for _, sentence := range edit.Added {
			p.item("+ ", p.style.Green, sentence)
		}
	}
	if len(dropped) > 0 {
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
