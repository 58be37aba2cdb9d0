package tuner

import (
	"time"

	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
)

// A price is an amount of model work.
type price struct{ calls, tokens int }

func (p price) plus(q price) price { return price{p.calls + q.calls, p.tokens + q.tokens} }

func (p price) max(q price) price { return price{max(p.calls, q.calls), max(p.tokens, q.tokens)} }

// A tokenCounter estimates the sizes of requests, on the high side. It counts each text once, since most of a request is the same for every row.
type tokenCounter map[string]int

func (c tokenCounter) promptTokens(req llm.Request) int {
	const perMessage = 6 // a chat template's own tokens
	tokens := perMessage
	for _, message := range req.Messages {
		n, ok := c[message.Content]
		if !ok {
			n = words.Tokens(message.Content)
			c[message.Content] = n
		}
		tokens += perMessage + n
	}
	return tokens
}

// estimate returns the likely price of a request.
func (c tokenCounter) estimate(req llm.Request) price {
	const usualReply = 128
	return price{1, c.promptTokens(req) + min(req.MaxTokens, usualReply)}
}

// A limitError says which limit ended a search.
type limitError StopReason

func (e limitError) Error() string { return "the search reached its limit: " + string(e) }

// A budget counts distinct requests, cached or not, so that a replay stops where
// the run did. Limits only ever stop a search; they never steer one.
type budget struct {
	limit    price // zero is no limit
	deadline time.Time
	reserve  price // kept for the test rows

	spent, inFlight price
	judged          price // the part of spent that scorers made
	cached          int
	duration        time.Duration
}

// affords returns a limitError if p cannot be paid on top of what is spent and reserved.
func (b *budget) affords(p price) error {
	total := b.spent.plus(b.inFlight).plus(b.reserve).plus(p)
	switch {
	case b.limit.calls > 0 && total.calls > b.limit.calls:
		return limitError(StopCalls)
	case b.limit.tokens > 0 && total.tokens > b.limit.tokens:
		return limitError(StopTokens)
	case !b.deadline.IsZero() && time.Now().After(b.deadline):
		return limitError(StopTime)
	}
	return nil
}

// hold sets aside the price of a request that is about to be sent.
func (b *budget) hold(req llm.Request) (price, error) {
	p := price{calls: 1}
	if b.limit.tokens > 0 {
		p = tokenCounter{}.estimate(req)
	}
	if err := b.affords(p); err != nil {
		return price{}, err
	}
	b.inFlight = b.inFlight.plus(p)
	return p, nil
}

func (b *budget) release(held price) { b.inFlight = b.inFlight.plus(price{-held.calls, -held.tokens}) }

func (b *budget) charge(role string, reply llm.Reply) {
	p := price{1, reply.PromptTokens + reply.ReplyTokens}
	b.spent = b.spent.plus(p)
	b.duration += reply.Duration
	if role != roleModel && role != roleMutator {
		b.judged = b.judged.plus(p)
	}
	if reply.Cached {
		b.cached++
	}
}

// lift ends all limits, for work that was reserved.
func (b *budget) lift() { b.limit, b.deadline = price{}, time.Time{} }

func (b *budget) usage() Usage {
	return Usage{Calls: b.spent.calls - b.cached, Cached: b.cached, Tokens: b.spent.tokens, ModelSeconds: b.duration.Seconds()}
}
