package openai

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// entry is one model in a server's list. Beyond the ID, each kind of server says something else.
type entry struct {
	ID      string
	OwnedBy string `json:"owned_by"`
	Created int64
	Type    string // some hosted services
	// vLLM
	Root        string
	MaxModelLen int `json:"max_model_len"`
	// llama-server
	Aliases []string
	Meta    struct {
		Context    int   `json:"n_ctx"`
		Params     int64 `json:"n_params"`
		Size       int64
		Vocabulary any `json:"vocab_type"`
	}
}

// Info describes the model. This API has no digest of the weights, so the digest
// is made from the model's name and whatever the server lists of its size and
// origin. A model that the server does not list is sent one short request. Info fails
// as [Model.Generate] does, and with [llm.ErrWrongKind] for an embedding model.
func (m *Model) Info(ctx context.Context) (llm.Info, error) {
	e, err := find(ctx, m.client, m.name, &m.names)
	if err != nil {
		e, err = m.unlisted(ctx, err)
	}
	if err != nil {
		return llm.Info{}, err
	}
	if e.embeds() {
		return llm.Info{}, transport.NotChat(e.ID, "an embedding")
	}
	m.listed.Set(m.learn(e))
	return m.client.Locate(e.info()), nil
}

// unlisted returns an entry for a model that answers although it was not found in the server's list.
func (m *Model) unlisted(ctx context.Context, listErr error) (entry, error) {
	if errors.Is(listErr, llm.ErrNoModel) {
		if listed, _ := list(ctx, m.client); len(listed) == 1 && listed[0].server() == serverLlama {
			m.client.Note(fmt.Sprintf("the server has only %s, which answers under any name", listed[0].ID))
			return find(ctx, m.client, listed[0].ID, &m.names)
		}
	}
	return entry{ID: m.name}, transport.Unlisted(ctx, listErr, func(ctx context.Context) error {
		_, err := m.negotiate(ctx, m.name, &attempt{Request: reply.Greeting()})
		return err
	})
}

// entry returns what the server lists of the model, and asks if [Model.Info] has
// not. If that fails, the request that follows meets the fault and reports it.
func (m *Model) entry(ctx context.Context) entry {
	e, _ := m.listed.Get(func() (entry, error) {
		e, err := find(transport.WithFewTries(ctx), m.client, m.name, &m.names)
		if errors.Is(err, llm.ErrNoModel) || errors.Is(err, llm.ErrDenied) || errors.Is(err, transport.ErrNoList) {
			err = nil // asking again would not help
		}
		return m.learn(e), err
	})
	e.ID = cmp.Or(e.ID, m.name)
	return e
}

func (m *Model) learn(e entry) entry {
	m.asker.Learn(func(known *llm.Abilities) { known.Server = e.server() })
	return e
}

// The servers that need something of their own.
const (
	serverLlama  = "llama-server"
	serverOllama = "Ollama's OpenAI API"
	serverOpenAI = "OpenAI"
)

// servers names a server's program by whom it lists as a model's owner.
var servers = map[string]string{
	"llamacpp": serverLlama, "library": serverOllama, "vllm": "vLLM", "organization_owner": "LM Studio",
	"openai": serverOpenAI, "openai-internal": serverOpenAI, "system": serverOpenAI,
}

func (e entry) server() string { return servers[e.OwnedBy] }

// find returns the entry of the model that name stands for, and tells known which names are that model's.
func find(ctx context.Context, client *transport.Client, name string, known *reply.Names) (entry, error) {
	listed, err := list(ctx, client)
	if err != nil {
		return entry{}, err
	}
	i := slices.IndexFunc(listed, func(e entry) bool { return e.ID == name })
	if i < 0 {
		i = slices.IndexFunc(listed, func(e entry) bool { return e.goesBy(name) })
	}
	if i < 0 {
		known.Learn(nil, names(listed))
		return entry{}, client.NoModel(name, names(listed))
	}
	known.Learn(listed[i].namesAmong(listed), names(listed))
	if listed[i].server() == serverOllama {
		client.Note("this server is Ollama, whose OpenAI API cuts long prompts and penalises repeated labels: its own API does neither")
	}
	return listed[i], nil
}

// namesAmong returns every name that a list gives the model.
func (e entry) namesAmong(listed []entry) (own []string) {
	for _, other := range listed {
		if other.ID == e.ID || e.Root != "" && other.Root == e.Root || slices.Contains(other.Aliases, e.ID) {
			own = append(append(own, other.ID, other.Root), other.Aliases...)
		}
	}
	return own
}

func (e entry) info() llm.Info {
	identity := []any{e.ID, e.OwnedBy, e.Root, e.Meta.Params, e.Meta.Size}
	if e.server() == serverOllama {
		// Only Ollama's time is the model's: other servers give the time of the call.
		identity = append(identity, e.Created)
	}
	digest := sha256.Sum256(fmt.Appendln(nil, identity...))
	return llm.Info{Name: e.ID, Digest: fmt.Sprintf("%x", digest), ContextSize: cmp.Or(e.Meta.Context, e.MaxModelLen)}
}

// embeds reports whether the server marks the model as an embedding model. OpenAI
// and LM Studio do so by the start of its ID, and llama-server shows a BERT by its vocabulary.
func (e entry) embeds() bool {
	const wordPiece = 3.0
	return e.Meta.Vocabulary == wordPiece || strings.HasPrefix(e.Type, "embedding") || strings.HasPrefix(e.ID, "text-embedding-")
}

// goesBy reports whether name is another way to write the model's ID. A catalog
// keeps names as Ollama does, in lower case and with the tag "latest" if they have none.
func (e entry) goesBy(name string) bool {
	known := append([]string{e.ID, strings.TrimSuffix(e.ID, ":latest")}, e.Aliases...)
	if e.server() == serverLlama {
		file := e.ID[strings.LastIndexAny(e.ID, `/\`)+1:]
		known = append(known, file, strings.TrimSuffix(file, ".gguf"))
	}
	return slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, name) || strings.EqualFold(k+":latest", name) })
}

// Models returns the names of the models that a server has.
func Models(ctx context.Context, server llm.Server) ([]string, error) {
	m, err := New("", server)
	if err != nil {
		return nil, err
	}
	listed, err := list(ctx, m.client)
	return names(listed), err
}

func list(ctx context.Context, client *transport.Client) ([]entry, error) {
	return transport.List[entry](ctx, client, "models", "data", "OpenAI")
}

func names(listed []entry) []string {
	names := make([]string, len(listed))
	for i, e := range listed {
		names[i] = e.ID
	}
	return names
}
