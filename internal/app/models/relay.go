package models

import (
	"context"
	"errors"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/relay"
)

// A Relay sends a program's requests to the task's server.
type Relay struct {
	*relay.Client
	// BaseURL is where the server has OpenAI's API, and Key is what it is sent as a bearer token.
	BaseURL, Key string
	// Root is what the Client's paths leave out at their start.
	Root   string
	server server
}

// Relay returns the way to the task's server. It sends nothing.
func (r *Session) Relay() (Relay, error) {
	s, err := r.serverOf(spec.Task, "the program's model")
	if err != nil {
		return Relay{}, err
	}
	base := addressOf(s.API, s.client.Host)
	if base == "" {
		return Relay{}, app.Invalidf("the model server's address cannot be read: check --host and %s", s.defaults.HostSource)
	}
	out := Relay{BaseURL: base + "/v1", Key: strings.TrimSpace(s.client.Key), server: s}
	if s.API == spec.APIOpenAI {
		out.BaseURL, out.Root = base, "/v1"
	}
	out.Client, err = relay.New(base, s.client)
	return out, err
}

// Advise adds to an error about a model that a program asked for what the user can do.
func (r Relay) Advise(err error, model string) error {
	if errors.Is(err, llm.ErrNoModel) {
		return app.Invalidf("the program asks for %s, but %w; or have another model answer for it, with --model", model, err)
	}
	return err
}

// CacheKeyOf returns the [llm.Info.CacheKey] of a chat model or an embedding model of the task's server.
func (r *Session) CacheKeyOf(ctx context.Context, name string, embeds bool) (string, error) {
	if !embeds {
		model, err := r.Connect(ctx, spec.Task, name)
		return model.Info.CacheKey(), err
	}
	e, err := r.connectEmbedder(ctx, name)
	if err != nil {
		return "", err
	}
	return e.info.CacheKey(), nil
}

// Cached returns a model that answers from the session's cache, if it has one.
func (r *Session) Cached(model llm.Model, cacheKey string) llm.Model {
	if r.cache == nil {
		return model
	}
	return r.cache.Cached(model, cacheKey)
}
