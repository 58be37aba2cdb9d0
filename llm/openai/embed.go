package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/embed"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// OpenEmbedder returns the embedding model of that name, after checking that the
// server has it. It loads nothing, unless the server does not list the model.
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
		e := &embedder{client: m.client.ForAnotherModel()}
		found, err := find(ctx, e.client, name, &e.names)
		found.ID = cmp.Or(found.ID, name)
		if e.name = found.ID; err != nil {
			err = transport.Unlisted(ctx, err, func(ctx context.Context) error {
				_, err := e.send(ctx, []string{"Hello."})
				return err
			})
		}
		return &embed.Batcher{Send: e.send}, e.client.Locate(found.info()), err
	})
}

// EmbeddingModels returns the names of the embedding models that a server lists,
// in alphabetical order. It loads none. Few servers say what kind a model is, so a
// model also counts if its name holds "embed", and others may be missed.
func EmbeddingModels(ctx context.Context, server llm.Server) ([]string, error) {
	m, err := New("", server)
	if err != nil {
		return nil, err
	}
	listed, err := list(ctx, m.client)
	found := names(slices.DeleteFunc(listed, func(e entry) bool {
		return !e.embeds() && !strings.Contains(strings.ToLower(e.ID), "embed")
	}))
	slices.Sort(found)
	return found, err
}

type embedder struct {
	client *transport.Client
	name   string
	names  reply.Names
}

func (e *embedder) send(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	body, err := json.Marshal(object{"model": e.name, "input": texts, "encoding_format": "float"})
	if err != nil {
		return nil, err
	}
	_, err = e.client.Generate(ctx, "embeddings", body, func(body []byte) (err error) {
		vectors, err = e.read(body, len(texts))
		return err
	})
	return vectors, err
}

// read places each vector by its index: the API promises no order.
func (e *embedder) read(body []byte, texts int) ([][]float32, error) {
	var response struct {
		Error json.RawMessage
		Model string
		Data  []struct {
			Index     int
			Embedding embed.Vector
		}
	}
	if json.Unmarshal(body, &response) != nil {
		return nil, embed.ErrNotVectors
	}
	if err := transport.Reported(response.Error); err != nil {
		return nil, err
	}
	if _, err := e.names.Check(e.name, response.Model); err != nil {
		return nil, err
	}
	vectors := make([]embed.Vector, len(response.Data))
	for _, item := range response.Data {
		if item.Index < 0 || item.Index >= len(vectors) || vectors[item.Index] != nil {
			return nil, errors.New("the response does not say which text each embedding belongs to")
		}
		vectors[item.Index] = item.Embedding
	}
	return embed.Units(vectors, texts)
}
