package models

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
)

// field returns the name of the setting "host" or "api" that leads to the server.
func (s server) field(setting string) string { return "--" + s.Role.Field(setting) }

// list returns the names of the server's chat models, or of its embedding models.
func (s server) list(ctx context.Context, embedders bool) ([]string, error) {
	list, listEmbedders := ollama.Models, ollama.EmbeddingModels
	if s.API == spec.APIOpenAI {
		list, listEmbedders = openai.Models, openai.EmbeddingModels
	}
	if embedders {
		list = listEmbedders
	}
	names, err := list(ctx, s.client)
	return names, s.advise(err, "")
}

// askForModel returns the error for a request that names no model.
func (s server) askForModel(ctx context.Context) error {
	s.client.RetryTime = -1
	names, err := s.list(ctx, false)
	switch {
	case err != nil:
		return app.Invalidf("name a model with --model; none can be listed: %w", err)
	case len(names) == 0 && s.API == spec.APIOpenAI:
		return app.Invalidf("name a model with --model; the server has none, so load one first")
	case len(names) == 0:
		return app.Invalidf("name a model with --model; the server has none, so get one first: ollama pull smollm2:360m")
	case len(names) == 1:
		return app.Invalidf("name a model; the server has just one, so add: --model %s", names[0])
	}
	const most = 12
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return app.Invalidf("name a model with --model; the server has %s", strings.Join(names, ", "))
}

// advise adds to an error from a server what the user can do about it.
func (s server) advise(err error, model string) error {
	where := fmt.Sprintf("say where it is with %s and what it is with %s", s.field("host"), s.field("api"))
	switch {
	case errors.Is(err, llm.ErrNoServer) && s.API == spec.APIOpenAI:
		return app.Invalidf("%w: start one, or %s", err, where)
	case errors.Is(err, llm.ErrNoServer):
		return app.Invalidf("%w: start one with \"ollama serve\", or %s", err, where)
	case errors.Is(err, llm.ErrNoModel) && s.API == spec.APIOpenAI:
		return app.Invalidf("%w: name one that it has, or start the server with this one", err)
	case errors.Is(err, llm.ErrNoModel):
		return app.Invalidf("%w: get it with \"ollama pull %s\"", err, model)
	case errors.Is(err, llm.ErrWrongKind):
		return app.Invalidf("%w", err)
	case errors.Is(err, llm.ErrDenied):
		return app.Invalidf("%w; put a key that the server accepts in %s", err, s.defaults.KeySource)
	}
	return err
}
