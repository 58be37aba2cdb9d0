package ollama

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/template"
	"github.com/ollama/ollama/types/model"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// A dialect says how requests must differ for one model. The zero value suits most.
type dialect struct {
	// think is the least thinking that the model allows, if it cannot do without. The
	// server keeps thinking apart from the answer only when it was asked for.
	think any
	// sortsKeys reports that the model runs on its own Jinja template, for which the
	// server sorts a schema's keys.
	sortsKeys bool
	// stops reports that a reply held to a string can be ended at its first line break,
	// since no thinking comes before it. A grammar allows space after the string, and
	// a model that would go on to explain fills its token limit with that.
	stops bool
}

func dialectOf(shown api.ShowResponse) dialect {
	d := dialect{sortsKeys: shown.RemoteHost == "" && strings.Contains(shown.Template, "{%")}
	d.stops = shown.RemoteHost == "" && !d.sortsKeys && !shown.Thinking.Valid() && !slices.Contains(shown.Capabilities, model.CapabilityThinking)
	switch {
	case shown.Thinking.Supports(false):
	case shown.Thinking.Supports("low"):
		d.think = "low"
	case shown.Thinking.Valid():
		d.think = shown.Thinking.Values[0]
	case slices.Contains(shown.Capabilities, model.CapabilityThinking) && opensThinking(shown.Template):
		d.think = true
	}
	return d
}

// opensThinking reports whether a Go template starts the model's turn with thinking even when that is off.
func opensThinking(source string) bool {
	parsed, err := template.Parse(source)
	var prompt strings.Builder
	values := template.Values{Messages: []api.Message{{Role: llm.RoleUser, Content: "Hello."}}, IsThinkSet: true}
	return err == nil && parsed.Execute(&prompt, values) == nil && strings.HasSuffix(strings.TrimSpace(prompt.String()), "<think>")
}

// learn takes in the metadata of the model and its server.
func (m *Model) learn(ctx context.Context, shown api.ShowResponse) dialect {
	var server struct{ Version string }
	_ = m.client.Describe(transport.WithFewTries(ctx), "api/version", nil, func(body []byte) error {
		_ = json.Unmarshal(body, &server) // the version is only shown
		return nil
	})
	d := dialectOf(shown)
	m.asker.Learn(func(known *llm.Abilities) {
		known.Server, known.Thinks = strings.TrimSpace("Ollama "+server.Version), known.Thinks || d.think != nil
		if d.sortsKeys {
			known.Changes = []string{"gets a schema's fields as a list"}
		}
	})
	return d
}

// learnt returns the model's dialect, and asks for its metadata if [Model.Info]
// has not. If that fails, the request that follows meets the fault and reports it.
func (m *Model) learnt(ctx context.Context) dialect {
	d, _ := m.dialect.Get(func() (dialect, error) {
		shown, err := show(transport.WithFewTries(ctx), m.client, m.name)
		if unlessRefused(err) != nil {
			return dialect{}, err
		}
		return m.learn(ctx, shown), nil
	})
	return d
}
