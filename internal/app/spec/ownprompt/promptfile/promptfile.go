// Package promptfile reads the chat messages in a prompt's file, and writes the file again with other words in them.
// It knows plain text, chat messages in JSON and YAML, Langfuse's prompts, Prompty, Dotprompt and Ollama's Modelfile.
package promptfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/llm"
)

// A Format is a kind of prompt file, as a message names it.
type Format string

// The formats.
const (
	Text      Format = "plain text"
	ChatJSON  Format = "chat messages in JSON"
	ChatYAML  Format = "chat messages in YAML"
	Langfuse  Format = "a Langfuse prompt in JSON"
	Prompty   Format = "a Prompty file"
	Dotprompt Format = "a Dotprompt file"
	Markdown  Format = "a text with settings between lines of ---"
	Modelfile Format = "an Ollama Modelfile"
)

// A File is a prompt's file as it was read.
type File struct {
	Format   Format
	Messages []Message
	// Schema is the reply's JSON schema and Tools the list of tools, if the file has them. Both are JSON in every format.
	Schema, Tools json.RawMessage
	// Unread names what else the file has that may change a reply.
	Unread []string

	name string
	data []byte
	// text is data in UTF-8, which all offsets point into, and eol is its line end.
	text, eol string
	// addSystem is the edit that puts a system message, of one word, before the others.
	addSystem *textfile.Edit
	tools     *node
}

// A Message is one chat message. Its placeholders are as the file spells them.
type Message struct {
	// Role is "" for a text that stands alone, and else one of those of [llm.Message].
	Role    string
	Content string
	// places has one entry, unless the content is in several parts.
	places []place
}

// Parse reads a file. Its name helps to tell its format, and may be "".
func Parse(name string, data []byte) (*File, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	_, file := filepath.Split(name)
	format, err := detect(strings.ToLower(file), strings.TrimSpace(strings.ReplaceAll(text, "\r", "\n")))
	if err != nil {
		return nil, err
	}
	return parseAs(format, name, data)
}

func parseAs(format Format, name string, data []byte) (f *File, err error) {
	f = &File{Format: format, name: name, data: data, text: textfile.Text(data), eol: "\n"}
	if at := strings.IndexByte(f.text, '\n'); at > 0 && f.text[at-1] == '\r' {
		f.eol = "\r\n"
	} else if at < 0 && strings.Contains(f.text, "\r") {
		f.text, f.eol = strings.ReplaceAll(f.text, "\r", "\n"), "\r"
	}
	switch format {
	case Text:
		f.addBare("", 0, len(f.text), nil)
		return f, nil
	case ChatJSON, ChatYAML, Langfuse:
		err = f.readTree()
	case Modelfile:
		err = f.readModelfile()
	default:
		err = f.readTemplate()
	}
	if err == nil && len(f.Messages) == 0 {
		err = errors.New("it has no messages")
	} else if err == nil && strings.Contains(strings.Join(f.Contents(), ""), "@@@langfusePrompt:") {
		err = errors.New("it takes in another prompt with @@@langfusePrompt, which only Langfuse can fetch: put that prompt's text in its place")
	}
	if err != nil {
		return nil, fmt.Errorf("the prompt looks like %s, but %w", format, err)
	}
	return f, nil
}

// Contents returns the content of each message.
func (f *File) Contents() (contents []string) {
	for _, m := range f.Messages {
		contents = append(contents, m.Content)
	}
	return contents
}

// With returns the file with other contents for its messages. One content more, at the start, is a new system message.
// Only the words that differ are written anew: settings, comments, quotes, indentation, line ends, the encoding, and the
// space around each content stay as they are. It fails for a content that the format would read back as something else.
func (f *File) With(contents []string) (data []byte, err error) {
	if len(contents) == len(f.Messages)+1 && f.addSystem != nil {
		if f, err = f.edited([]textfile.Edit{*f.addSystem}); err != nil {
			return nil, err
		}
	}
	if len(contents) != len(f.Messages) {
		return nil, fmt.Errorf("it has room for %d messages, not %d", len(f.Messages), len(contents))
	}
	for i, content := range contents {
		if f, err = f.withContent(i, f.respell(trim(content))); err != nil {
			return nil, err
		}
	}
	return f.data, nil
}

// withContent tries each way to write a message's new content, and keeps the first that reads back right.
func (f *File) withContent(i int, content string) (*File, error) {
	want, m := f.Contents(), f.Messages[i]
	if trim(m.Content) == content {
		return f, nil
	}
	want[i] = content
	for _, edits := range m.ways(f.text, content) {
		edited, err := f.edited(edits)
		if errors.Is(err, errEncoding) {
			return nil, err
		} else if err == nil && slices.EqualFunc(edited.Contents(), want, func(a, b string) bool { return trim(a) == trim(b) }) {
			return edited, nil
		}
	}
	return nil, fmt.Errorf("%s would read part of the text of message %d as one of its own marks", f.Format, i+1)
}

var errEncoding = errors.New("its encoding lacks a character of the text: save it as UTF-8")

// edited reads the file again after some edits, whose lines end in line feeds.
func (f *File) edited(edits []textfile.Edit) (*File, error) {
	for i := range edits {
		edits[i].Text = strings.ReplaceAll(edits[i].Text, "\n", f.eol)
	}
	data := textfile.Edited(f.data, edits)
	if bytes.HasPrefix(data, []byte("\ufeff")) && textfile.Guessed(f.data) != "" { // a wrong guess would garble it for good
		return nil, errEncoding
	}
	return parseAs(f.Format, f.name, data)
}

// addBare adds the message that stands between two offsets with no quotes, unless there is only space. Comments are no part of it.
func (f *File) addBare(role string, start, end int, comments *comments) {
	content := strings.TrimSpace(comments.without(strings.ReplaceAll(f.text[start:end], "\r\n", "\n")))
	if content != "" {
		start = end - len(strings.TrimLeftFunc(f.text[start:end], unicode.IsSpace))
		f.Messages = append(f.Messages, Message{role, content, []place{{start: start, value: content, comments: comments}}})
	}
}

func (f *File) lineAt(offset int) int {
	return 1 + strings.Count(f.text[:min(offset, len(f.text))], "\n")
}

// roleOf returns the role that a file's word for one stands for.
func roleOf(word string) (string, error) {
	switch role := strings.ToLower(word); role {
	case llm.RoleSystem, llm.RoleUser, llm.RoleAssistant:
		return role, nil
	case "developer":
		return llm.RoleSystem, nil
	case "model":
		return llm.RoleAssistant, nil
	}
	return "", fmt.Errorf("has the role %q, and only system, user and assistant can be sent", word)
}

const spaces = " \t\n\f\r"

func trim(text string) string { return strings.Trim(text, spaces) }
