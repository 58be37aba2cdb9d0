package openai

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

type completion struct {
	Error    json.RawMessage
	Model    string
	Provider string // the company to which a router such as OpenRouter sent the request
	Choices  []choice
	Usage    struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
		Details          struct {
			ReasoningTokens int `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
	}
	Timings struct {
		PromptMS    float64 `json:"prompt_ms"`
		PredictedMS float64 `json:"predicted_ms"`
	}
}

type choice struct {
	Message *struct {
		Content, Reasoning json.RawMessage
		ReasoningContent   json.RawMessage `json:"reasoning_content"`
		Refusal            string
		ToolCalls          []toolCall `json:"tool_calls"`
	}
	Logprobs     struct{ Content []reply.Logprob }
	FinishReason json.RawMessage `json:"finish_reason"`
}

func (c choice) reason() string { return strings.Trim(string(c.FinishReason), `"`) }

// A response is a reply, and whether a router chose who gave it.
type response struct {
	reply.Raw
	routed bool
}

func readCompletion(body []byte) (response, error) {
	var c completion
	if json.Unmarshal(body, &c) != nil {
		return response{}, transport.ErrNotReply
	}
	if err := transport.Reported(c.Error); err != nil {
		return response{}, err
	}
	if len(c.Choices) > 0 && c.Choices[0].Message == nil { // a filter may leave only its reason
		if err := new(reply.Raw).End(c.Choices[0].reason()); transport.Status(err).Filtered() {
			return response{}, err
		}
	}
	if len(c.Choices) == 0 || c.Choices[0].Message == nil {
		return response{}, transport.ErrNotReply
	}
	choice := c.Choices[0]
	raw := reply.Raw{Model: c.Model, HiddenTokens: c.Usage.Details.ReasoningTokens}
	content := chatmessage.Content(choice.Message.Content)
	raw.Thinking = cmp.Or(thinkingIn(choice.Message.ReasoningContent), thinkingIn(choice.Message.Reasoning), content.Thinking)
	raw.Text, raw.Logprobs = content.Joined, choice.Logprobs.Content
	raw.PromptTokens, raw.ReplyTokens = c.Usage.PromptTokens, c.Usage.CompletionTokens
	raw.Duration = time.Duration((c.Timings.PromptMS + c.Timings.PredictedMS) * float64(time.Millisecond))
	for _, call := range choice.Message.ToolCalls {
		raw.ToolCalls = append(raw.ToolCalls, fromToolCall(call))
	}
	var err error
	switch unmarked, refusal := string(choice.FinishReason) == "null", cmp.Or(choice.Message.Refusal, content.Refusal); {
	case refusal != "":
		err = transport.FilterError(refusal)
	case unmarked && reply.Repeats(raw.Thinking+raw.Text):
		raw.Finish = llm.Cut
	case unmarked && raw.ReplyTokens == 0:
		err = transport.ErrUnfinished
	case !unmarked:
		err = raw.End(choice.reason())
	}
	return response{raw, c.Provider != ""}, err
}

func thinkingIn(member json.RawMessage) string {
	content := chatmessage.Content(member)
	return content.Thinking + content.Joined
}

var wrapperStart = regexp.MustCompile(`^\{\s*"` + wrapper + `"\s*:\s*`)

// answer undoes what the attempt, or the server, did to the answer that the request asked for.
func (a *attempt) answer(raw reply.Raw) reply.Raw {
	if a.Schema != nil && raw.Finish == llm.Complete && strings.TrimSpace(raw.Text) == "" && json.Valid([]byte(raw.Thinking)) {
		// LM Studio holds some models' thinking to the schema, so the answer arrives as thinking.
		raw.Text, raw.Thinking, raw.HiddenTokens = raw.Thinking, "", 0
	}
	text := replytext.Answer(raw.Text)
	if start := wrapperStart.FindString(text); a.wraps() && start != "" {
		inner := json.RawMessage(text[len(start):])
		_ = json.NewDecoder(strings.NewReader(text[len(start):])).Decode(&inner) // a cut value stays as it is
		raw.Text, raw.Unwrapped = raw.Text[:strings.LastIndex(raw.Text, text)]+string(inner), true
	}
	return raw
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
