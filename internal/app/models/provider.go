package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
	"github.com/prompttune/prompttune/prompt"
)

// A Model is a model that was found on its server, and the way to the other
// models that a version may name.
type Model struct {
	// Chat is nil in a Model from [Session.WithoutChat].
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

// CheckTools refuses a model that is to be offered tools, and cannot call any.
func (m Model) CheckTools(tools []llm.Tool) error {
	if len(tools) > 0 && m.Info.NoTools {
		return app.Invalidf("%s cannot call tools, its server says: name a model that can. \"ollama show MODEL\" lists tools among its capabilities", m.Info.Name)
	}
	return nil
}

// CacheKeyFor returns a text that changes with either of the models that answer every row of p.
func (m Model) CacheKeyFor(ctx context.Context, p prompt.Prompt) (string, error) {
	name := EmbedderOf(p)
	if name == "" {
		return m.Info.CacheKey(), nil
	}
	_, info, err := m.Embedder(ctx, name)
	if err != nil {
		return "", fmt.Errorf("this prompt needs the embedding model %s: %w", name, err)
	}
	return m.Info.CacheKey() + info.CacheKey(), nil
}

// WithoutChat returns what a prompt runs on if it never asks its model, which the server then need not have.
func (r *Session) WithoutChat() Model { return Model{Provider: &provider{session: r}} }

// ConnectFor finds a version's model, and warns if it has changed since the version was tuned.
func (r *Session) ConnectFor(ctx context.Context, v catalog.Version) (Model, error) {
	if !v.Prompt.AsksModel() {
		return r.WithoutChat(), r.Models.Check()
	}
	model, err := r.Connect(ctx, spec.Task, v.Model)
	if warning := model.ChangedWarning(v); err == nil && warning != "" {
		r.Send(app.Warning(warning))
	}
	return model, cmp.Or(err, model.CheckTools(v.Prompt.Tools))
}

// A provider finds the further models that a version names, each once.
type provider struct {
	session           *Session
	models, embedders sync.Map // by name
}

func (p *provider) Model(ctx context.Context, name string) (llm.Model, llm.Info, error) {
	model, err := remembered(&p.models, name, func() (Model, error) { return p.session.Connect(ctx, spec.Escalation, name) })
	if errors.Is(err, llm.ErrNoModel) && !p.session.Models.Escalation.HasServer() {
		err = app.Invalidf("%w; or if it is on another server, give --escalate-host", err)
	}
	return model, model.Info, err
}

func (p *provider) Embedder(ctx context.Context, name string) (llm.Embedder, llm.Info, error) {
	e, err := remembered(&p.embedders, name, func() (*embedder, error) { return p.session.connectEmbedder(ctx, name) })
	if err != nil {
		return nil, llm.Info{}, err
	}
	return e, e.info, nil
}

// EmbedderOf returns the name of the embedding model that a prompt needs, or "".
func EmbedderOf(p prompt.Prompt) string {
	var name string
	for _, source := range p.Sources {
		name = cmp.Or(name, source.Model)
	}
	if c := p.Calibration; c != nil && c.Grades != nil && c.Grades.Embedding != nil {
		name = c.Grades.Embedding.Model
	}
	return name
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
	session *Session
	client  llm.Embedder
	info    llm.Info
}

func (e *embedder) Embed(ctx context.Context, texts []string) ([]llm.Embedding, error) {
	if cache := e.session.cache; cache != nil {
		return cache.CachedEmbedder(e.client, e.info.CacheKey()).Embed(ctx, texts)
	}
	return e.client.Embed(ctx, texts)
}

func (r *Session) connectEmbedder(ctx context.Context, name string) (*embedder, error) {
	s, err := r.serverOf(spec.Embedder, name)
	if err != nil {
		return nil, err
	}
	open := ollama.OpenEmbedder
	if s.API == spec.APIOpenAI {
		open = openai.OpenEmbedder
	}
	client, info, err := open(ctx, name, s.client)
	if err != nil {
		return nil, s.advise(err, name)
	}
	return &embedder{r, client, info}, nil
}
