// Package reply holds what the clients share in getting a model's reply: room for
// thinking, log probabilities, requests that fail alone, and a prompt that the
// server cut in silence.
package reply

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

const (
	// DefaultTokens limits the reply to a request that sets no limit.
	DefaultTokens = 1024
	// thinkingTokens are added to the limit of a model whose thinking cannot be turned off.
	thinkingTokens = 4096
)

// An Asker gets answers from a model that may think although it is told not to.
// Such a model spends a short limit before it answers, so it is given more room.
type Asker struct {
	// Send makes one request, with thinking turned off as far as the server allows.
	Send func(context.Context, llm.Request) (Raw, error)
	// Note tells the user of a shortcoming, once for each text.
	Note func(string)

	direct   atomic.Bool // an empty reply was sent again with more tokens, and showed no thinking
	failures failures

	mu        sync.Mutex
	abilities llm.Abilities
}

// Abilities returns what has been learnt so far.
func (a *Asker) Abilities() llm.Abilities {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.abilities
}

// Learn changes what has been learnt.
func (a *Asker) Learn(change func(*llm.Abilities)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(&a.abilities)
}

// Ask returns the model's answer to req.
func (a *Asker) Ask(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if len(req.Messages) == 0 {
		return llm.Reply{}, errors.New("the request has no message")
	}
	req.MaxTokens = cmp.Or(req.MaxTokens, DefaultTokens)
	raw, err := a.ask(ctx, req)
	if err != nil {
		return llm.Reply{}, err
	}
	if raw.AnsweredBy != "" {
		a.Note(fmt.Sprintf("%.80s answered, which the server does not list; it is probably the model that you named, so its replies are used, but they are not cached", raw.AnsweredBy))
	}
	answer := replytext.Answer(raw.Text)
	raw.Tokens = tokens(raw.Logprobs, raw.splitCharacter)
	if raw.Thought() {
		a.Learn(func(known *llm.Abilities) { known.Thinks = true })
		a.Note("the model thinks although it is asked not to, so each reply is allowed more tokens and takes longer")
	}
	if raw.Thought() || raw.Unwrapped {
		raw.Tokens = tokensOf(answer, raw.Tokens)
	}
	if req.Schema != nil && raw.Finish == llm.Complete && answer != "" {
		a.learnSchemas(json.Valid([]byte(answer)))
	}
	if req.TopLogprobs > 0 && answer != "" {
		a.learnLogprobs(len(raw.Tokens) > 0)
	}
	return raw.Reply, nil
}

func (a *Asker) learnSchemas(followed bool) {
	if !followed {
		a.Note("the server does not make this model follow the answer's format, so some replies may be unusable")
	}
	a.Learn(func(known *llm.Abilities) {
		if known.Schemas = cmp.Or(known.Schemas, llm.Supported); !followed {
			known.Schemas = llm.Unsupported
		}
	})
}

func (a *Asker) learnLogprobs(given bool) {
	a.Learn(func(known *llm.Abilities) {
		if known.Logprobs = cmp.Or(known.Logprobs, llm.Unsupported); given {
			known.Logprobs = llm.Supported
		}
	})
}

// ask keeps to req's limit unless the model thinks. What earlier replies have
// shown only saves a request: it does not change the reply.
func (a *Asker) ask(ctx context.Context, req llm.Request) (Raw, error) {
	if a.Abilities().Thinks {
		raw, err := a.sendWithRoom(ctx, req)
		if err != nil || raw.Thought() || raw.ReplyTokens <= req.MaxTokens {
			return raw, err
		}
		a.Learn(func(known *llm.Abilities) { known.Thinks = false })
	}
	first, err := a.sendForWholeCharacter(ctx, req)
	// A server may hold back the token that opens the thinking, which leaves no sign of it.
	silent := first.Text == "" && first.ReplyTokens > 0 && first.ToolCalls == nil && !a.direct.Load()
	if err != nil || first.Finish != llm.Cut || !first.Thought() && !first.OutOfTokens && !silent {
		return first, err
	}
	second, err := a.sendWithRoom(ctx, req)
	if err != nil || second.Thought() || first.OutOfTokens {
		return second, err
	}
	a.direct.Store(true)
	return first, nil
}

// sendForWholeCharacter asks again, for a few more tokens, if the limit fell within
// the reply's first character: llama-server gives log probabilities only with the
// token that ends one.
func (a *Asker) sendForWholeCharacter(ctx context.Context, req llm.Request) (Raw, error) {
	raw, err := a.send(ctx, req)
	if err != nil || req.TopLogprobs == 0 || raw.Finish != llm.Cut || raw.ReplyTokens == 0 || raw.Thought() ||
		len(raw.Logprobs) > 0 || strings.Trim(raw.Text, " \uFFFD") != "" {
		return raw, err
	}
	req.MaxTokens += utf8.UTFMax - 1
	raw, err = a.send(ctx, req)
	raw.splitCharacter = true
	return raw, err
}

// sendWithRoom adds as much room for thinking as the server allows: some refuse a
// limit that their context could not hold.
func (a *Asker) sendWithRoom(ctx context.Context, req llm.Request) (raw Raw, err error) {
	limit := req.MaxTokens
	for _, room := range []int{thinkingTokens, thinkingTokens / 4, 0} {
		req.MaxTokens = limit + room
		if raw, err = a.send(ctx, req); raw.Finish != llm.TooLong {
			break
		}
	}
	return raw, err
}

// send makes one request. A failure that is the request's or the model's doing becomes a reply.
func (a *Asker) send(ctx context.Context, req llm.Request) (Raw, error) {
	raw, err := a.sendIsolating(ctx, req)
	switch status := transport.Status(err); {
	case status.TooLong(), err == nil && truncated(req, raw.PromptTokens):
		return Raw{Reply: llm.Reply{Finish: llm.TooLong}}, nil
	case status.Garbled():
		return Raw{Reply: llm.Reply{Finish: llm.Cut}}, nil
	}
	return raw, err
}
