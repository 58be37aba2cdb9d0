package reply

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// A server may fail on this many requests, while it answers others, before it counts as broken.
// Every ten answers after a failure cancel one failure.
const (
	toleratedFailures = 5
	answersPerFailure = 10
)

type digest = [sha256.Size]byte

// failures keeps count of the requests that the server fails on.
type failures struct {
	mu sync.Mutex
	// requests holds those that failed, and lastMessages their last messages, which are most often a row.
	requests, lastMessages map[digest]bool
	// answersNeeded is the number of answers that would make up for them.
	answersNeeded int
}

func lastMessageOf(req llm.Request) digest {
	return sha256.Sum256([]byte(req.Messages[len(req.Messages)-1].Content))
}

// failedBefore reports whether a request like req has failed before, so that long retries would be wasted.
func (f *failures) failedBefore(req llm.Request) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.lastMessages) > 0 && f.lastMessages[lastMessageOf(req)]
}

func (f *failures) countAnswer() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answersNeeded = max(0, f.answersNeeded-1)
}

// tolerate records a request that failed alone, unless too many have.
func (f *failures) tolerate(req llm.Request) bool {
	whole := sha256.New()
	for _, message := range req.Messages {
		fmt.Fprintf(whole, "%q", message.Content)
	}
	key := digest(whole.Sum(nil))
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.requests[key]:
		return true
	case f.answersNeeded > (toleratedFailures-1)*answersPerFailure:
		return false
	case f.requests == nil:
		f.requests, f.lastMessages = map[digest]bool{}, map[digest]bool{}
	}
	f.requests[key], f.lastMessages[lastMessageOf(req)] = true, true
	f.answersNeeded += answersPerFailure
	return true
}

// sendIsolating makes one request. If it fails for good while the server still
// answers another, whatever the error says, the reply is [llm.Failed].
func (a *Asker) sendIsolating(ctx context.Context, req llm.Request) (Raw, error) {
	if a.failures.failedBefore(req) {
		ctx = transport.WithFewTries(ctx)
	}
	raw, err := a.Send(ctx, req)
	if status := transport.Status(err); causedByRequest(err) && !status.Unparsed() {
		ctx = transport.WithFewTries(ctx)
		if _, greetingErr := a.Send(ctx, greetingLike(req)); greetingErr != nil {
			return Raw{}, cmp.Or(ctx.Err(), err)
		}
		if !status.Filtered() {
			raw, err = a.Send(ctx, req) // the server may have only just recovered
		}
	}
	switch {
	case err == nil:
		a.failures.countAnswer()
	case !causedByRequest(err):
	case transport.Status(err).Filtered(): // the server works as it is meant to, however often this happens
		a.Note("the server's content filter refuses some requests, which count as unusable replies and are not cached")
		return Raw{Reply: llm.Reply{Finish: llm.Failed, Problem: transport.FilterProblem}}, nil
	case a.failures.tolerate(req):
		a.Note(fmt.Sprintf("the server fails on some requests, which count as unusable replies and are not cached (%v)", transport.Cause(err)))
		return Raw{Reply: llm.Reply{Finish: llm.Failed}}, nil
	default:
		err = fmt.Errorf("the server fails on too many requests: %w", err)
	}
	return raw, err
}

// causedByRequest reports whether the request may have caused err. A request that is too long, or a garbled reply, is handled elsewhere.
func causedByRequest(err error) bool {
	status := transport.Status(err)
	return transport.RequestMayBeCause(err) && !status.TooLong() && !status.Garbled()
}

// Greeting returns a short request that any chat model can answer.
func Greeting() llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.RoleUser, Content: "Hello."}}, MaxTokens: 16}
}

// greetingLike returns a short request of the same form as req that holds none of the user's rows.
func greetingLike(req llm.Request) llm.Request {
	greeting := Greeting()
	messages := greeting.Messages
	if slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return m.Role == llm.RoleAssistant }) {
		messages = []llm.Message{messages[0], {Role: llm.RoleAssistant, Content: messages[0].Content}, messages[0]}
	}
	if first := req.Messages[0]; first.Role == llm.RoleSystem {
		messages = slices.Insert(messages, 0, first)
	}
	req.Messages, req.MaxTokens = messages, min(req.MaxTokens, greeting.MaxTokens)
	return req
}
