package ollama

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/schema"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// RequestBody returns the JSON that [Model.Generate] posts to /api/chat for req,
// so that a program in another language can send the same. Only "think", "format"
// and "stop" may differ, for a model whose metadata call for that.
func RequestBody(model string, req llm.Request) ([]byte, error) {
	return dialect{stops: true}.requestBody(model, req)
}

func (d dialect) requestBody(model string, req llm.Request) ([]byte, error) {
	if len(req.Messages) == 0 {
		return nil, errors.New("the request has no message")
	}
	chat := api.ChatRequest{
		Model:       model,
		Format:      req.Schema,
		Stream:      new(false),
		Think:       &api.ThinkValue{Value: false},
		Truncate:    new(false),
		Shift:       new(false),
		Logprobs:    req.TopLogprobs > 0,
		TopLogprobs: req.TopLogprobs,
		// A map, because api.Options leaves out zeros. The penalties count the
		// prompt's tokens too, and so would work against the labels that it names.
		Options: map[string]any{
			"temperature": req.Temperature, "seed": req.Seed,
			"num_ctx":        cmp.Or(req.ContextSize, llm.DefaultContextSize),
			"num_predict":    cmp.Or(req.MaxTokens, reply.DefaultTokens),
			"repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0,
		},
	}
	if d.think != nil {
		chat.Think.Value = d.think
	}
	if d.stops && schema.IsString(req.Schema) {
		chat.Options["stop"] = []string{"\n"}
	}
	if d.sortsKeys {
		chat.Format = schema.Ordered(req.Schema)
	}
	for _, message := range req.Messages {
		converted, err := toMessage(message)
		if err != nil {
			return nil, err
		}
		chat.Messages = append(chat.Messages, converted)
	}
	for _, tool := range req.Tools {
		function := api.ToolFunction{Name: tool.Name, Description: tool.Description}
		function.Parameters = api.ToolFunctionParameters{Type: "object", Properties: api.NewToolPropertiesMap()}
		if err := decode(schema.Plain(tool.Parameters), &function.Parameters); err != nil {
			return nil, fmt.Errorf("the parameters of tool %s: %w", tool.Name, err)
		}
		chat.Tools = append(chat.Tools, api.Tool{Type: "function", Function: function})
	}
	var body bytes.Buffer
	enc := json.NewEncoder(&body)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(chat); err != nil {
		return nil, fmt.Errorf("the request cannot be written as JSON: %w", err)
	}
	return bytes.TrimSpace(body.Bytes()), nil
}

func toMessage(message llm.Message) (api.Message, error) {
	converted := api.Message{Role: message.Role, Content: message.Content}
	if call := message.ResultOf; call != nil {
		converted.ToolName, converted.ToolCallID = call.Name, call.ID
	}
	for i, call := range message.ToolCalls {
		function := api.ToolCallFunction{Index: i, Name: call.Name}
		if err := decode(call.Arguments, &function.Arguments); err != nil {
			return api.Message{}, fmt.Errorf("the arguments of a call to %s: %w", call.Name, err)
		}
		converted.ToolCalls = append(converted.ToolCalls, api.ToolCall{ID: call.ID, Function: function})
	}
	return converted, nil
}

// decode reads JSON that may be absent.
func decode(data json.RawMessage, v any) error {
	if len(data) == 0 {
		return nil
	}
	return json.Unmarshal(data, v)
}

// readChat reads the response to a chat request: one object, or several from a
// proxy that streams regardless.
func readChat(body []byte) (reply.Raw, error) {
	var raw reply.Raw
	var text, thinking strings.Builder
	var last api.ChatResponse
	for dec := json.NewDecoder(bytes.NewReader(body)); !last.Done && dec.More(); {
		var chunk struct {
			api.ChatResponse
			Error    json.RawMessage `json:"error"`
			Logprobs []reply.Logprob `json:"logprobs"` // Ollama's own type reads null as zero
		}
		if dec.Decode(&chunk) != nil {
			return reply.Raw{}, transport.ErrNotReply
		}
		if err := transport.Reported(chunk.Error); err != nil {
			return reply.Raw{}, err
		}
		last = chunk.ChatResponse
		text.WriteString(last.Message.Content)
		thinking.WriteString(last.Message.Thinking)
		raw.Logprobs = append(raw.Logprobs, chunk.Logprobs...)
		for _, call := range last.Message.ToolCalls {
			arguments := json.RawMessage(call.Function.Arguments.String())
			raw.ToolCalls = append(raw.ToolCalls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: arguments})
		}
	}
	raw.Text, raw.Thinking = text.String(), thinking.String()
	raw.PromptTokens, raw.ReplyTokens = last.PromptEvalCount, last.EvalCount
	// The total includes the wait for a slot, so it stands in only where the parts are not given.
	raw.Duration = cmp.Or(last.PromptEvalDuration+last.EvalDuration, max(0, last.TotalDuration-last.LoadDuration))
	raw.Model = last.Model
	switch {
	case last.Done, last.DoneReason == "length":
		err := raw.End(last.DoneReason)
		return raw, err
	case !reply.Repeats(raw.Thinking + raw.Text):
		return reply.Raw{}, transport.ErrUnfinished
	}
	raw.Finish = llm.Cut
	return raw, nil
}
