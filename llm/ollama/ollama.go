// Package ollama runs requests on an Ollama server.
//
// Temporary failures are retried, thinking is turned off, and the server is told to
// refuse a request that is too long, where it would cut it in silence.
package ollama

import (
	"cmp"
	"context"
	"strings"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/memo"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// A Model is one model on one Ollama server, and an [llm.Provider] of the
// others. It is safe for concurrent use.
type Model struct {
	name string
	// client stands in for api.Client, which returns no error for some failed
	// calls, hides Retry-After, and allocates 8 MB for each call.
	client  *transport.Client
	asker   reply.Asker
	names   reply.Names
	dialect memo.Value[dialect]

	models    memo.Models[llm.Model]
	embedders memo.Models[llm.Embedder]
}

// New returns the model of that name. The server's Host is read as Ollama reads
// OLLAMA_HOST, and defaults to 127.0.0.1:11434. New makes no call: [Model.Info]
// checks that the server and the model are there.
func New(name string, server llm.Server) (*Model, error) {
	if strings.TrimSpace(server.Host) == "ollama.com" {
		server.Host = "https://ollama.com"
	}
	base, err := transport.ParseHost(server.Host, "11434")
	if err != nil {
		return nil, err
	}
	// Other tools are given these paths of the same server.
	base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/v1"), "/api")
	client, err := transport.New(base, server)
	if err != nil {
		return nil, err
	}
	return newModel(name, client), nil
}

func newModel(name string, client *transport.Client) *Model {
	m := &Model{name: name, client: client}
	m.asker.Send, m.asker.Note = m.send, client.Note
	return m
}

// Model returns another chat model of the same server. See [llm.Provider].
func (m *Model) Model(ctx context.Context, name string) (llm.Model, llm.Info, error) {
	return m.models.Get(name, func() (llm.Model, llm.Info, error) {
		other := newModel(name, m.client.ForAnotherModel())
		info, err := other.Info(ctx)
		return other, info, err
	})
}

// Name returns the name that [New] was given.
func (m *Model) Name() string { return m.name }

// Address returns the server's address, in one spelling for all that mean it.
func (m *Model) Address() string { return m.client.Address() }

// Generate answers req. It fails with [llm.ErrNoServer], [llm.ErrNoModel],
// [llm.ErrDenied], or a failure that went on through all retries.
func (m *Model) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	m.learnt(ctx) // the metadata say whether the first request needs room for thinking
	return m.asker.Ask(ctx, req)
}

// Abilities returns what has been learnt so far of the server and the model.
func (m *Model) Abilities() llm.Abilities { return m.asker.Abilities() }

func (m *Model) send(ctx context.Context, req llm.Request) (reply.Raw, error) {
	return m.post(ctx, m.learnt(ctx), req)
}

func (m *Model) post(ctx context.Context, d dialect, req llm.Request) (reply.Raw, error) {
	body, err := d.requestBody(m.name, req)
	if err != nil {
		return reply.Raw{}, err
	}
	var raw reply.Raw
	_, err = m.client.Generate(ctx, "api/chat", body, func(body []byte) (err error) {
		if raw, err = readChat(body); err == nil {
			raw.AnsweredBy, err = m.names.Check(m.name, raw.Model)
		}
		return err
	})
	// A server too old to know "truncate" fills the context with a part of the request.
	if raw.PromptTokens == cmp.Or(req.ContextSize, llm.DefaultContextSize) {
		raw = reply.Raw{Reply: llm.Reply{Finish: llm.TooLong}}
	}
	return raw, err
}
