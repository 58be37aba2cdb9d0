package ollama

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/reply"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// Info describes the model. Its digest covers the weights, the template and the
// parameters. It fails as [Model.Generate] does, and with [llm.ErrWrongKind] for a
// model that cannot chat.
func (m *Model) Info(ctx context.Context) (llm.Info, error) {
	d, err := describe(ctx, m.client, m.name, &m.names, func(ctx context.Context) error {
		_, err := m.post(ctx, dialect{}, reply.Greeting())
		return err
	})
	switch {
	case err != nil:
		return llm.Info{}, err
	case !d.lacks(model.CapabilityCompletion):
		m.dialect.Set(m.learn(ctx, d.shown))
		d.NoTools = d.lacks(model.CapabilityTools)
		return d.Info, nil
	case !d.lacks(model.CapabilityEmbedding):
		return llm.Info{}, transport.NotChat(d.Name, "an embedding")
	case !d.lacks(model.CapabilityDecision):
		return llm.Info{}, transport.NotChat(d.Name, "a decision")
	}
	return llm.Info{}, transport.NotChat(d.Name, fmt.Sprintf("a %q", d.shown.Capabilities[0]))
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

// Larger returns the names of a server's models whose weights take more than so many bytes, the largest first.
func Larger(ctx context.Context, server llm.Server, than int64) ([]string, error) {
	m, err := New("", server)
	if err != nil {
		return nil, err
	}
	listed, err := list(ctx, m.client)
	listed = slices.DeleteFunc(listed, func(entry api.ListModelResponse) bool { return entry.Size <= than })
	slices.SortStableFunc(listed, func(a, b api.ListModelResponse) int { return cmp.Compare(b.Size, a.Size) })
	return names(listed), err
}

// A description is what the server's metadata say of a model.
type description struct {
	llm.Info
	shown api.ShowResponse
}

// lacks reports whether the server lists the model's capabilities, and c is not one of them.
func (d description) lacks(c model.Capability) bool {
	return len(d.shown.Capabilities) > 0 && !slices.Contains(d.shown.Capabilities, c)
}

// describe finds a model, and tells known the names of the server's models. If the list does not have it, try sends it a request.
func describe(ctx context.Context, client *transport.Client, name string, known *reply.Names, try func(context.Context) error) (description, error) {
	listed, err := list(ctx, client)
	known.Learn(nil, names(listed))
	want := model.ParseName(name)
	i := slices.IndexFunc(listed, func(entry api.ListModelResponse) bool {
		return entry.Name == name || want.IsValid() && want.EqualFold(model.ParseName(entry.Name))
	})
	if err != nil || i < 0 && !inCloud(name) {
		if len(listed) > 0 && !slices.ContainsFunc(listed, func(entry api.ListModelResponse) bool { return entry.Digest == "" }) {
			return description{}, client.NoModel(name, names(listed)) // a list with digests is Ollama's own, and complete
		}
		err = transport.Unlisted(ctx, cmp.Or(err, client.NoModel(name, names(listed))), try)
		return description{Info: client.Locate(llm.Info{Name: name})}, err
	}
	d := description{}
	switch d.shown, err = show(ctx, client, name); {
	case i >= 0:
		d.Name, d.Digest, d.Size = listed[i].Name, listed[i].Digest, listed[i].Size
		err = unlessRefused(err)
	case errors.Is(err, llm.ErrNoModel):
		err = client.NoModel(name, names(listed))
	default:
		d.Name, d.Digest = name, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, strings.ToLower(name), d.shown.ModifiedAt.UTC())))
	}
	if i < 0 || d.Digest == "" {
		d.Info = client.Locate(d.Info)
	}
	architecture, _ := d.shown.ModelInfo["general.architecture"].(string)
	size, _ := d.shown.ModelInfo[architecture+".context_length"].(float64)
	d.ContextSize = int(size)
	return d, err
}

// inCloud reports whether the server passes requests for a name on to Ollama's cloud. Such a model needs no pull.
func inCloud(name string) bool {
	_, tag, _ := strings.Cut(strings.ToLower(name), ":")
	return tag == "cloud" || strings.HasSuffix(tag, "-cloud") || strings.HasSuffix(tag, ":cloud")
}

func list(ctx context.Context, client *transport.Client) ([]api.ListModelResponse, error) {
	return transport.List[api.ListModelResponse](ctx, client, "api/tags", "models", "Ollama")
}

func names(listed []api.ListModelResponse) []string {
	names := make([]string, len(listed))
	for i, entry := range listed {
		names[i] = entry.Name
	}
	return names
}

func show(ctx context.Context, client *transport.Client, name string) (api.ShowResponse, error) {
	var shown api.ShowResponse
	body, err := json.Marshal(api.ShowRequest{Model: name})
	if err != nil {
		return shown, err
	}
	err = client.Describe(ctx, "api/show", body, func(body []byte) error {
		_ = json.Unmarshal(body, &shown) // what cannot be read is unknown
		return nil
	})
	return shown, err
}

// unlessRefused drops the error of a proxy that does not pass a question on. The answer is then unknown.
func unlessRefused(err error) error {
	if code := transport.Status(err).Code; code >= http.StatusBadRequest && code < http.StatusInternalServerError {
		return nil
	}
	return err
}
