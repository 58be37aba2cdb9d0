// Package export writes versions in forms that other programs can use.
package export

import (
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/versions/archive"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// An Export is a version in some format.
type Export struct {
	Data []byte
	// Lost names each part of the prompt that the format cannot carry. If there is
	// any, the export may answer differently from the version that was scored.
	Lost []string
	// NotPlain reports that a prompt tuned with --plain would have lost less.
	NotPlain bool
	// NeverAsked reports that the version asks no model, so its score says nothing of the export.
	NeverAsked bool
	// Examples counts the rows of users' data that Data holds.
	Examples int
}

// Catalog returns versions in the format that import reads, which loses nothing.
func Catalog(s catalog.Snapshot) (e Export, err error) {
	for _, v := range s.Versions {
		e.Examples += v.Examples()
	}
	e.Data, err = archive.Marshal(s)
	return e, err
}

// portable returns p as a medium can carry it, and records what that loses.
func (e *Export) portable(p prompt.Prompt, to prompt.Medium) prompt.Prompt {
	e.NeverAsked = p.NeedsNoChat()
	p, e.Lost = p.Portable(to)
	e.Examples, e.NotPlain = len(p.Examples), len(e.Lost) > 0
	return p
}

// withoutTools returns p for a format that has no place for tools, and records the loss.
func (e *Export) withoutTools(p prompt.Prompt) prompt.Prompt {
	if len(p.Tools) > 0 {
		p.Tools, p.Examples, e.Examples = nil, nil, 0
		e.Lost = append(e.Lost, "the tools with their descriptions, and any examples of calls: --format source or --format request has the tools")
	}
	return p
}

// render returns p's requests with open(name) in the place of each input.
func render(p prompt.Prompt, open func(name string) string) ([]llm.Request, prompt.Values, error) {
	values := prompt.Values{}
	for _, name := range p.InputNames() {
		values[name] = open(name)
	}
	requests, err := p.Render(values)
	return requests, values, err
}

func placeholder(name string) string { return "{" + name + "}" }
