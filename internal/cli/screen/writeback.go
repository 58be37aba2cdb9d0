package screen

import (
	"strings"

	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/tuner"
)

// WriteBack says what --write did to the user's files.
func (p *Printer) WriteBack(r *tune.Result) {
	switch {
	case len(r.Written) > 0:
		p.say(indent, p.style.Green, "Wrote the new text to %s.", strings.Join(r.Written, ", "))
	case r.NotWritten != "" && r.Verdict == tuner.Better:
		p.say(indent, p.style.Yellow, "Nothing was written back: %s. To get the result as your file: prompttune export %s --format source", r.NotWritten, ref(r.Name, r.Version))
	case r.NotWritten != "":
		p.say(indent, p.style.Yellow, "Nothing was written back: %s.", r.NotWritten)
	}
}
