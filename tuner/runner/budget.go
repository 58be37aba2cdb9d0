package runner

import (
	"time"

	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
)

// A Price is an amount of model work.
type Price struct{ Calls, Tokens int }

// Plus adds two prices.
func (p Price) Plus(q Price) Price { return Price{p.Calls + q.Calls, p.Tokens + q.Tokens} }

// Max returns the higher calls and the higher tokens of two prices.
func (p Price) Max(q Price) Price { return Price{max(p.Calls, q.Calls), max(p.Tokens, q.Tokens)} }

// A TokenCounter estimates the sizes of requests, on the high side. It counts each text once, since most of a request is the same for every row.
type TokenCounter map[string]int

func (c TokenCounter) promptTokens(req llm.Request) int {
	const perMessage = 6 // a chat template's own tokens
	tokens := perMessage
	count := func(text string) int {
		if _, ok := c[text]; !ok {
			c[text] = words.Tokens(text)
		}
		return c[text]
	}
	for _, message := range req.Messages {
		tokens += perMessage + count(message.Content)
		for _, call := range message.ToolCalls {
			tokens += perMessage + count(call.Name) + count(string(call.Arguments))
		}
	}
	for _, tool := range req.Tools {
		tokens += perMessage + count(tool.Name) + count(tool.Description) + count(string(tool.Parameters))
	}
	return tokens
}

// estimate returns the likely price of a request.
func (c TokenCounter) estimate(req llm.Request) Price {
	const usualReply = 128
	return Price{1, c.promptTokens(req) + min(req.MaxTokens, usualReply)}
}

// Largest returns the tokens of the largest of some requests, with its reply.
func (c TokenCounter) Largest(requests []llm.Request) (largest int) {
	for _, req := range requests {
		largest = max(largest, c.promptTokens(req)+req.MaxTokens)
	}
	return largest
}

// A LimitError says which limit ended a search.
type LimitError string

func (e LimitError) Error() string { return "the search reached its limit: " + string(e) }

// The limits, named as the reasons for a search to stop are.
const (
	ErrCalls  LimitError = "max_calls"
	ErrTokens LimitError = "max_tokens"
	ErrTime   LimitError = "max_time"
)

// A Budget counts distinct requests, cached or not, so that a replay stops where
// the run did. Limits only ever stop a search; they never steer one.
type Budget struct {
	Limit    Price // zero is no limit
	Deadline time.Time
	Reserve  Price // kept for the test rows
	// Unforeseen is what has been spent on requests that cannot be priced beforehand: a judge's, or a program's.
	Unforeseen Price

	spent, inFlight Price
	cached          int
	duration        time.Duration
}

// Affords returns a LimitError if p cannot be paid on top of what is spent and reserved.
func (b *Budget) Affords(p Price) error {
	total := b.spent.Plus(b.inFlight).Plus(b.Reserve).Plus(p)
	switch {
	case b.Limit.Calls > 0 && total.Calls > b.Limit.Calls:
		return ErrCalls
	case b.Limit.Tokens > 0 && total.Tokens > b.Limit.Tokens:
		return ErrTokens
	case !b.Deadline.IsZero() && time.Now().After(b.Deadline):
		return ErrTime
	}
	return nil
}

// hold sets aside the price of a request that is about to be sent.
func (b *Budget) hold(req llm.Request) (Price, error) {
	p := Price{Calls: 1}
	if b.Limit.Tokens > 0 {
		p = TokenCounter{}.estimate(req)
	}
	if err := b.Affords(p); err != nil {
		return Price{}, err
	}
	b.inFlight = b.inFlight.Plus(p)
	return p, nil
}

func (b *Budget) release(held Price) { b.inFlight = b.inFlight.Plus(Price{-held.Calls, -held.Tokens}) }

func (b *Budget) charge(role string, reply llm.Reply) {
	p := Price{1, reply.PromptTokens + reply.ReplyTokens}
	b.spent = b.spent.Plus(p)
	b.duration += reply.Duration
	if role != RoleModel && role != RoleMutator {
		b.Unforeseen = b.Unforeseen.Plus(p)
	}
	if reply.Cached {
		b.cached++
	}
}

// Lift ends all limits, for work that was reserved.
func (b *Budget) Lift() { b.Limit, b.Deadline = Price{}, time.Time{} }

// Usage counts a run's distinct requests.
type Usage struct {
	// Calls were sent to a server, and Cached were answered by a cache.
	Calls  int `json:"calls"`
	Cached int `json:"cached"`
	// Tokens and ModelSeconds cover both, as they were when first sent. Embeddings are not counted.
	Tokens       int     `json:"tokens"`
	ModelSeconds float64 `json:"model_seconds"`
}

// Usage returns what has been spent.
func (b *Budget) Usage() Usage {
	return Usage{Calls: b.spent.Calls - b.cached, Cached: b.cached, Tokens: b.spent.Tokens, ModelSeconds: b.duration.Seconds()}
}
