package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/spec/ownprompt/promptfile"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// KindText is the kind of a file that a program reads its texts from.
const KindText = "text"

// Texts returns the texts in a program's files: each file as a whole, or each of its messages that is not the model's.
func (files Files) Texts() (texts []prompt.NamedText, err error) {
	for _, f := range files.OfKind(KindText) {
		parsed, names, err := f.parseTexts()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		for i, name := range names {
			if name != "" {
				texts = append(texts, prompt.NamedText{Name: name, Text: strings.TrimSpace(parsed.Messages[i].Content)})
			}
		}
	}
	return texts, nil
}

// parseTexts returns a file's messages, and the name of each that is a text.
func (f File) parseTexts() (*promptfile.File, []string, error) {
	parsed, err := promptfile.Parse(f.Name, f.Data)
	if err != nil {
		return nil, nil, err
	}
	names := make([]string, len(parsed.Messages))
	for i, m := range parsed.Messages {
		if len(names) == 1 {
			names[i] = f.Name
		} else if m.Role != llm.RoleAssistant && strings.TrimSpace(m.Content) != "" {
			names[i] = fmt.Sprintf("%s, message %d", f.Name, i+1)
		}
	}
	return parsed, names, nil
}

func fillText(f File, _ int, p prompt.Prompt) ([]byte, error) {
	parsed, names, err := f.parseTexts()
	if err != nil {
		return nil, err
	}
	contents := parsed.Contents()
	for i, name := range names {
		if at := slices.IndexFunc(p.Texts, func(text prompt.NamedText) bool { return text.Name == name }); at >= 0 {
			contents[i] = p.Texts[at].Text
		} else if name != "" {
			return nil, errors.New("the version has no text of that name")
		}
	}
	return parsed.With(contents)
}
