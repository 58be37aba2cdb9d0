package gateway

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

type object = map[string]any

// IsOllama reports whether a path is one of Ollama's own API.
func IsOllama(path string) bool { return strings.HasPrefix(path, "/api/") }

// JSON returns a response that holds v.
func JSON(status int, v any) *Response {
	return &Response{status, http.Header{"Content-Type": {"application/json"}}, []byte(value.JSON(v) + "\n")}
}

// Errorf returns an error as the clients of a path's API expect it. The code, such as "model_not_found", may be "".
func Errorf(path string, status int, code, format string, args ...any) *Response {
	text := fmt.Sprintf(format, args...)
	if IsOllama(path) {
		return JSON(status, object{"error": text})
	}
	problem := object{"message": text, "type": "invalid_request_error", "param": nil, "code": nil}
	if status >= http.StatusInternalServerError {
		problem["type"] = "server_error"
	}
	if code != "" {
		problem["code"] = code
	}
	return JSON(status, object{"error": problem})
}

// Replayed returns the response that has a body which a server once sent for a path.
func Replayed(path string, req Request, body []byte) *Response {
	kind := "application/json"
	if start := bytes.TrimSpace(body); !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		kind = "text/event-stream"
	} else if (path == "/api/chat" || path == "/api/generate") && string(req.Members["stream"]) != "false" {
		kind = "application/x-ndjson"
	}
	return &Response{http.StatusOK, http.Header{"Content-Type": {kind}}, body}
}

// Completion returns the reply as one object of OpenAI's chat API.
func (r Reply) Completion() map[string]any {
	return r.chunk("chatcmpl-"+rand.Text(), "chat.completion", object{"message": r.message(), "finish_reason": r.finish()}, r.usage())
}

// Respond returns the reply as a request of OpenAI's chat API asks for it: whole, or as a stream.
func (r Reply) Respond(to Request) *Response {
	if !to.Streams() {
		return JSON(http.StatusOK, r.Completion())
	}
	id := "chatcmpl-" + rand.Text()
	var events bytes.Buffer
	add := func(choice, usage object) {
		fmt.Fprintf(&events, "data: %s\n\n", value.JSON(r.chunk(id, "chat.completion.chunk", choice, usage)))
	}
	add(object{"delta": r.message(), "finish_reason": nil}, nil)
	add(object{"delta": object{}, "finish_reason": r.finish()}, nil)
	var options struct {
		IncludeUsage bool `json:"include_usage"`
	}
	if to.Get("stream_options", &options) && options.IncludeUsage {
		add(nil, r.usage())
	}
	events.WriteString("data: [DONE]\n\n")
	return &Response{http.StatusOK, http.Header{"Content-Type": {"text/event-stream"}, "Cache-Control": {"no-cache"}}, events.Bytes()}
}

func (r Reply) chunk(id, kind string, choice, usage object) object {
	chunk := object{"id": id, "object": kind, "created": time.Now().Unix(), "model": r.Model, "choices": []object{}}
	if choice != nil {
		choice["index"], choice["logprobs"], chunk["choices"] = 0, nil, []object{choice}
	}
	if usage != nil {
		chunk["usage"] = usage
	}
	return chunk
}

func (r Reply) message() object {
	m := object{"role": llm.RoleAssistant, "content": r.Text}
	if len(r.ToolCalls) > 0 {
		m["tool_calls"] = openAICalls(r.ToolCalls, "call_"+rand.Text()[:12])
		if r.Text == "" {
			m["content"] = nil
		}
	}
	return m
}

// openAICalls gives each call that has no ID one that starts with a prefix.
func openAICalls(calls []llm.ToolCall, prefix string) (list []object) {
	for i, call := range calls {
		list = append(list, object{
			"index": i, "id": cmp.Or(call.ID, fmt.Sprint(prefix, i)), "type": "function",
			"function": object{"name": call.Name, "arguments": cmp.Or(string(call.Arguments), "{}")},
		})
	}
	return list
}

func (r Reply) finish() string {
	if len(r.ToolCalls) > 0 {
		return cmp.Or(r.Finish, "tool_calls")
	}
	return cmp.Or(r.Finish, "stop")
}

func (r Reply) usage() object {
	return object{"prompt_tokens": r.PromptTokens, "completion_tokens": r.ReplyTokens, "total_tokens": r.PromptTokens + r.ReplyTokens}
}
