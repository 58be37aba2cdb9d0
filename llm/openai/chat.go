package openai

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

type object = map[string]any

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// requestMembers returns the body of a chat request.
func requestMembers(model string, req llm.Request) object {
	messages := make([]message, len(req.Messages))
	for i, m := range req.Messages {
		messages[i] = toMessage(m)
	}
	members := object{
		"model": model, "messages": messages, "stream": false,
		"temperature": req.Temperature, "seed": req.Seed, "max_tokens": req.MaxTokens,
		// Each server reads its own spelling of these, and most ignore the others.
		"repeat_penalty": 1, "repetition_penalty": 1,
		"reasoning_effort": "none", "chat_template_kwargs": object{"enable_thinking": false},
	}
	if req.Schema != nil {
		members["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": req.Schema}}
	}
	if req.TopLogprobs > 0 {
		members["logprobs"], members["top_logprobs"] = true, req.TopLogprobs
	}
	var tools []object
	for _, tool := range req.Tools {
		if tool.Parameters == nil {
			tool.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		tools = append(tools, object{"type": "function", "function": tool})
	}
	if tools != nil {
		members["tools"] = tools
	}
	return members
}

func toMessage(m llm.Message) message {
	converted := message{Role: m.Role, Content: m.Content}
	if m.ResultOf != nil {
		converted.ToolCallID = m.ResultOf.ID
	}
	for _, call := range m.ToolCalls {
		c := toolCall{ID: call.ID, Type: "function"}
		c.Function.Name, c.Function.Arguments = call.Name, "{}"
		if call.Arguments != nil {
			c.Function.Arguments = string(call.Arguments)
		}
		converted.ToolCalls = append(converted.ToolCalls, c)
	}
	return converted
}

// refusedMember returns the member that a refusal names, if a request can do without it.
func refusedMember(status transport.StatusError, members object) string {
	if status.Code != http.StatusBadRequest && status.Code != http.StatusUnprocessableEntity || status.TooLong() {
		return ""
	}
	optional := []string{"repeat_penalty", "repetition_penalty", "reasoning_effort", "chat_template_kwargs", "logprobs", "seed"}
	if status.Says("not support", "unsupported", "unavailable") { // as opposed to a bad value
		optional = append(optional, "response_format", "max_tokens")
	}
	for _, name := range optional {
		if members[name] != nil && status.Says(name) {
			return name
		}
	}
	if members["reasoning_effort"] != nil && status.Says("reasoning") {
		return "reasoning_effort"
	}
	return ""
}

func leaveOut(members object, name string) {
	switch name {
	case "logprobs":
		delete(members, "top_logprobs")
	case "max_tokens":
		members["max_completion_tokens"] = members[name]
	}
	delete(members, name)
}

type completion struct {
	Error   json.RawMessage
	Choices []struct {
		Message *struct {
			message
			Reasoning        string
			ReasoningContent string `json:"reasoning_content"`
		}
		Logprobs     struct{ Content []logprob }
		FinishReason json.RawMessage `json:"finish_reason"`
	}
	Usage struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
	}
	Timings struct {
		PromptMS    float64 `json:"prompt_ms"`
		PredictedMS float64 `json:"predicted_ms"`
	}
}

type logprob struct {
	Token   string
	Logprob *float64  // llama-server writes minus infinity as null
	Top     []logprob `json:"top_logprobs"`
}

func readCompletion(body []byte) (reply.Raw, error) {
	var c completion
	if json.Unmarshal(body, &c) != nil {
		return reply.Raw{}, transport.ErrNotReply
	}
	if err := transport.Reported(c.Error); err != nil {
		return reply.Raw{}, err
	}
	if len(c.Choices) == 0 || c.Choices[0].Message == nil {
		return reply.Raw{}, transport.ErrNotReply
	}
	choice := c.Choices[0]
	raw := reply.Raw{Thinking: choice.Message.Reasoning + choice.Message.ReasoningContent}
	raw.Text, raw.Tokens = choice.Message.Content, fromLogprobs(choice.Logprobs.Content)
	raw.PromptTokens, raw.ReplyTokens = c.Usage.PromptTokens, c.Usage.CompletionTokens
	raw.Duration = time.Duration((c.Timings.PromptMS + c.Timings.PredictedMS) * float64(time.Millisecond))
	for _, call := range choice.Message.ToolCalls {
		raw.ToolCalls = append(raw.ToolCalls, fromToolCall(call))
	}
	switch reason := string(choice.FinishReason); {
	case reason == `"length"`, reason == `"content_filter"`, reason == "null" && reply.Repeats(raw.Thinking+raw.Text):
		raw.Finish = llm.Cut
	case reason == `"abort"`, reason == `"error"`, reason == "null" && raw.ReplyTokens == 0:
		return reply.Raw{}, transport.ErrUnfinished
	}
	return raw, nil
}

// fromToolCall keeps arguments that are not JSON as a JSON string, so that the reply can be stored.
func fromToolCall(call toolCall) llm.ToolCall {
	arguments := json.RawMessage(call.Function.Arguments)
	switch {
	case len(arguments) == 0:
		arguments = nil
	case !json.Valid(arguments):
		arguments, _ = json.Marshal(call.Function.Arguments) // a string always can be
	}
	return llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: arguments}
}

func fromLogprobs(logprobs []logprob) []llm.Token {
	var tokens []llm.Token
	for _, entry := range logprobs {
		if entry.Logprob != nil {
			tokens = append(tokens, llm.Token{Text: entry.Token, Logprob: *entry.Logprob, Top: fromLogprobs(entry.Top)})
		}
	}
	return tokens
}
