// Package ollama runs requests on an Ollama server.
//
// Passing faults are retried, thinking is turned off, and the server is told to
// refuse a request that is too long, where it would cut it in silence.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// A Model is one model on one Ollama server. It is safe for concurrent use.
type Model struct {
	name string
	// client stands in for api.Client, which returns no error for some failed
	// calls, hides Retry-After, and allocates 8 MB for each call.
	client *transport.Client
	asker  reply.Asker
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
	m := &Model{name: name, client: client}
	m.asker.Send, m.asker.Note = m.send, client.Note
	return m, nil
}

// Generate answers req. It fails with [llm.ErrNoServer], [llm.ErrNoModel],
// [llm.ErrDenied], or a fault that outlasted the retries.
func (m *Model) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return m.asker.Ask(ctx, req)
}

func (m *Model) send(ctx context.Context, req llm.Request) (reply.Raw, error) {
	body, err := RequestBody(m.name, req)
	if err != nil {
		return reply.Raw{}, err
	}
	var raw reply.Raw
	_, err = m.client.Generate(ctx, "api/chat", body, func(body []byte) (err error) {
		raw, err = readChat(body)
		return err
	})
	// A server too old to know "truncate" fills the context with a part of the request.
	if raw.PromptTokens == cmp.Or(req.ContextSize, llm.DefaultContextSize) {
		raw.Reply = llm.Reply{Finish: llm.TooLong}
	}
	return raw, err
}

// Info describes the model. Its digest covers the weights, the template and the
// parameters. It fails as [Model.Generate] does.
func (m *Model) Info(ctx context.Context) (llm.Info, error) {
	listed, err := m.list(ctx)
	if err != nil {
		return llm.Info{}, err
	}
	want := model.ParseName(m.name)
	for _, entry := range listed {
		if entry.Name == m.name || want.IsValid() && want.EqualFold(model.ParseName(entry.Name)) {
			size, err := m.contextSize(ctx)
			return llm.Info{Name: entry.Name, Digest: entry.Digest, ContextSize: size}, err
		}
	}
	return llm.Info{}, m.client.NoModel(m.name, names(listed))
}

// Models returns the names of the models that a server has.
func Models(ctx context.Context, server llm.Server) ([]string, error) {
	m, err := New("", server)
	if err != nil {
		return nil, err
	}
	listed, err := m.list(ctx)
	return names(listed), err
}

func (m *Model) list(ctx context.Context) ([]api.ListModelResponse, error) {
	return transport.List[api.ListModelResponse](ctx, m.client, "api/tags", "models", "Ollama")
}

func names(listed []api.ListModelResponse) []string {
	names := make([]string, len(listed))
	for i, entry := range listed {
		names[i] = entry.Name
	}
	return names
}

// contextSize returns the length that the model was trained for, or zero where
// a proxy does not pass the question on.
func (m *Model) contextSize(ctx context.Context) (int, error) {
	body, err := json.Marshal(api.ShowRequest{Model: m.name})
	if err != nil {
		return 0, err
	}
	var shown api.ShowResponse
	err = m.client.Describe(ctx, "api/show", body, func(body []byte) error {
		_ = json.Unmarshal(body, &shown) // what cannot be read is unknown
		return nil
	})
	if code := transport.Status(err).Code; code >= http.StatusBadRequest && code < http.StatusInternalServerError {
		return 0, nil
	}
	architecture, _ := shown.ModelInfo["general.architecture"].(string)
	size, _ := shown.ModelInfo[architecture+".context_length"].(float64)
	return int(size), err
}
