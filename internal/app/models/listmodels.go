package models

import (
	"cmp"
	"context"
	"slices"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
)

// Names are those of a server's models. The default embedding model comes first.
type Names struct{ Chat, Embedding []string }

// List asks a server once for its models, and loads none. Embedding models that cannot be listed are left out.
func List(ctx context.Context, a app.App, m spec.Models) (Names, error) {
	m.RetryTime = 0
	r := New(a, m)
	all, err := r.list(ctx, spec.Task)
	if err != nil {
		return Names{}, err
	}
	embedding, _ := r.EmbeddingModels(ctx)
	return Names{slices.DeleteFunc(all, func(name string) bool { return slices.Contains(embedding, name) }), embedding}, nil
}

// EmbeddingModels lists the embedding models that can be used, the best default first.
func (r *Session) EmbeddingModels(ctx context.Context) ([]string, error) {
	return r.list(ctx, spec.Embedder)
}

func (r *Session) list(ctx context.Context, role *spec.Role) ([]string, error) {
	s, err := r.serverOf(role, cmp.Or(r.Models.ServerOf(role).Host, "the server"))
	if err != nil {
		return nil, err
	}
	return s.list(ctx, role == spec.Embedder)
}

// LargerThan names the largest chat model on the task's server, if it is at least half as large again as a model. Only Ollama tells sizes.
func (r *Session) LargerThan(ctx context.Context, model llm.Info) string {
	s, err := r.serverOf(spec.Task, model.Name)
	if err != nil || s.API == spec.APIOpenAI || model.Size == 0 {
		return ""
	}
	names, _ := ollama.Larger(ctx, s.client, model.Size*3/2) // advice is not worth an error
	for _, name := range names {
		if client, err := ollama.New(name, s.client); err == nil {
			if _, err := client.Info(ctx); err == nil {
				return name
			}
		}
	}
	return ""
}
