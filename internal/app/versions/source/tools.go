package source

import (
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/prompt"
)

// KindTools is the kind of a file that describes tools.
const KindTools = "tools"

func fillTools(f File, _ int, p prompt.Prompt) ([]byte, error) {
	edits, err := toolspec.Edits(textfile.Text(f.Data), p.Tools)
	return textfile.Edited(f.Data, edits), err
}
