package web

import (
	"cmp"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// sentRequests are a prompt's requests for one input.
type sentRequests struct {
	All []wholeRequest
	// Messages are those of the first request for an answer.
	Messages []llm.Message
	// Reasoned reports that a request for the reasoning comes before it.
	Reasoned bool
}

// A wholeRequest spells out what an [llm.Request] leaves to its client.
type wholeRequest struct {
	Model string `json:"model"`
	llm.Request
	Temperature float64 `json:"temperature"`
	ContextSize int     `json:"context_size"`
}

// renderRequests puts reason where the model's reasoning goes, if it is asked for any.
func renderRequests(model string, p prompt.Prompt, values prompt.Values, reason string) (sent sentRequests, err error) {
	requests, err := p.Render(values)
	for _, req := range requests {
		sent.All = append(sent.All, wholeRequest{model, req, req.Temperature, cmp.Or(req.ContextSize, llm.DefaultContextSize)})
	}
	if len(sent.All) == 0 {
		return sent, err
	}
	sent.Messages = sent.All[0].Messages
	for _, req := range sent.All[1:] {
		if at := len(sent.All[0].Messages); len(req.Messages) > at && req.Messages[at].Role == llm.RoleAssistant {
			req.Messages[at].Content, sent.Messages, sent.Reasoned = reason, sent.All[1].Messages, true
		}
	}
	return sent, nil
}
