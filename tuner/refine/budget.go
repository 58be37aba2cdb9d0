package refine

import (
	"context"
	"sync"

	"github.com/prompttune/prompttune/llm"
)

// spent is the error of a call that the budget does not allow.
type spent StopReason

func (s spent) Error() string { return "the budget is spent (" + string(s) + ")" }

// A budget counts the calls of all roles. A critic may make several at once.
type budget struct {
	mu      sync.Mutex
	limits  Limits
	used    Usage
	renewed Usage // what had been used when the limits were last renewed
}

func (b *budget) renew(limits Limits) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limits, b.renewed = limits, b.used
}

func (b *budget) usage() Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

func (b *budget) callsLeft() int {
	return b.limits.MaxCalls - (b.usage().allCalls() - b.renewed.allCalls())
}

// take adds a call to one of the usage's counters, or fails with [spent].
func (b *budget) take(counter *int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.used.allCalls()-b.renewed.allCalls() >= b.limits.MaxCalls:
		return spent(StopCalls)
	case b.used.Tokens-b.renewed.Tokens >= b.limits.MaxTokens:
		return spent(StopTokens)
	}
	*counter++
	return nil
}

func (b *budget) takeToolCall() error { return b.take(&b.used.ToolCalls) }

// generate is a meter.Func.
func (b *budget) generate(ctx context.Context, _ string, model llm.Model, req llm.Request) (llm.Reply, error) {
	if err := ctx.Err(); err != nil {
		return llm.Reply{}, err
	}
	if err := b.take(&b.used.Calls); err != nil {
		return llm.Reply{}, err
	}
	reply, err := model.Generate(ctx, req)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used.Tokens += reply.PromptTokens + reply.ReplyTokens
	if reply.Cached {
		b.used.Calls--
		b.used.Cached++
	}
	return reply, err
}
