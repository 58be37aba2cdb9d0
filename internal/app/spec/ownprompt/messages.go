// Package ownprompt reads a prompt as its user has it: chat messages, a schema and definitions of labels.
package ownprompt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/spec/ownprompt/promptfile"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// WithText is [WithFile] for a prompt that is in no file.
func WithText(p prompt.Prompt, text string) (_ prompt.Prompt, warning string, err error) {
	return WithFile(p, "", []byte(text))
}

// WithFile returns p with the text or the chat messages of a file, and with its tools or its schema if it has them.
// A warning names what else in the file may change a reply.
func WithFile(p prompt.Prompt, name string, data []byte) (_ prompt.Prompt, warning string, err error) {
	f, err := promptfile.Parse(name, data)
	if err != nil {
		return p, "", err
	}
	if name == "" && f.Format == promptfile.Text { // the space around it is meant
		p.Text = template.WithoutTriples(string(data))
		return p, "", nil
	}
	if p = withMessages(p, f); len(p.Turns) > 0 && f.Format != promptfile.Text {
		if last := p.Turns[len(p.Turns)-1]; last.Role != llm.RoleUser && len(template.Names(Template(p))) > 0 {
			return p, "", fmt.Errorf("the prompt looks like %s, but its last message is the %s's: where there is a placeholder, the last must be the user's", f.Format, last.Role)
		}
	}
	if f.Tools != nil {
		if p.Tools, err = toolspec.Read(string(f.Tools)); err != nil {
			return p, "", fmt.Errorf("the prompt's tools cannot be read: %w", err)
		}
		if f.Schema != nil {
			f.Schema, f.Unread = nil, append(f.Unread, "schema")
		}
	}
	if len(f.Unread) > 0 {
		warning = fmt.Sprintf("the prompt's messages are sent without its %s, so your own app may get other replies", strings.Join(slices.Compact(f.Unread), ", "))
	}
	if word := textfile.Guessed(data); word != "" {
		warning = strings.TrimSuffix(fmt.Sprintf("the prompt is not UTF-8 and was read as Windows-1252, so it has %q: if that is wrong, save it as UTF-8; %s", word, warning), "; ")
	}
	if f.Schema != nil && !bytes.Equal(f.Schema, p.Schema) {
		p, err = Format{Schema: string(f.Schema)}.Apply(p)
	}
	return p, warning, err
}

// withMessages gives p a file's messages. Its text is what tuning edits: the system message, or a template that stands alone.
func withMessages(p prompt.Prompt, f *promptfile.File) prompt.Prompt {
	if p.Text = ""; f.Format != promptfile.Text {
		p.Turns = nil
	}
	asSent := sentAs(f)
	for i, m := range f.Messages {
		if content := asSent(m.Content); i == 0 && startsWithText(f) {
			p.Text = content
		} else {
			p.Turns = append(p.Turns, prompt.Turn{Role: m.Role, Content: content})
		}
	}
	return p
}

// sentAs returns what turns a file's contents into templates that are sent as the user's own app sends them.
func sentAs(f *promptfile.File) func(content string) string {
	if template.IsFormatString(f.Contents()) {
		return template.FromFormatString
	}
	return template.WithoutTriples
}

// IsOnlySystem reports whether a file has a system message and no other.
func IsOnlySystem(name string, data []byte) bool {
	f, err := promptfile.Parse(name, data)
	return err == nil && len(f.Messages) == 1 && f.Messages[0].Role == llm.RoleSystem
}

func startsWithText(f *promptfile.File) bool {
	return len(f.Messages) > 0 && (f.Messages[0].Role == "" || f.Messages[0].Role == llm.RoleSystem || len(f.Messages) == 1 && len(template.Names(f.Messages[0].Content)) > 0)
}

// IntoFile returns a file with p's text, messages and descriptions of tools in place of its own. It undoes [WithFile].
func IntoFile(p prompt.Prompt, name string, data []byte) ([]byte, error) {
	f, err := promptfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	was := withMessages(prompt.Prompt{}, f)
	if f.Format == promptfile.Text {
		p.Turns = nil
	} else if !slices.EqualFunc(was.Turns, p.Turns, func(a, b prompt.Turn) bool { return a.Role == b.Role }) {
		return nil, errors.New("it has other messages than the version")
	}
	var contents []string
	if p.Text != "" || was.Text != "" {
		contents = append(contents, p.Text)
	}
	for _, turn := range p.Turns {
		contents = append(contents, turn.Content)
	}
	asSent, isFormat := sentAs(f), template.IsFormatString(f.Contents())
	for at, content := range contents {
		if i := at + len(f.Messages) - len(contents); i >= 0 && content == asSent(f.Messages[i].Content) { // it keeps each {{{name}}}
			contents[at] = f.Messages[i].Content
		} else if isFormat {
			contents[at] = template.ToFormatString(content)
		}
	}
	if data, err = f.With(contents); err != nil || f.Tools == nil {
		return data, err
	}
	if f, err = promptfile.Parse(name, data); err != nil {
		return nil, err
	}
	return f.WithTools(p.Tools)
}

// decode reads JSON, and names the line of a fault.
func decode(text string, v any) error {
	line := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	err := json.Unmarshal([]byte(text), v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not valid JSON: %w", line(syntax.Offset), err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d has a JSON %s where none belongs", line(mistyped.Offset), mistyped.Value)
	}
	return err
}

// Template returns all of p's texts that can hold placeholders, as one.
func Template(p prompt.Prompt) string {
	texts := []string{p.Text}
	for _, turn := range p.Turns {
		texts = append(texts, turn.Content)
	}
	return strings.Join(texts, "\n")
}

// Inputs returns the inputs that p's placeholders name. Beside {content}, other braces are text.
func Inputs(p prompt.Prompt) []string {
	if names := template.Names(Template(p)); !slices.Contains(names, prompt.Content) {
		return names
	}
	return nil
}

// StrayWarning names what only looks like a placeholder in p, or is "".
func StrayWarning(p prompt.Prompt) string {
	text, names := Template(p), p.InputNames()
	strays := template.LookAlikes(text, names)
	if len(strays) == 0 {
		return ""
	}
	if at := slices.IndexFunc(strays, func(s string) bool { return s[0] == '$' && len(template.Used(s, names)) > 0 }); at >= 0 {
		return fmt.Sprintf("%s in the prompt is filled in with its $ kept, so the model sees a $ before the value; if that is not meant, write %s", strays[at], strays[at][1:])
	}
	if len(template.Used(text, names)) == 0 {
		return fmt.Sprintf("%s in the prompt names no input, so it is sent as it is and the row follows the text; to place the row, write {%s}",
			strings.Join(strays, ", "), strings.Join(names, "} or {"))
	}
	return fmt.Sprintf("%s in the prompt is not filled in, but sent as it is: the only placeholders are {%s}", strings.Join(strays, ", "), strings.Join(names, "}, {"))
}

// SaysHowToAnswer reports whether p has a format of its own, or is chat messages
// that show an answer or name all of the labels or fields.
func SaysHowToAnswer(p prompt.Prompt, names []string) bool {
	if p.HasOwnFormat() || slices.ContainsFunc(p.Turns, func(t prompt.Turn) bool { return t.Role == llm.RoleAssistant }) {
		return true
	}
	text := Template(p)
	return len(p.Turns) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !words.Mentions(text, name) })
}
