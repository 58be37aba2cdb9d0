package chatmessage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/llm"
)

// Parse returns the turns of a JSON list of messages, or of a request that has one.
func Parse(raw []byte) ([]llm.Message, error) {
	raw = []byte(strings.TrimSpace(string(raw)))
	if list := (node{raw: raw}).object().get("messages"); list.raw != nil {
		raw = list.raw
	}
	messages := Read(raw)
	if messages == nil {
		return nil, errors.New(`the messages must be a JSON list such as [{"role": "user", "content": "Hello"}]`)
	}
	return Turns(messages)
}

// Turns returns messages as a server takes them: each call has an ID and a result, and each result names its call.
func Turns(messages []Message) ([]llm.Message, error) {
	var t turner
	for i, m := range messages {
		switch {
		case !m.HasUsualRole():
			return nil, fmt.Errorf("message %d has the role %q, and only system, user, assistant and tool can be sent", i+1, m.Role)
		case m.NotText != "":
			return nil, fmt.Errorf("message %d has a part that is not text (%s), and only text can be sent", i+1, m.NotText)
		}
		if err := t.add(m); err != nil {
			return nil, fmt.Errorf("in message %d, %w", i+1, err)
		}
	}
	if len(t.turns) > 0 && t.turns[len(t.turns)-1].Role == Tool {
		t.closeCalls()
	}
	return t.turns, nil
}

// A turner makes turns of messages.
type turner struct {
	turns []llm.Message
	open  []llm.ToolCall // the calls that have no result yet
	calls int
}

func (t *turner) add(m Message) error {
	results, text := m.Results, m.Text
	if m.Role == Tool && results == nil {
		results = []Result{{m.CallID, m.Text}}
	}
	for _, result := range results {
		text = strings.TrimSpace(strings.Replace(text, result.Text, "", 1))
		t.answer(max(0, slices.IndexFunc(t.open, func(call llm.ToolCall) bool { return call.ID == result.CallID })), result.Text)
	}
	if m.Role == Tool || text == "" && len(m.Calls) == 0 {
		return nil
	}
	if last := len(t.turns) - 1; len(m.Calls) == 0 || text != "" || last < 0 || t.turns[last].Role != Assistant { // else each call is a message
		t.closeCalls()
		t.turns = append(t.turns, llm.Message{Role: m.Role, Content: text})
	}
	for _, c := range m.Calls {
		call, err := c.ToolCall()
		if err != nil {
			return err
		}
		t.calls++
		call.ID = cmp.Or(c.ID, fmt.Sprintf("call%05d", t.calls))
		turn := &t.turns[len(t.turns)-1]
		turn.ToolCalls, t.open = append(turn.ToolCalls, call), append(t.open, call)
	}
	return nil
}

// answer adds the result of the i-th open call, or one of no call if none is open.
func (t *turner) answer(i int, text string) {
	turn := llm.Message{Role: Tool, Content: text}
	if len(t.open) > 0 {
		turn.ResultOf = &llm.ToolCall{ID: t.open[i].ID, Name: t.open[i].Name}
		t.open = slices.Delete(t.open, i, i+1)
	}
	t.turns = append(t.turns, turn)
}

func (t *turner) closeCalls() {
	for len(t.open) > 0 {
		t.answer(0, "")
	}
}

// ToolCall returns the call without its ID. Its arguments must be an object, in JSON or as Python writes one.
func (c Call) ToolCall() (llm.ToolCall, error) {
	arguments, ok := toolspec.Arguments(c.Arguments)
	if text, err := pyliteral.JSON(c.Arguments); !ok && err == nil {
		arguments, ok = toolspec.Arguments(text)
	}
	if !ok {
		return llm.ToolCall{}, fmt.Errorf(`the arguments of the call to %.60s are no JSON object, such as {"city": "Rome"}`, c.Name)
	}
	return llm.ToolCall{Name: c.Name, Arguments: arguments}, nil
}

// Calls returns the calls of a JSON list of them, or the one that an object is. It reports whether each has a name.
func Calls(raw []byte) ([]Call, bool) {
	root := node{raw: raw}
	items := root.items()
	if root.object().members != nil {
		items = []node{root}
	}
	var m Message
	for _, item := range items {
		m.addCall(item)
	}
	return m.Calls, len(m.Calls) == len(items) && (len(items) > 0 || strings.Join(strings.Fields(string(raw)), "") == "[]")
}

// AwaitsReply reports whether the next turn is the assistant's.
func AwaitsReply(turns []llm.Message) bool {
	return len(turns) > 0 && turns[len(turns)-1].Role != Assistant
}

// SystemText returns the system messages among turns as one text.
func SystemText(turns []llm.Message) string {
	var texts []string
	for _, turn := range turns {
		if turn.Role == System {
			texts = append(texts, turn.Content)
		}
	}
	return strings.Join(texts, "\n")
}

// Transcript returns the text of a single turn, or each of several on a line after its role.
func Transcript(turns []llm.Message) string {
	lines := make([]string, len(turns))
	for i, turn := range turns {
		lines[i] = turn.Content
		for _, call := range turn.ToolCalls {
			lines[i] = strings.TrimSpace(lines[i] + " " + call.Name + "(" + string(call.Arguments) + ")")
		}
		if len(turns) > 1 {
			lines[i] = turn.Role + ": " + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}
