package program

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/relay"
	"github.com/prompttune/prompttune/tuner"
)

// The paths on which a model is asked. All others are passed on as they are.
var (
	chatPaths      = []string{gateway.ChatPath, "/v1/completions", "/v1/responses", "/api/chat", "/api/generate"}
	embeddingPaths = []string{"/v1/embeddings", "/api/embed", "/api/embeddings"}
)

// errUnexpected reports a request that is none of those that an attempt expects.
var errUnexpected = errors.New("the program sent another request")

// answer is the gateway's answer to one of the program's requests.
func (a *attempt) answer(c *gateway.Call) *gateway.Response {
	path := c.URL.Path
	embeds := slices.Contains(embeddingPaths, path)
	if c.Method != http.MethodPost || !embeds && !slices.Contains(chatPaths, path) {
		return nil
	} else if c.TooLarge {
		return gateway.Errorf(path, http.StatusRequestEntityTooLarge, "", "the request is larger than prompttune's limit of %d MiB", gateway.MaxBody>>20)
	}
	req, err := gateway.ReadRequest(c.Body)
	if err != nil {
		return gateway.Errorf(path, http.StatusBadRequest, "", "%v", err)
	} else if !a.begin() {
		return gateway.Errorf(path, http.StatusGone, "", "the row has ended")
	}
	reply, err := a.ask(path, req, c.Body, embeds)
	a.end(err)
	var refusal relay.Refusal
	switch {
	case err != nil:
		return gateway.Errorf(path, http.StatusBadGateway, "", "%v", err)
	case reply.Finish == llm.Failed && json.Unmarshal([]byte(reply.Text), &refusal) == nil:
		return gateway.Errorf(path, refusal.Status, refusal.Code, "%s", refusal.Message)
	}
	return gateway.Replayed(path, req, []byte(reply.Text))
}

// ask puts the candidate's texts into a request, and returns a reply whose text is the body of the response, or a refusal.
func (a *attempt) ask(path string, req gateway.Request, body []byte, embeds bool) (llm.Reply, error) {
	c := call{Model: req.Model}
	if a.Model != "" && !embeds && modelname.Key(a.Model) != modelname.Key(req.Model) {
		a.noteOnce(fmt.Sprintf("note: the program asks for %s, and %s answers in its place", req.Model, a.Model))
		c.Model = a.Model
	}
	rests := map[string]string{}
	body = gateway.EditStrings(body, func(member string, depth int, text string) string {
		if member == "model" && depth == 1 {
			return c.Model
		} else if slices.Contains([]string{"role", "type", "name", "id", "url", "images", "enum", "required"}, member) {
			return text
		}
		swapped := a.swapper.Swap(text, a.inputs)
		c.Texts, rests[swapped.Message] = append(c.Texts, swapped.Found...), swapped.Rest
		return swapped.Message
	})
	req, _ = gateway.ReadRequest(body) // it was read before it was edited
	slices.Sort(c.Texts)
	c.Texts, c.Asked = slices.Compact(c.Texts), transcript(req.Messages, rests)
	c.Request = llm.Request{Messages: req.Messages, MaxTokens: usualReply, Schema: fmt.Appendf(nil, `"%x"`, sha256.Sum256(append([]byte(path), body...)))}
	at, err := a.enter(&c, embeds)
	if err != nil {
		return llm.Reply{}, err
	}
	cacheKey, err := a.cacheKey(c.Model, embeds)
	if err != nil {
		return llm.Reply{}, a.relay.Advise(err, c.Model)
	}
	model := a.session.Cached(llm.Func(func(ctx context.Context, _ llm.Request) (llm.Reply, error) { return a.post(ctx, path, req, body) }), cacheKey)
	var reply llm.Reply
	asked := false
	fetch := func() (_ llm.Reply, err error) {
		asked = true
		reply, err = model.Generate(a.ctx, c.Request)
		return llm.Reply{PromptTokens: reply.PromptTokens, ReplyTokens: reply.ReplyTokens, Duration: reply.Duration, Cached: reply.Cached}, err
	}
	if !embeds { // no budget counts embeddings
		c.Used, err = charge(a.ctx, a.runner, c.Request, fetch)
	}
	if err == nil && !asked { // it has been paid for, and is in the cache
		_, err = fetch()
	}
	if err != nil || at < 0 {
		return reply, a.relay.Advise(err, c.Model)
	}
	c.Answered = answered(reply)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls[at] = c
	return reply, nil
}

// usualReply is the number of tokens that a budget sets aside for a reply.
const usualReply = 128

// enter gives a call its place among the row's, or -1 for an embedding that holds no text.
// A program that repeats a request wants another reply, so each repeat has a seed of its own.
func (a *attempt) enter(c *call, embeds bool) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	hash := string(c.Request.Schema)
	if embeds {
		return -1, nil
	}
	c.Request.Seed = a.repeats[hash]
	a.repeats[hash]++
	if a.expected != nil && !slices.ContainsFunc(a.expected.Calls, func(e call) bool { return string(e.Request.Schema) == hash }) {
		return 0, errUnexpected
	} else if len(a.calls) == maxCalls {
		return 0, failure(fmt.Sprintf("the program was stopped after it asked the model %d times for one row", maxCalls))
	}
	a.calls = append(a.calls, *c)
	return len(a.calls) - 1, nil
}

func (a *attempt) cacheKey(model string, embeds bool) (string, error) {
	if key, ok := a.cacheKeys.Load(model); ok {
		return key.(string), nil
	} else if model == "" { // a server with one model may need no name
		return "no name at " + a.relay.BaseURL, nil
	}
	key, err := a.session.CacheKeyOf(a.ctx, model, embeds)
	if err == nil {
		a.cacheKeys.Store(model, key)
	}
	return key, err
}

// post sends a request to the model server, in the API that it speaks.
func (p *Program) post(ctx context.Context, path string, req gateway.Request, body []byte) (reply llm.Reply, err error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return reply, ctx.Err()
	}
	to, translated := path, gateway.IsOllama(path) && p.session.Models.Task.API == spec.APIOpenAI
	if translated {
		if to, body, err = gateway.ToOpenAI(path, req); err != nil {
			return reply, fmt.Errorf("%w: name one with --host and --api ollama", err)
		}
	}
	took, err := p.relay.Post(ctx, strings.TrimPrefix(to, p.relay.Root), body, func(body []byte) error {
		got := gateway.ReadReply(body)
		if !got.Whole {
			return fmt.Errorf("the response is cut short, or is an error: %.200q", body[max(0, len(body)-200):])
		} else if translated {
			body = gateway.FromOpenAI(path, req, body)
		}
		reply = llm.Reply{Text: string(body), PromptTokens: got.PromptTokens, ReplyTokens: got.ReplyTokens, Duration: got.Duration}
		if got.PromptTokens+got.ReplyTokens == 0 { // a stream tells its tokens only when asked
			reply.PromptTokens, reply.ReplyTokens = gateway.Tokens(req.Messages...), gateway.Tokens(llm.Message{Content: got.Text})
		}
		return nil
	})
	if refusal, ok := errors.AsType[*relay.Refusal](err); ok {
		text, err := json.Marshal(refusal)
		return llm.Reply{Text: string(text), Finish: llm.Failed, Problem: refusal.Message}, err
	} else if reply.Duration == 0 {
		reply.Duration = took
	}
	return reply, err
}

// charge counts a request against a runner's budget, and calls fetch unless it has been counted before.
func charge(ctx context.Context, r *tuner.Runner, req llm.Request, fetch func() (llm.Reply, error)) (llm.Reply, error) {
	return r.Send(context.WithValue(ctx, fetcher{}, fetch), "program", fetcher{}, req)
}

// A fetcher is the one model as which a runner knows all of a program's requests.
type fetcher struct{}

func (fetcher) Generate(ctx context.Context, _ llm.Request) (llm.Reply, error) {
	return ctx.Value(fetcher{}).(func() (llm.Reply, error))()
}

// transcript returns what messages hold beside the texts. Rests maps each message to that.
func transcript(messages []llm.Message, rests map[string]string) string {
	var lines []string
	conversation := slices.ContainsFunc(messages, func(m llm.Message) bool { return m.Role == llm.RoleAssistant })
	for _, m := range messages {
		text, ok := rests[m.Content]
		if !ok {
			text = m.Content
		}
		if text = withCalls(text, m.ToolCalls); text != "" && conversation {
			lines = append(lines, m.Role+": "+text)
		} else if text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

func answered(reply llm.Reply) string {
	if reply.Finish == llm.Failed {
		return "(the server refused the request: " + reply.Problem + ")"
	}
	got := gateway.ReadReply([]byte(reply.Text))
	return withCalls(got.Text, got.ToolCalls)
}

func withCalls(text string, calls []llm.ToolCall) string {
	for _, c := range calls {
		text += fmt.Sprintf("\ncalls %s(%s)", c.Name, c.Arguments)
	}
	return strings.TrimSpace(text)
}
