// Package llm is the contract between prompttune and a language model.
// Packages llm/ollama and llm/openai implement it for real servers.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"time"
)

// A Model answers requests. It must be safe for concurrent use.
//
// An error means that the server is broken or refuses to serve. A reply that is
// cut, or a request too long for the context, is no error: see [Finish].
type Model interface {
	Generate(context.Context, Request) (Reply, error)
}

// Func adapts a function to a [Model].
type Func func(context.Context, Request) (Reply, error)

// Generate calls f.
func (f Func) Generate(ctx context.Context, req Request) (Reply, error) { return f(ctx, req) }

// DefaultContextSize is the context, in tokens, of a request that names none.
const DefaultContextSize = 4096

// A Request holds everything that decides a reply, so equal requests to one
// model may share one.
type Request struct {
	Messages []Message `json:"messages"`
	// Schema is a JSON schema for the reply. A server may ignore it.
	Schema json.RawMessage `json:"schema,omitempty"`
	Tools  []Tool          `json:"tools,omitempty"`
	// MaxTokens limits the reply. Zero leaves the limit to the client.
	MaxTokens int `json:"max_tokens,omitempty"`
	// ContextSize is the room for request and reply, in tokens. Zero means
	// [DefaultContextSize].
	ContextSize int     `json:"context_size,omitempty"`
	Temperature float64 `json:"temperature,omitempty"`
	Seed        int     `json:"seed,omitempty"`
	// TopLogprobs asks for that many alternatives, at most 20, to each token of
	// the reply. A server may give none.
	TopLogprobs int `json:"top_logprobs,omitempty"`
}

// The roles of a [Message].
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	// ToolCalls are the calls that an assistant's turn made.
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// ResultOf is the call that a tool's turn answers.
	ResultOf *ToolCall `json:"result_of,omitempty"`
}

// A Tool describes a function that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"` // a JSON schema
}

// A ToolCall is the model's request to run a [Tool].
type ToolCall struct {
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// A Reply is a model's answer to a [Request].
type Reply struct {
	Text      string     `json:"text"`
	Finish    Finish     `json:"finish,omitempty"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// Problem says why a reply is [Failed], where that is known.
	Problem string `json:"problem,omitempty"`
	// AnsweredBy is set if the server says that a model of an unknown name answered. It may be
	// what the asked name stands for, or a stand-in, so such a reply must not be cached.
	AnsweredBy string `json:"answered_by,omitempty"`
	// Tokens are the reply's tokens, where TopLogprobs was asked for and given.
	Tokens []Token `json:"tokens,omitempty"`
	// PromptTokens counts the whole request, a cached prefix included.
	PromptTokens int `json:"prompt_tokens,omitempty"`
	ReplyTokens  int `json:"reply_tokens,omitempty"`
	// Duration is the time that the model spent on the reply. It includes the wait
	// for a free slot only on a server that does not tell the two apart.
	Duration time.Duration `json:"duration,omitempty"`
	// Cached reports that the reply came from a cache and no server was asked.
	Cached bool `json:"-"`
}

// Finish says why a reply ended.
type Finish string

// The ways in which a reply ends.
const (
	// Complete means that the model ended the reply itself.
	Complete Finish = ""
	// Cut means that a token limit or the server's repetition guard ended it.
	// The text may still hold a whole answer.
	Cut Finish = "cut"
	// TooLong means that the request did not fit the context. There is no text.
	TooLong Finish = "too_long"
	// Failed means that the server keeps failing on this request, or its content filter refuses
	// it, while it answers others. There is no text. Such a reply must not be cached: a mended server may answer.
	Failed Finish = "failed"
)

// A Token is one token of a reply, or an alternative to it.
type Token struct {
	Text    string  `json:"text"`
	Logprob float64 `json:"logprob"`
	// Top holds the likeliest tokens at this place, before any schema applied.
	Top []Token `json:"top,omitempty"`
}

// Info is what a server says about a model.
type Info struct {
	// Name is the model's name as the server lists it.
	Name string `json:"name"`
	// Digest changes whenever the server shows that the model's replies may change.
	Digest string `json:"digest"`
	// Address and ServerID are set if the server gives no digest of the weights, so that
	// a model of this name elsewhere may be another. See [Server.ID].
	Address  string `json:"address,omitempty"`
	ServerID string `json:"server_id,omitempty"`
	// ContextSize is the largest context that the model can have, or zero if unknown.
	ContextSize int `json:"context_size,omitempty"`
	// Size is that of the model's weights in bytes, or zero if unknown.
	Size int64 `json:"size,omitempty"`
	// NoTools reports that the server says that the model cannot call tools.
	NoTools bool `json:"-"`
}

// CacheKey returns a text that two models share only if one's replies can stand in for the other's.
// Where the server's address is part of it, that comes last, after " at ".
func (i Info) CacheKey() string {
	if i.Address == "" {
		return i.Digest
	}
	return cmp.Or(i.Digest, i.Name) + " at " + i.Address
}
