package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// This file lets a program that uses Ollama's client reach a server that only speaks OpenAI's API.

// ToOpenAI returns the path and the body in OpenAI's API of a request in Ollama's.
func ToOpenAI(path string, r Request) (string, []byte, error) {
	out := object{"model": r.Model}
	if strings.HasPrefix(path, "/api/embed") {
		if out["input"] = r.Members["input"]; r.Members["input"] == nil {
			out["input"] = r.Members["prompt"]
		}
		return "/v1/embeddings", []byte(value.JSON(out)), nil
	}
	if r.HasMedia || len(r.Members["images"]) > len("[]") {
		return "", nil, errors.New("a request in Ollama's API that holds pictures needs an Ollama server")
	}
	var messages, unanswered []object
	for i, m := range r.Messages {
		message := object{"role": m.Role, "content": m.Content}
		if len(m.ToolCalls) > 0 {
			unanswered = openAICalls(m.ToolCalls, fmt.Sprintf("call_%d_", i))
			message["tool_calls"] = unanswered
		} else if m.Role == llm.RoleTool && len(unanswered) > 0 {
			message["tool_call_id"], unanswered = unanswered[0]["id"], unanswered[1:]
		}
		messages = append(messages, message)
	}
	out["messages"] = messages
	if tools := r.Members["tools"]; len(tools) > len("[]") {
		out["tools"] = tools
	}
	if format := r.Members["format"]; string(format) == `"json"` {
		out["response_format"] = object{"type": "json_object"}
	} else if strings.HasPrefix(string(format), "{") {
		out["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": format}}
	}
	var options map[string]json.RawMessage
	r.Get("options", &options)
	for _, name := range []string{"temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty"} {
		if option, ok := options[name]; ok {
			out[name] = option
		}
	}
	if limit := 0; json.Unmarshal(options["num_predict"], &limit) == nil && limit > 0 {
		out["max_tokens"] = limit
	}
	return ChatPath, []byte(value.JSON(out)), nil
}

// FromOpenAI returns the body in Ollama's API of the response to what [ToOpenAI] made of a request. It also serves as a stream of one line.
func FromOpenAI(path string, r Request, body []byte) []byte {
	out := object{"model": r.Model}
	if strings.HasPrefix(path, "/api/embed") {
		var got struct {
			Data []struct{ Embedding json.RawMessage }
		}
		_ = json.Unmarshal(body, &got) // then there are none
		vectors := []json.RawMessage{}
		for _, item := range got.Data {
			vectors, out["embedding"] = append(vectors, item.Embedding), item.Embedding
		}
		if path == "/api/embed" {
			out = object{"model": r.Model, "embeddings": vectors}
		}
		return []byte(value.JSON(out) + "\n")
	}
	reply := ReadReply(body)
	out["created_at"], out["done"], out["done_reason"] = time.Now().UTC(), true, "stop"
	if out["prompt_eval_count"], out["eval_count"] = reply.PromptTokens, reply.ReplyTokens; reply.Finish == "length" {
		out["done_reason"] = reply.Finish
	}
	message := object{"role": llm.RoleAssistant, "content": reply.Text}
	var calls []object
	for _, call := range reply.ToolCalls {
		calls = append(calls, object{"function": object{"name": call.Name, "arguments": call.Arguments}})
		message["tool_calls"] = calls
	}
	if path == "/api/generate" {
		out["response"] = reply.Text
	} else {
		out["message"] = message
	}
	return []byte(value.JSON(out) + "\n")
}
