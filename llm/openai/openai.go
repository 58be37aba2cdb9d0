// Package openai runs requests on a server that speaks OpenAI's chat API, such
// as llama.cpp's server, vLLM or LM Studio.
//
// Temporary failures are retried, and thinking is turned off where the server allows
// it. The size of the context is the server's choice, not the request's.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/memo"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// A Model is one model on one server, and an [llm.Provider] of the others. It is
// safe for concurrent use.
type Model struct {
	name    string
	client  *transport.Client
	asker   reply.Asker
	names   reply.Names
	listed  memo.Value[entry]
	dialect atomic.Pointer[dialect]

	models    memo.Models[llm.Model]
	embedders memo.Models[llm.Embedder]
}

// New returns the model of that name. The server's Host defaults to
// 127.0.0.1:8080, and its path to /v1. New makes no call: [Model.Info] checks
// that the server and the model are there.
func New(name string, server llm.Server) (*Model, error) {
	base, err := transport.ParseHost(server.Host, "8080")
	if err != nil {
		return nil, err
	}
	base.Path = cmp.Or(strings.TrimSuffix(base.Path, "/chat/completions"), "/v1")
	client, err := transport.New(base, server)
	if err != nil {
		return nil, err
	}
	return newModel(name, client), nil
}

func newModel(name string, client *transport.Client) *Model {
	m := &Model{name: name, client: client}
	m.dialect.Store(new(dialect))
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
	return m.asker.Ask(ctx, req)
}

// Abilities returns what has been learnt so far of the server and the model.
func (m *Model) Abilities() llm.Abilities {
	known := m.asker.Abilities()
	known.Changes = m.dialect.Load().changes()
	return known
}

// send gets the reply to req, and keeps the dialect that it took.
func (m *Model) send(ctx context.Context, req llm.Request) (reply.Raw, error) {
	listed := m.entry(ctx)
	known := *m.dialect.Load()
	a := attempt{Request: req, dialect: known, fences: listed.server() == serverLlama && req.Schema != nil}
	a.objectsOnly = a.objectsOnly || listed.server() == serverOpenAI
	raw, err := m.negotiate(ctx, listed.ID, &a)
	unanswered := raw.Finish == llm.Cut && raw.Text == ""
	if err == nil && listed.server() == serverLlama && req.Schema != nil && a.schemaAlone == "" && (raw.Thought() || unanswered) {
		raw = m.trySchemaAlone(ctx, listed.ID, &a, raw)
	}
	if err == nil && a.dialect != known {
		m.dialect.Store(&a.dialect)
	}
	return raw, err
}

// trySchemaAlone asks llama-server again, to hold the model to the schema from its
// first token. Some templates fail at that, and then the first reply stands.
func (m *Model) trySchemaAlone(ctx context.Context, id string, a *attempt, first reply.Raw) reply.Raw {
	a.schemaAlone = llm.Supported
	second, err := m.negotiate(transport.WithFewTries(ctx), id, a)
	switch {
	case err == nil && json.Valid([]byte(second.Text)):
		return second
	case err == nil && second.Finish == llm.Cut, ctx.Err() != nil:
		a.schemaAlone = "" // this shows nothing
	default:
		a.schemaAlone = llm.Unsupported
	}
	return first
}

// negotiate posts an attempt, and adapts it to each refusal for as long as it can.
func (m *Model) negotiate(ctx context.Context, id string, a *attempt) (reply.Raw, error) {
	const routedTries = 3
	for tries := 1; ; {
		members := a.members(id)
		got, err := m.post(ctx, id, members)
		switch refusal := transport.Status(err); {
		case err == nil && got.routed && a.TopLogprobs > 0 && len(got.Logprobs) == 0 && tries < routedTries:
			tries++ // the next provider may give them
		case err == nil:
			if members["temperature"] == nil {
				m.client.Note("the server takes no temperature for this model, so a row's answer can differ from run to run")
			}
			return a.answer(got.Raw), nil
		case a.adapt(refusal, members):
		case limitTooLow(refusal):
			return reply.Raw{Reply: llm.Reply{Finish: llm.Cut}, OutOfTokens: true}, nil
		default:
			return reply.Raw{}, err
		}
	}
}

func (m *Model) post(ctx context.Context, id string, members object) (got response, err error) {
	body, err := json.Marshal(members)
	if err != nil {
		return response{}, fmt.Errorf("the request cannot be written as JSON: %w", err)
	}
	took, err := m.client.Generate(ctx, "chat/completions", body, func(body []byte) (err error) {
		if got, err = readCompletion(body); err == nil {
			got.AnsweredBy, err = m.names.Check(id, got.Model)
		}
		return err
	})
	got.Duration = cmp.Or(got.Duration, took)
	return got, err
}
