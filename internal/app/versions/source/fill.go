package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt/promptfile"
	"github.com/prompttune/prompttune/internal/gateway/known"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/prompt"
)

// A filler returns the bytes of a file with p's texts in place of its own. The file is the nth of its kind, from 0.
type filler func(f File, n int, p prompt.Prompt) ([]byte, error)

// fillers has an entry for each kind of file.
var fillers = map[string]filler{
	KindPrompt: func(f File, _ int, p prompt.Prompt) ([]byte, error) { return ownprompt.IntoFile(p, f.Name, f.Data) },
	KindText:   fillText,
	KindTools:  fillTools,
}

// Holding returns the files with p's texts in them. All else in them stays as it is.
func (files Files) Holding(p prompt.Prompt) (_ Files, err error) {
	filled := slices.Clone(files)
	for i, f := range files {
		fill := fillers[f.Kind]
		if fill == nil {
			return nil, fmt.Errorf("%s is a kind of file that this release does not know (%q): upgrade prompttune", f.Name, f.Kind)
		}
		if filled[i].Data, err = fill(f, len(files[:i].OfKind(f.Kind)), p); err != nil {
			return nil, fmt.Errorf("%s cannot hold the new text: %w", f.Name, err)
		}
	}
	return filled, nil
}

// CheckMarks reports new words in an edited prompt file that the user's app would fill in or fail on, where prompttune sends them as text.
func (files Files) CheckMarks(edited Files) error {
	for i, f := range files {
		if f.Kind != KindPrompt {
			continue
		}
		var texts [2]string
		for j, data := range [][]byte{f.Data, edited[i].Data} {
			parsed, err := promptfile.Parse(f.Name, data)
			if err != nil {
				return err
			}
			texts[j] = strings.Join(parsed.Contents(), "\n")
		}
		had := template.Names(texts[0])
		for _, name := range template.Names(texts[1]) {
			if !slices.Contains(had, name) {
				return fmt.Errorf("it adds {%s}, which your app may take for a placeholder", name)
			}
		}
		if err := known.CheckEdit(texts[0], texts[1]); err != nil {
			return err
		}
	}
	return nil
}

// Lacking names each part of p that the user's files do not hold.
func Lacking(p prompt.Prompt) []string {
	p, lost := p.Portable(prompt.AsText)
	if p.Enforce {
		lost = append(lost, "the list of labels or fields that follows the text, and the schema that enforces the answer's format")
	} else if p.HasOwnFormat() && (slices.ContainsFunc(p.Labels, func(l prompt.Label) bool { return l.Description != "" }) ||
		slices.ContainsFunc(p.Fields, func(f prompt.Field) bool { return f.Description != "" })) {
		lost = append(lost, "the definitions that follow the text")
	}
	if len(p.Examples) > 0 {
		lost = append(lost, "the examples")
	}
	return lost
}
