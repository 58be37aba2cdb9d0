package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
	"github.com/prompttune/prompttune/prompt"
)

// A Model is a model that was found on its server, and the way to the other
// models that a version may name.
type Model struct {
	// Chat is nil in a Model from [App.WithoutChat].
	Chat llm.Model
	Info llm.Info
	llm.Provider
}

// Generate asks the chat model.
func (m Model) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if m.Chat == nil {
		return llm.Reply{}, errors.New("no chat model is connected")
	}
	return m.Chat.Generate(ctx, req)
}

// cacheKeyFor returns a text that changes with either of the models that answer every row of p.
func (m Model) cacheKeyFor(ctx context.Context, p prompt.Prompt) (string, error) {
	name := embedModelOf(p)
	if name == "" {
		return m.Info.CacheKey(), nil
	}
	_, info, err := m.Embedder(ctx, name)
	if err != nil {
		return "", fmt.Errorf("this prompt needs the embedding model %s: %w", name, err)
	}
	return m.Info.CacheKey() + info.CacheKey(), nil
}

// AsksModel reports whether any stage of a prompt asks the model that it is stored for.
func AsksModel(p prompt.Prompt) bool {
	return len(p.Stages) == 0 || slices.ContainsFunc(p.Stages, func(s prompt.Stage) bool { return s.Name == prompt.StageModel })
}

// WithoutChat returns what a prompt runs on if it never asks its model, which the server then need not have.
func (a App) WithoutChat(s Server) Model { return (&resources{App: a}).withoutChat(s) }

func (r *resources) withoutChat(s Server) Model {
	return Model{Provider: &provider{resources: r, server: s}}
}

// A provider finds models as connect does, with the same cache and advice.
type provider struct {
	resources         *resources
	server            Server
	models, embedders sync.Map // by name
}

func (p *provider) Model(ctx context.Context, name string) (llm.Model, llm.Info, error) {
	model, err := remembered(&p.models, name, func() (Model, error) { return p.resources.connect(ctx, p.server, name) })
	return model, model.Info, err
}

func (p *provider) Embedder(ctx context.Context, name string) (llm.Embedder, llm.Info, error) {
	e, err := remembered(&p.embedders, name, func() (*embedder, error) { return p.resources.connectEmbedder(ctx, p.server, name) })
	if err != nil {
		return nil, llm.Info{}, err
	}
	return e, e.info, nil
}

// remembered returns what open first gave for a name. A failure is not kept.
func remembered[T any](known *sync.Map, name string, open func() (T, error)) (T, error) {
	held, ok := known.Load(name)
	if !ok {
		opened, err := open()
		if err != nil {
			return opened, err
		}
		held, _ = known.LoadOrStore(name, opened)
	}
	return held.(T), nil
}

// An embedder is an embedding model that was found on its server.
type embedder struct {
	resources *resources
	client    llm.Embedder
	info      llm.Info
}

func (e *embedder) Embed(ctx context.Context, texts []string) ([]llm.Embedding, error) {
	if cache := e.resources.cache; cache != nil {
		return cache.CachedEmbedder(e.client, e.info.CacheKey()).Embed(ctx, texts)
	}
	return e.client.Embed(ctx, texts)
}

// connectEmbedder finds an embedding model on s, or on the server that s names for it.
func (r *resources) connectEmbedder(ctx context.Context, s Server, name string) (*embedder, error) {
	s = s.forRole(RoleEmbed, s.EmbedServer)
	server, defaults, err := r.clientSettings(s, name)
	if err != nil {
		return nil, err
	}
	open := ollama.OpenEmbedder
	if s.API == APIOpenAI {
		open = openai.OpenEmbedder
	}
	client, info, err := open(ctx, name, server)
	if err != nil {
		return nil, s.advise(err, name, defaults)
	}
	return &embedder{r, client, info}, nil
}

// embeddingModels lists those that connectEmbedder can find, the best default first.
func (r *resources) embeddingModels(ctx context.Context, s Server) ([]string, error) {
	s = s.forRole(RoleEmbed, s.EmbedServer)
	server, defaults, err := r.clientSettings(s, cmp.Or(s.Host, "the server"))
	if err != nil {
		return nil, err
	}
	list := ollama.EmbeddingModels
	if s.API == APIOpenAI {
		list = openai.EmbeddingModels
	}
	names, err := list(ctx, server)
	return names, s.advise(err, "", defaults)
}
