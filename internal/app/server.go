package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
	"github.com/prompttune/prompttune/prompt"
)

// The kinds of model server.
const (
	APIOllama = "ollama"
	APIOpenAI = "openai"
)

// The parts that models play in a run.
const (
	RoleModel    = "model"
	RoleMutator  = "mutator"
	RoleJudge    = "judge"
	RoleEmbed    = "embed"
	RoleEscalate = "escalate"
)

// An Endpoint names a model server.
type Endpoint struct {
	Host string `json:"host,omitempty"`
	API  string `json:"api,omitempty"`
}

// A Server says how to reach a model. A run stores it, so it holds no key.
type Server struct {
	Endpoint
	Concurrency int           `json:"concurrency,omitempty"`
	Timeout     time.Duration `json:"timeout,omitempty"`
	RetryTime   time.Duration `json:"retry_time,omitempty"`
	ContextSize int           `json:"context_size,omitempty"`
	ReplyTokens int           `json:"reply_tokens,omitempty"`
	// EmbedServer is where embedding models are, if they have a server of their own.
	EmbedServer Endpoint `json:"embed_server,omitzero"`

	role string // set where the server is a role's own
}

// DefaultServer is a local Ollama, with one request waiting while it answers another.
var DefaultServer = Server{Endpoint: Endpoint{API: APIOllama}, Concurrency: 2, Timeout: llm.DefaultTimeout, RetryTime: llm.DefaultRetryTime}

// Check reports a setting that cannot be used.
func (s Server) Check() error {
	switch {
	case s.API != APIOllama && s.API != APIOpenAI:
		return invalidf("%s must be ollama or openai, not %q", s.flagName("api"), s.API)
	case !slices.Contains([]string{"", APIOllama, APIOpenAI}, s.EmbedServer.API):
		return invalidf("--embed-api must be ollama or openai, not %q", s.EmbedServer.API)
	case s.Concurrency < 1:
		return invalidf("--concurrency must be at least 1")
	case s.Timeout <= 0:
		return invalidf("--timeout must be a time above zero, such as 90s")
	case s.RetryTime < 0:
		return invalidf("--retry-time cannot be negative")
	case s.ContextSize < 0 || s.ReplyTokens < 0:
		return invalidf("--context-size and --reply-tokens cannot be negative")
	case s.ContextSize > 0 && s.ReplyTokens >= s.ContextSize:
		return invalidf("--reply-tokens %d leaves no room for a request in --context-size %d", s.ReplyTokens, s.ContextSize)
	}
	return nil
}

// Options returns a prompt's options, overridden by the server's ContextSize and ReplyTokens.
func (s Server) Options(o prompt.Options) prompt.Options {
	o.ContextSize, o.ReplyTokens = cmp.Or(s.ContextSize, o.ContextSize), cmp.Or(s.ReplyTokens, o.ReplyTokens)
	return o
}

// forRole returns the server of a role's model, which is s unless own names another.
func (s Server) forRole(role string, own Endpoint) Server {
	if own = (Endpoint{cmp.Or(own.Host, s.Host), cmp.Or(own.API, s.API)}); own != s.Endpoint {
		s.Endpoint, s.role = own, role
	}
	return s
}

// flagName returns the flag that sets the server's host or api.
func (s Server) flagName(name string) string {
	if s.role != "" {
		return "--" + s.role + "-" + name
	}
	return "--" + name
}

// askForModel returns the error for a request that names no model.
func (s Server) askForModel(ctx context.Context, server llm.Server, defaults ServerDefaults) error {
	list := ollama.Models
	if s.API == APIOpenAI {
		list = openai.Models
	}
	server.RetryTime = -1
	names, err := list(ctx, server)
	switch {
	case err != nil:
		return invalidf("name a model with --model; none can be listed: %w", s.advise(err, "", defaults))
	case len(names) == 0 && s.API == APIOpenAI:
		return invalidf("name a model with --model; the server has none, so load one first")
	case len(names) == 0:
		return invalidf("name a model with --model; the server has none, so get one first: ollama pull smollm2:360m")
	case len(names) == 1:
		return invalidf("name a model; the server has just one, so add: --model %s", names[0])
	}
	const most = 12
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return invalidf("name a model with --model; the server has %s", strings.Join(names, ", "))
}

// advise adds to an error from a server what the user can do about it.
func (s Server) advise(err error, model string, defaults ServerDefaults) error {
	where := fmt.Sprintf("say where it is with %s and what it is with %s", s.flagName("host"), s.flagName("api"))
	switch {
	case errors.Is(err, llm.ErrNoServer) && s.API == APIOpenAI:
		return invalidf("%w: start one, or %s", err, where)
	case errors.Is(err, llm.ErrNoServer):
		return invalidf("%w: start one with \"ollama serve\", or %s", err, where)
	case errors.Is(err, llm.ErrNoModel) && s.API == APIOpenAI:
		return invalidf("%w: name one that it has, or start the server with this one", err)
	case errors.Is(err, llm.ErrNoModel):
		return invalidf("%w: get it with \"ollama pull %s\"", err, model)
	case errors.Is(err, llm.ErrWrongKind):
		return invalidf("%w", err)
	case errors.Is(err, llm.ErrDenied):
		return invalidf("%w; put a key that the server accepts in %s", err, defaults.KeySource)
	}
	return err
}
