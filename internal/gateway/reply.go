package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"time"

	"github.com/prompttune/prompttune/llm"
)

// A Reply is what the gateway reads of a model's response, be that one object or a stream. Of several choices, it is the first.
type Reply struct {
	Model     string
	Text      string
	ToolCalls []llm.ToolCall
	// Finish is the server's word for why the reply ended, such as "stop" or "length".
	Finish                    string
	PromptTokens, ReplyTokens int
	// Duration is the model's own time, where the server tells it.
	Duration time.Duration
	// Whole reports that the response came to its end, and held no error.
	Whole bool
}

// A toolCall is one as either API writes it, or a piece of one in a stream.
type toolCall struct {
	Index    *int
	ID       string
	Function struct {
		Name      string
		Arguments json.RawMessage // an object, or a text that holds one or a piece of one
	}
}

func toolCalls(pieces []toolCall) (calls []llm.ToolCall) {
	places := map[int]int{}
	for _, piece := range pieces {
		at, begun := 0, false
		if piece.Index != nil {
			at, begun = places[*piece.Index]
		}
		if !begun || piece.ID != "" && piece.ID != calls[at].ID {
			if at, calls = len(calls), append(calls, llm.ToolCall{ID: piece.ID}); piece.Index != nil {
				places[*piece.Index] = at
			}
		}
		arguments := string(piece.Function.Arguments)
		if bytes.HasPrefix(piece.Function.Arguments, []byte(`"`)) {
			_ = json.Unmarshal(piece.Function.Arguments, &arguments) // it was read as JSON before
		} else if arguments == "null" {
			arguments = ""
		}
		calls[at].Name, calls[at].Arguments = cmp.Or(calls[at].Name, piece.Function.Name), append(calls[at].Arguments, arguments...)
	}
	for i, call := range calls {
		if len(call.Arguments) == 0 {
			calls[i].Arguments = json.RawMessage("{}")
		} else if !json.Valid(call.Arguments) {
			calls[i].Arguments, _ = json.Marshal(string(call.Arguments))
		}
	}
	return calls
}

type message struct {
	Content   json.RawMessage
	ToolCalls []toolCall `json:"tool_calls"`
}

// An event is a whole response, or one piece of a stream.
type event struct {
	Model string
	Error json.RawMessage
	// OpenAI's chat and completion APIs.
	Choices []struct {
		Index          int
		Message, Delta message
		Text           string
		Finish         string `json:"finish_reason"`
	}
	Usage struct {
		Prompt int `json:"prompt_tokens"`
		Reply  int `json:"completion_tokens"`
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
	// OpenAI's responses API, whose stream ends with the whole response as the member "response".
	Status string
	Output []struct {
		Content, Arguments json.RawMessage
		Type, Name         string
	}
	// Ollama's API, where the member "response" is a text.
	Response     json.RawMessage
	Message      message
	Done         bool
	DoneReason   string        `json:"done_reason"`
	PromptTokens int           `json:"prompt_eval_count"`
	ReplyTokens  int           `json:"eval_count"`
	PromptTime   time.Duration `json:"prompt_eval_duration"`
	ReplyTime    time.Duration `json:"eval_duration"`
}

// A replyReader joins events.
type replyReader struct {
	Reply
	text   []byte
	calls  []toolCall
	failed bool
}

// ReadReply reads the body of a response.
func ReadReply(body []byte) Reply {
	var r replyReader
	if json.Valid(body) {
		r.add(body)
		r.Whole = true
	} else {
		for line := range bytes.Lines(body) {
			data := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("data:")))
			if bytes.HasPrefix(data, []byte("{")) {
				r.add(data)
			}
			r.Whole = r.Whole || string(data) == "[DONE]"
		}
	}
	r.Text, r.ToolCalls, r.Whole = string(r.text), toolCalls(r.calls), (r.Whole || r.Finish != "") && !r.failed
	return r.Reply
}

func (r *replyReader) add(data []byte) {
	var e event
	_ = json.Unmarshal(data, &e) // a member of another type is left out, and the others are read
	r.failed = r.failed || e.Error != nil && string(e.Error) != "null"
	r.Model, r.Whole = cmp.Or(e.Model, r.Model), r.Whole || e.Done || e.Status == "completed" || e.Status == "incomplete"
	r.PromptTokens = cmp.Or(e.Usage.Prompt, e.Usage.Input, e.PromptTokens, r.PromptTokens)
	r.ReplyTokens = cmp.Or(e.Usage.Reply, e.Usage.Output, e.ReplyTokens, r.ReplyTokens)
	r.Finish, r.Duration = cmp.Or(e.DoneReason, r.Finish), r.Duration+e.PromptTime+e.ReplyTime
	messages := []message{e.Message}
	if bytes.HasPrefix(e.Response, []byte("{")) {
		r.add(e.Response)
	} else {
		messages = append(messages, message{Content: e.Response})
	}
	for _, choice := range e.Choices {
		if choice.Index == 0 {
			messages, r.text, r.Finish = append(messages, choice.Message, choice.Delta), append(r.text, choice.Text...), cmp.Or(choice.Finish, r.Finish)
		}
	}
	for _, item := range e.Output {
		if item.Type == "message" {
			messages = append(messages, message{Content: item.Content})
		} else if item.Name != "" {
			var call toolCall
			call.Function.Name, call.Function.Arguments = item.Name, item.Arguments
			r.calls = append(r.calls, call)
		}
	}
	for _, m := range messages {
		text, _ := textOf(m.Content)
		r.text, r.calls = append(r.text, text...), append(r.calls, m.ToolCalls...)
	}
}
