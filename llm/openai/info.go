package openai

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// entry is one model in a server's list. Beyond the ID, each kind of server says something else.
type entry struct {
	ID      string
	OwnedBy string `json:"owned_by"`
	Created int64
	// vLLM
	Root        string
	MaxModelLen int `json:"max_model_len"`
	// llama-server
	Aliases []string
	Meta    struct {
		Context int   `json:"n_ctx"`
		Params  int64 `json:"n_params"`
		Size    int64
	}
}

// Info describes the model. This API has no digest of the weights, so the digest
// is made from the model's name and whatever the server lists of its size and
// origin. It fails as [Model.Generate] does, and also for a name that the server
// does not list: llama-server would answer under any name.
func (m *Model) Info(ctx context.Context) (llm.Info, error) {
	listed, err := m.list(ctx)
	if err != nil {
		return llm.Info{}, err
	}
	i := slices.IndexFunc(listed, func(e entry) bool { return e.ID == m.name })
	if i < 0 {
		i = slices.IndexFunc(listed, func(e entry) bool { return e.goesBy(m.name) })
	}
	if i < 0 {
		return llm.Info{}, m.client.NoModel(m.name, names(listed))
	}
	e := listed[i]
	identity := []any{e.ID, e.OwnedBy, e.Root, e.Meta.Params, e.Meta.Size}
	if e.OwnedBy == "library" {
		// Only Ollama's time is the model's: other servers give the time of the call.
		identity = append(identity, e.Created)
		m.client.Note("this server is Ollama, whose OpenAI API cuts long prompts and penalises repeated labels: its own API does neither")
	}
	digest := sha256.Sum256(fmt.Appendln(nil, identity...))
	return llm.Info{Name: e.ID, Digest: fmt.Sprintf("%x", digest), ContextSize: cmp.Or(e.Meta.Context, e.MaxModelLen)}, nil
}

// goesBy reports whether name is another way to write the model's ID.
func (e entry) goesBy(name string) bool {
	known := append([]string{e.ID, strings.TrimSuffix(e.ID, ":latest")}, e.Aliases...)
	if e.OwnedBy == "llamacpp" {
		file := e.ID[strings.LastIndexAny(e.ID, `/\`)+1:]
		known = append(known, file, strings.TrimSuffix(file, ".gguf"))
	}
	return slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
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

func (m *Model) list(ctx context.Context) ([]entry, error) {
	return transport.List[entry](ctx, m.client, "models", "data", "OpenAI")
}

func names(listed []entry) []string {
	names := make([]string, len(listed))
	for i, e := range listed {
		names[i] = e.ID
	}
	return names
}
