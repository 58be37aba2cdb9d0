package bulk

import (
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/modelinfo"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// embedRows is how many rows have their vectors fetched together.
const embedRows = 64

// embeddingSource returns the source for which a prompt needs vectors, if it has one.
func embeddingSource(p prompt.Prompt) (prompt.Source, bool) {
	i := slices.IndexFunc(p.Sources, func(s prompt.Source) bool { return s.Model != "" })
	if i < 0 {
		return prompt.Source{}, false
	}
	return p.Sources[i], true
}

// withVectors returns a model that already has the vectors that p needs for tasks.
func withVectors(ctx context.Context, model llm.Model, p prompt.Prompt, tasks []*task) (llm.Model, error) {
	source, embeds := embeddingSource(p)
	provider, provides := model.(llm.Provider)
	if !embeds || !provides || len(tasks) == 0 {
		return model, nil
	}
	embedder, info, err := provider.Embedder(ctx, source.Model)
	if err != nil {
		return nil, fmt.Errorf("this prompt needs the embedding model %s: %w", source.Model, err)
	}
	var texts []string
	for _, t := range tasks {
		if t.hasText() {
			texts = append(texts, source.Prefix+words.Join(words.Only(p.InputNames(), t.values)))
		}
	}
	embeddings, err := embedder.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	ready := &prefetched{Provider: provider, chat: model, embedder: embedder, info: info, vectors: map[string]llm.Embedding{}}
	for i, text := range texts {
		ready.vectors[text] = embeddings[i]
	}
	return ready, nil
}

// A prefetched is a model, and its own embedder for the texts of one batch of rows.
type prefetched struct {
	llm.Provider
	chat     llm.Model
	embedder llm.Embedder
	info     llm.Info
	vectors  map[string]llm.Embedding
}

func (p *prefetched) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return p.chat.Generate(ctx, req)
}

func (p *prefetched) Describe(ctx context.Context) (llm.Info, error) {
	return modelinfo.Of(ctx, p.chat)
}

func (p *prefetched) Embedder(context.Context, string) (llm.Embedder, llm.Info, error) {
	return p, p.info, nil
}

func (p *prefetched) Embed(ctx context.Context, texts []string) ([]llm.Embedding, error) {
	embeddings := make([]llm.Embedding, len(texts))
	for i, text := range texts {
		var ok bool
		if embeddings[i], ok = p.vectors[text]; !ok {
			return p.embedder.Embed(ctx, texts)
		}
	}
	return embeddings, nil
}
