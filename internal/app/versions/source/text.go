package source

import (
	"errors"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/prompt"
)

// KindText is the kind of a file that a program reads a text from.
const KindText = "text"

// Texts returns the texts in a program's files.
func (files Files) Texts() (texts []prompt.NamedText) {
	for _, f := range files.OfKind(KindText) {
		texts = append(texts, prompt.NamedText{Name: f.Name, Text: strings.TrimSpace(strings.ReplaceAll(textfile.Text(f.Data), "\r\n", "\n"))})
	}
	return texts
}

// fillText keeps a file's encoding, its line endings and the space around its text.
func fillText(f File, _ int, p prompt.Prompt) ([]byte, error) {
	at := slices.IndexFunc(p.Texts, func(text prompt.NamedText) bool { return text.Name == f.Name })
	if at < 0 {
		return nil, errors.New("the version has no text of that name")
	}
	text, old := strings.TrimSpace(p.Texts[at].Text), textfile.Text(f.Data)
	if text == (Files{f}).Texts()[0].Text {
		return f.Data, nil
	} else if strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	start := strings.Index(old, strings.TrimSpace(old))
	return textfile.Edited(f.Data, []textfile.Edit{{Start: start, End: start + len(strings.TrimSpace(old)), Text: text}}), nil
}
