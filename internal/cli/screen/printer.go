// Package screen shows runs and evaluations at a terminal, or as plain lines
// where the output is piped.
package screen

import (
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/prompttune/prompttune/internal/cli/term"
)

// A Printer writes reports to one stream. All text that it is given is made safe.
type Printer struct {
	w     *screen
	style term.Style
	width int
	// terminal allows wrapped prose and a line that is redrawn.
	terminal bool
}

// New returns a Printer that suits w.
func New(w io.Writer, getenv func(string) string) *Printer {
	const comfortable = 110
	return &Printer{&screen{w: w}, term.StyleFor(w, getenv), min(term.Width(w), comfortable), term.IsTerminal(w) && getenv("TERM") != "dumb"}
}

const indent = "  "

// A paint colours text.
type paint func(string) string

func plain(text string) string { return text }

func (p *Printer) blank() { fmt.Fprintln(p.w) }

// heading starts a section.
func (p *Printer) heading(format string, args ...any) {
	p.blank()
	p.say("", p.style.Bold, format, args...)
}

// say writes a paragraph with each line after prefix. Only a terminal gets it wrapped.
func (p *Printer) say(prefix string, colour paint, format string, args ...any) {
	line := ""
	for word := range strings.FieldsSeq(term.Safe(fmt.Sprintf(format, args...))) {
		if p.terminal && line != "" && runewidth.StringWidth(prefix+line+word) > p.width {
			fmt.Fprintln(p.w, prefix+colour(strings.TrimSpace(line)))
			line = ""
		}
		line += word + " "
	}
	if line != "" {
		fmt.Fprintln(p.w, prefix+colour(strings.TrimSpace(line)))
	}
}

// quote writes a text of several lines, such as a prompt, set off by a rule.
func (p *Printer) quote(text string) {
	for line := range strings.Lines(strings.Trim(text, "\n")) {
		if strings.TrimSpace(line) == "" {
			fmt.Fprintln(p.w, indent+"│")
			continue
		}
		margin := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		p.say(indent+"│ "+margin, plain, "%s", line)
	}
}

// newTable returns a table with a header. See [term.Table] for the layout.
func (p *Printer) newTable(layout string, header ...string) *term.Table {
	t := &term.Table{Layout: layout, MaxCell: 300}
	t.Add(p.style.Dim, header...)
	return t
}

// print writes a table, which only a terminal gets shortened.
func (p *Printer) print(t *term.Table) {
	width := 0
	if p.terminal {
		width = p.width
	}
	fmt.Fprint(p.w, t.Render(indent, width))
}

// A Hint is a command to run next, and what it is for.
type Hint struct{ Purpose, Command string }

// Hints lists commands, each whole on a line of its own so that it can be copied.
func (p *Printer) Hints(hints []Hint) {
	p.heading("Next")
	column, fits := 0, true
	for _, h := range hints {
		column = max(column, len(h.Purpose))
	}
	for _, h := range hints {
		fits = fits && (!p.terminal || 2*len(indent)+column+runewidth.StringWidth(h.Command) <= p.width)
	}
	for _, h := range hints {
		purpose := p.style.Dim(runewidth.FillRight(h.Purpose, column))
		if !fits {
			purpose = p.style.Dim(h.Purpose) + "\n" + indent
		}
		fmt.Fprintln(p.w, indent+purpose+indent+term.Safe(h.Command))
	}
}

func ref(name string, version int) string { return fmt.Sprintf("%s@%d", name, version) }
