package endpoint

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/text/traffic"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// answerAs answers a request that names a version, be that sure or not.
func (e *Endpoint) answerAs(ctx context.Context, v *version, req gateway.Request) *gateway.Response {
	if name := traffic.Unmet(req.Members); name != "" && name != "store" {
		return gateway.Errorf(gateway.ChatPath, http.StatusBadRequest, "unsupported_parameter", "a stored version cannot honour %q: leave it out", name)
	} else if choice := string(req.Members["tool_choice"]); !slices.Contains([]string{"", "null", `"auto"`, `"none"`}, choice) && !givesCalls(v.Prompt) {
		return gateway.Errorf(gateway.ChatPath, http.StatusBadRequest, "unsupported_parameter", `this version calls no tools, so it cannot honour "tool_choice": leave it out`)
	} else if req.HasMedia {
		return gateway.Errorf(gateway.ChatPath, http.StatusBadRequest, "", "a stored version reads only text: leave out pictures, sound and files")
	}
	input, inForm := valuesInForm(v.Prompt, req)
	var err error
	if !inForm {
		input, err = valuesOf(v.Prompt, req.Messages)
	}
	var got service.Answer
	if err == nil {
		got, err = e.host.Answer(ctx, v.Runnable, input)
	}
	if err != nil {
		return e.failure(err)
	}
	reply, written := replyInForm(v.Prompt, got.Answer)
	if !written || bytes.Contains(req.Members["response_format"], []byte(`"json`)) && !json.Valid([]byte(contentOf(reply))) {
		reply = plainReply(v, got, req)
	}
	return respond(v, got, reply, req)
}

func givesCalls(p prompt.Prompt) bool {
	return p.Shape() == prompt.ToolCalls || p.Traffic != nil && p.Traffic.Reply.Call != ""
}

// valuesInForm returns the inputs of a request that is like those of the log that a prompt was tuned on.
func valuesInForm(p prompt.Prompt, req gateway.Request) (prompt.Values, bool) {
	if p.Traffic == nil {
		return nil, false
	}
	inputs, fits := p.Traffic.Inputs(req.Messages)
	if !fits {
		return nil, false
	}
	values := prompt.Values{}
	for i, name := range p.InputNames() {
		if values[name] = inputs[i]; p.Traffic.Conversation && i == len(inputs)-1 {
			delete(values, name)
			values, err := p.Conversation(req.Messages, values)
			return values, err == nil
		}
	}
	return values, true
}

// valuesOf returns the inputs that messages stand for. Several come as a JSON object in the last.
func valuesOf(p prompt.Prompt, messages []llm.Message) (prompt.Values, error) {
	if len(messages) == 0 {
		return nil, fmt.Errorf(`%w: the request needs "messages", a list that ends with the user's`, prompt.ErrInput)
	}
	values, err := p.Conversation(messages, nil)
	if names := p.InputNames(); len(names) > 1 {
		var given prompt.Values
		if json.Unmarshal([]byte(messages[len(messages)-1].Content), &given) == nil {
			return given, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w: the prompt has several inputs, so the last message must be a JSON object with a text for each of %q", prompt.ErrInput, names)
		}
	}
	return values, err
}

// replyInForm returns an answer as the model of the prompt's log would have written it.
func replyInForm(p prompt.Prompt, got prompt.Answer) (reply gateway.Reply, ok bool) {
	if p.Traffic == nil || p.Shape() == prompt.ToolCalls {
		return reply, false
	}
	form := p.Traffic.Reply
	reply.Text, ok = form.Write(traffic.Answer{Text: cmp.Or(got.Label, got.Text), Labels: got.Labels, Fields: got.Fields, Confidence: got.Confidence})
	if form.Call != "" {
		reply = gateway.Reply{ToolCalls: []llm.ToolCall{{Name: form.Call, Arguments: []byte(reply.Text)}}}
	}
	return reply, ok
}

// plainReply returns an answer as a label, a JSON list of labels, a JSON object of fields, calls or free text.
func plainReply(v *version, got service.Answer, req gateway.Request) gateway.Reply {
	var name string
	var answer any
	switch v.Prompt.Shape() {
	case prompt.ToolCalls:
		if len(got.ToolCalls) > 0 {
			return gateway.Reply{ToolCalls: got.ToolCalls}
		}
		return gateway.Reply{Text: got.Text}
	case prompt.FieldValues:
		return gateway.Reply{Text: cmp.Or(got.Reply, value.JSON(v.JSON(got)["fields"]))}
	case prompt.OneLabel:
		name, answer = "label", got.Label
	case prompt.SeveralLabels:
		name, answer = "labels", got.Labels
	default:
		name, answer = "text", got.Text
	}
	var format struct {
		Type       string
		JSONSchema struct {
			Schema struct{ Properties map[string]json.RawMessage }
		} `json:"json_schema"`
	}
	text, isText := answer.(string)
	switch req.Get("response_format", &format); {
	case got.Reply != "":
		text = got.Reply
	case strings.HasPrefix(format.Type, "json") && !value.Nested(text):
		if members := slices.Collect(maps.Keys(format.JSONSchema.Schema.Properties)); len(members) == 1 {
			name = members[0]
		}
		text = value.JSON(map[string]any{name: answer})
	case !isText:
		text = value.JSON(answer)
	}
	return gateway.Reply{Text: text}
}

// sized gives a reply estimated counts of tokens: a classifier has none of its own.
func sized(reply gateway.Reply, req gateway.Request) gateway.Reply {
	reply.Model, reply.PromptTokens, reply.ReplyTokens = req.Model, gateway.Tokens(req.Messages...), gateway.Tokens(llm.Message{Content: contentOf(reply)})
	return reply
}

// contentOf returns a reply's text, or the arguments of its first call.
func contentOf(reply gateway.Reply) string {
	if len(reply.ToolCalls) > 0 {
		return string(reply.ToolCalls[0].Arguments)
	}
	return reply.Text
}

func respond(v *version, got service.Answer, reply gateway.Reply, req gateway.Request) *gateway.Response {
	response := sized(reply, req).Respond(req)
	response.Header.Set(gateway.StageHeader, got.Stage)
	response.Header.Set("X-Prompttune-Version", url.PathEscape(v.ID().Ref()))
	response.Header.Set("X-Prompttune-Unsure", strconv.FormatBool(got.Unsure))
	if got.Confidence != nil {
		response.Header.Set("X-Prompttune-Confidence", strconv.FormatFloat(*got.Confidence, 'f', 4, 64))
	}
	return response
}
