package prompt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A NamedText is one of the texts that a program sends to a model. Its name is that of its file.
type NamedText struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

var programPart = part{
	in: Prompt.IsProgram,
	check: func(p Prompt) error {
		if p.Text != "" || len(p.Turns)+len(p.Examples)+len(p.Stages) > 0 {
			return errors.New("it holds a program's texts, and also a text, examples or stages of its own")
		}
		for i, text := range p.Texts {
			if text.Name == "" || slices.ContainsFunc(p.Texts[:i], func(other NamedText) bool { return other.Name == text.Name }) {
				return fmt.Errorf("text %d is named %q, and each needs a name of its own", i+1, text.Name)
			}
		}
		return nil
	},
	format: 4,
	media:  everyMedium,
}

// ErrProgram reports a prompt that was asked to answer by itself, though it only holds a program's texts. It is an [ErrInvalid].
var ErrProgram = fmt.Errorf("%w: these are the texts of a program, and only that program can answer with them: "+
	"put them in its files with export --format source, or score them with eval --program", ErrInvalid)

// IsProgram reports whether the prompt holds the texts of a program.
func (p Prompt) IsProgram() bool { return len(p.Texts) > 0 }

// Wording returns the prompt's text for a reader. A program's texts follow each other, each under its name.
func (p Prompt) Wording() string {
	if !p.IsProgram() {
		return p.Text
	}
	sections := make([]string, len(p.Texts))
	for i, text := range p.Texts {
		sections[i] = "[" + text.Name + "]\n" + text.Text
	}
	return strings.Join(sections, "\n\n")
}
