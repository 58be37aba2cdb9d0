package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/embed"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// shortText is a size in bytes, and so at most in tokens, that common embedding
// models read whole. Ollama computes a batch one text at a time, and throws it all
// away if one is too long. So only texts that surely fit share a request.
const shortText = 250

// OpenEmbedder returns the embedding model of that name, after checking that the
// server has it. It loads nothing.
func OpenEmbedder(ctx context.Context, name string, server llm.Server) (llm.Embedder, llm.Info, error) {
	m, err := New(name, server)
	if err != nil {
		return nil, llm.Info{}, err
	}
	return m.Embedder(ctx, name)
}

// Embedder returns an embedding model of the same server. See [llm.Provider].
func (m *Model) Embedder(ctx context.Context, name string) (llm.Embedder, llm.Info, error) {
	return m.embedders.Get(name, func() (llm.Embedder, llm.Info, error) {
		client := m.client.ForAnotherModel()
		e := &embedder{client: client, name: name}
		d, err := describe(ctx, client, name, &e.names, func(ctx context.Context) error {
			_, err := e.start(ctx, "Hello.")
			return err
		})
		if err != nil {
			return nil, llm.Info{}, err
		}
		if d.lacks(model.CapabilityEmbedding) {
			return nil, llm.Info{}, fmt.Errorf("%w: %s is not an embedding model; name one such as all-minilm", llm.ErrWrongKind, d.Name)
		}
		// This route reports a fault of the model's runner as a bad request.
		client.AlsoRetry = func(e transport.StatusError) bool {
			return e.Code == http.StatusBadRequest && !e.TooLong() && !e.Filtered()
		}
		e.name = d.Name
		return &embed.Batcher{Send: e.whole, SendStart: e.start, AloneAbove: shortText}, d.Info, nil
	})
}

// EmbeddingModels returns the names of the embedding models that a server has, the
// smallest first. It loads none.
func EmbeddingModels(ctx context.Context, server llm.Server) ([]string, error) {
	m, err := New("", server)
	if err != nil {
		return nil, err
	}
	listed, err := list(ctx, m.client)
	if err != nil {
		return nil, err
	}
	var found []api.ListModelResponse
	for _, entry := range listed {
		if entry.Capabilities == nil && entry.RemoteHost == "" { // an older server does not list them
			shown, err := show(ctx, m.client, entry.Name)
			if unlessRefused(err) != nil {
				return nil, err
			}
			entry.Capabilities = shown.Capabilities
		}
		if slices.Contains(entry.Capabilities, model.CapabilityEmbedding) {
			found = append(found, entry)
		}
	}
	slices.SortFunc(found, func(a, b api.ListModelResponse) int {
		return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.Name, b.Name))
	})
	return names(found), nil
}

type embedder struct {
	client *transport.Client
	name   string
	names  reply.Names
}

func (e *embedder) whole(ctx context.Context, texts []string) ([][]float32, error) {
	return e.send(ctx, texts, false)
}

func (e *embedder) start(ctx context.Context, text string) ([]float32, error) {
	vectors, err := e.send(ctx, []string{text}, true)
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (e *embedder) send(ctx context.Context, texts []string, truncate bool) (vectors [][]float32, err error) {
	body, err := json.Marshal(api.EmbedRequest{Model: e.name, Input: texts, Truncate: &truncate})
	if err != nil {
		return nil, err
	}
	_, err = e.client.Generate(ctx, "api/embed", body, func(body []byte) (err error) {
		var response struct {
			Model      string
			Embeddings []embed.Vector
		}
		if json.Unmarshal(body, &response) != nil {
			return embed.ErrNotVectors
		}
		if _, err := e.names.Check(e.name, response.Model); err != nil {
			return err
		}
		vectors, err = embed.Units(response.Embeddings, len(texts))
		return err
	})
	return vectors, err
}
