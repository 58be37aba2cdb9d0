// Package ownprompt reads a prompt as its user has it: chat messages, a schema and definitions of labels.
package ownprompt

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// looksLikeMessages matches the start of a list of messages, or of a request that holds one.
var looksLikeMessages = regexp.MustCompile(`(?s)^\s*(\[\s*\{.*["']role["']\s*:|\{\s*["'].*messages["']\s*:\s*\[.*["']role["']\s*:)`)

// WithText returns p with a text or, if that is JSON of chat messages, with those. A warning names what else the JSON holds.
func WithText(p prompt.Prompt, text string) (_ prompt.Prompt, warning string, err error) {
	if err := CheckFormat("", text); err != nil {
		return p, "", err
	}
	if text = template.WithoutTriples(text); !looksLikeMessages.MatchString(text) {
		p.Text = text
		return p, "", nil
	}
	messages, warning, err := decodeMessages(text)
	p.Text, p.Turns = "", nil
	for i := 0; err == nil && i < len(messages); i++ {
		var turn prompt.Turn
		if turn, err = turnOf(messages[i]); err != nil {
			err = fmt.Errorf("message %d %w", i+1, err)
		}
		p.Turns = append(p.Turns, turn)
	}
	if err == nil {
		err = checkEnd(p)
	}
	if err != nil {
		return p, "", fmt.Errorf("the prompt looks like chat messages in JSON, but %w", err)
	}
	// The text is what tuning edits: the system message, or a template that stands alone.
	if first := p.Turns[0]; first.Role == llm.RoleSystem || len(p.Turns) == 1 && len(template.Names(first.Content)) > 0 {
		p.Text, p.Turns = first.Content, append([]prompt.Turn(nil), p.Turns[1:]...)
	}
	return p, warning, nil
}

// decodeMessages also takes the system message that some APIs have beside the others.
func decodeMessages(text string) (messages []json.RawMessage, warning string, err error) {
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		err = decode(text, &messages)
		return messages, "", err
	}
	var request map[string]json.RawMessage
	if err := decode(text, &request); err != nil {
		return nil, "", err
	}
	if json.Unmarshal(request["messages"], &messages) != nil {
		return nil, "", errors.New(`it has no list of them under "messages"`)
	}
	if system := request["system"]; value.FromJSON(system) != "" {
		messages = slices.Insert(messages, 0, fmt.Appendf(nil, `{"role":"system","content":%s}`, system))
	}
	delete(request, "system")
	if delete(request, "messages"); len(request) > 0 {
		warning = fmt.Sprintf("only the prompt's messages are read, and not its %s; a schema for the reply goes in --schema", strings.Join(slices.Sorted(maps.Keys(request)), ", "))
	}
	return messages, warning, nil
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

func turnOf(raw json.RawMessage) (prompt.Turn, error) {
	var m chatmessage.Message
	if read := chatmessage.Read(slices.Concat([]byte("["), raw, []byte("]"))); read != nil {
		m = read[0]
	}
	switch {
	case m.Role != "" && !slices.Contains([]string{llm.RoleSystem, llm.RoleUser, llm.RoleAssistant}, m.Role):
		return prompt.Turn{}, fmt.Errorf("has the role %q, and only system, user and assistant can be sent", m.Role)
	case m.Role == "" && !strings.Contains(string(raw), `"role"`):
		return prompt.Turn{}, errors.New(`needs a "role"`)
	case strings.TrimSpace(m.Written) == "" || m.NotText != "" || slices.ContainsFunc(m.Calls, func(call chatmessage.Call) bool { return call.Path != nil }):
		return prompt.Turn{}, errors.New(`needs a "content" that is text, and nothing else`)
	}
	return prompt.Turn{Role: m.Role, Content: m.Written}, nil
}

// checkEnd refuses messages that leave the row no turn at their end.
func checkEnd(p prompt.Prompt) error {
	if len(p.Turns) == 0 {
		return errors.New("it has none")
	}
	if last := p.Turns[len(p.Turns)-1]; last.Role != llm.RoleUser && len(template.Names(Template(p))) > 0 {
		return fmt.Errorf("its last message is the %s's: where there is a placeholder, the last must be the user's", last.Role)
	}
	return nil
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
