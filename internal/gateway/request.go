package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
)

// A Request is what the gateway reads of a request to a model, in either API.
type Request struct {
	Model string
	// Messages also holds a prompt, instructions or an input that stand outside the list of messages. A developer's is a system message.
	Messages []llm.Message
	// HasMedia reports that the messages hold a picture, a sound or a file, and OnlyText that they hold no tool call or speaker's name either.
	HasMedia, OnlyText bool
	// Members holds the request's members, but for those that are null.
	Members map[string]json.RawMessage
}

// ReadRequest reads the body of a request.
func ReadRequest(body []byte) (r Request, err error) {
	if json.Unmarshal(body, &r.Members) != nil || r.Members == nil {
		return r, errors.New("the request's body is not a JSON object")
	}
	for name, raw := range r.Members {
		if string(raw) == "null" {
			delete(r.Members, name)
		}
	}
	r.Get("model", &r.Model)
	r.OnlyText = true
	for _, name := range []string{"system", "instructions"} {
		r.add(llm.RoleSystem, r.Members[name])
	}
	for _, name := range []string{"messages", "input", "prompt"} {
		var messages []struct {
			Role, Name      string
			Content, Output json.RawMessage
			CallID          string `json:"tool_call_id"`
			Images          []json.RawMessage
			ToolCalls       []toolCall `json:"tool_calls"`
		}
		if !r.Get(name, &messages) {
			r.add(llm.RoleUser, r.Members[name])
			continue
		}
		for _, m := range messages {
			if m.Role == "developer" {
				m.Role = llm.RoleSystem
			} else if m.Output != nil {
				m.Role, m.Content = llm.RoleTool, m.Output
			}
			text, plain := textOf(m.Content)
			r.Messages = append(r.Messages, llm.Message{Role: m.Role, Content: text, ToolCalls: toolCalls(m.ToolCalls)})
			if m.CallID != "" {
				r.Messages[len(r.Messages)-1].ResultOf = r.callWith(m.CallID)
			}
			r.HasMedia = r.HasMedia || !plain || len(m.Images) > 0
			r.OnlyText = r.OnlyText && !r.HasMedia && m.Name == "" && len(m.ToolCalls) == 0
		}
	}
	return r, nil
}

func (r Request) callWith(id string) *llm.ToolCall {
	for _, m := range slices.Backward(r.Messages) {
		if at := slices.IndexFunc(m.ToolCalls, func(call llm.ToolCall) bool { return call.ID == id }); at >= 0 {
			return &llm.ToolCall{ID: id, Name: m.ToolCalls[at].Name}
		}
	}
	return &llm.ToolCall{ID: id}
}

// Get reads a member into v, and reports whether the request has one that fits.
func (r Request) Get(name string, v any) bool {
	raw, ok := r.Members[name]
	return ok && json.Unmarshal(raw, v) == nil
}

// Streams reports whether a request in OpenAI's API asks for a stream.
func (r Request) Streams() bool { return string(r.Members["stream"]) == "true" }

func (r *Request) add(role string, content json.RawMessage) {
	if text, _ := textOf(content); text != "" {
		r.Messages = append(r.Messages, llm.Message{Role: role, Content: text})
	}
}

// textOf returns the text of a message's content, which may be a list of parts, and whether that is all of it.
func textOf(content json.RawMessage) (text string, plain bool) {
	if content == nil || json.Unmarshal(content, &text) == nil {
		return text, true
	}
	var parts []struct{ Text *string }
	plain = json.Unmarshal(content, &parts) == nil
	var texts []string
	for _, part := range parts {
		if part.Text == nil {
			plain = false
		} else {
			texts = append(texts, *part.Text)
		}
	}
	return strings.Join(texts, "\n"), plain
}

// EditStrings returns valid JSON with each of its texts as edit returns it, and all else as it was. Edit gets the
// name of the nearest member before the text, and how many objects and lists the text is in.
func EditStrings(body []byte, edit func(member string, depth int, text string) string) []byte {
	var out []byte
	var member string
	depth, copied := 0, 0
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			start := i
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
			var text string
			if i >= len(body) || json.Unmarshal(body[start:i+1], &text) != nil {
				return body
			}
			if bytes.HasPrefix(bytes.TrimLeft(body[i+1:], " \t\r\n"), []byte(":")) {
				member = text
			} else if edited := edit(member, depth, text); edited != text {
				out, copied = append(append(out, body[copied:start]...), value.JSON(edited)...), i+1
			}
		}
	}
	return append(out, body[copied:]...)
}

// Tokens estimates the size of some messages, for where no server has told it.
func Tokens(messages ...llm.Message) (tokens int) {
	for _, m := range messages {
		tokens += words.Tokens(m.Content)
	}
	return tokens
}
