package spec

import (
	"cmp"
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// The kinds of model server.
const (
	APIOllama = "ollama"
	APIOpenAI = "openai"
)

// NoModel, as the name of the embedding model or of the larger model, asks for none.
const NoModel = "none"

// A Model names a model and its server. A run stores it, so it holds no key.
type Model struct {
	Name string `json:"name,omitempty"`
	// Host and API are by default those of the task's model.
	Host string `json:"host,omitempty"`
	API  string `json:"api,omitempty"`
}

// Named reports whether a model is asked for by its name.
func (m Model) Named() bool { return m.Name != "" && m.Name != NoModel }

// HasServer reports whether a host or an API is given.
func (m Model) HasServer() bool { return m.Host+m.API != "" }

// Models holds the model of each [Role], and how all of them are asked.
type Models struct {
	Task       Model `json:"task,omitzero"`
	Embedder   Model `json:"embed,omitzero"`
	Mutator    Model `json:"mutator,omitzero"`
	Judge      Model `json:"judge,omitzero"`
	Escalation Model `json:"escalate,omitzero"`
	Teacher    Model `json:"teacher,omitzero"`

	Concurrency int           `json:"concurrency,omitempty"`
	Timeout     time.Duration `json:"timeout,omitempty"`
	RetryTime   time.Duration `json:"retry_time,omitempty"`
	ContextSize int           `json:"context_size,omitempty"`
	ReplyTokens int           `json:"reply_tokens,omitempty"`
}

// DefaultModels is a local Ollama, with one request waiting while it answers another.
var DefaultModels = Models{Task: Model{API: APIOllama}, Concurrency: 2, Timeout: llm.DefaultTimeout, RetryTime: llm.DefaultRetryTime}

// A Role is a part that a model plays. Its flags, its key and its client are all made from this entry.
type Role struct {
	// Key starts the names of the role's settings, as in --judge-host and PROMPTTUNE_JUDGE_API_KEY. The task's is "".
	Key string
	// Title names the model in messages, and Help describes the setting that names it.
	Title, Help string
	// Stored marks a role whose model a version names, so that whatever runs a version must know where to find it.
	Stored bool
	// In returns the role's place.
	In func(*Models) *Model
}

// The roles.
var (
	Task = &Role{Title: "model", In: func(m *Models) *Model { return &m.Task }}

	Embedder = &Role{Key: "embed", Title: "embedding model", Stored: true, In: func(m *Models) *Model { return &m.Embedder },
		Help: "embedding `model` for a classifier to learn from, or none (default: that of --from, or one that the server has)"}

	Mutator = &Role{Key: "mutator", Title: "mutator", In: func(m *Models) *Model { return &m.Mutator },
		Help: "`model` that proposes changes to the text; a larger one does better (default --teacher-model, or --model)"}

	Judge = &Role{Key: "judge", Title: "judge", In: func(m *Models) *Model { return &m.Judge },
		Help: "`model` that rates free text (default --model)"}

	Escalation = &Role{Key: "escalate", Title: "larger model", Stored: true, In: func(m *Models) *Model { return &m.Escalation },
		Help: "larger `model` for the least sure rows, or none (default: that of --from)"}

	Teacher = &Role{Key: "teacher", Title: "teacher", In: func(m *Models) *Model { return &m.Teacher },
		Help: "larger `model` that labels the rows that have no label, from your prompt or labels"}

	Roles = []*Role{Task, Embedder, Mutator, Judge, Escalation, Teacher}
)

// Field returns the name of the role's setting "model", "host" or "api".
func (r *Role) Field(setting string) string {
	if r == Task {
		return setting
	}
	return r.Key + "-" + setting
}

// String returns the name under which a run records the role's model.
func (r *Role) String() string { return cmp.Or(r.Key, "model") }

// A Server is where a role's model is.
type Server struct {
	Host, API string
	// Role is the one whose settings and key are for this server: [Task], unless a role has a server of its own.
	Role *Role
}

// ServerOf returns a role's server.
func (m Models) ServerOf(r *Role) Server {
	own := r.In(&m)
	s := Server{cmp.Or(own.Host, m.Task.Host), cmp.Or(own.API, m.Task.API), r}
	if s.Host == m.Task.Host && s.API == m.Task.API {
		s.Role = Task
	}
	return s
}

// Check reports a setting that cannot be used.
func (m Models) Check() error {
	for _, role := range Roles {
		if s := m.ServerOf(role); s.API != APIOllama && s.API != APIOpenAI {
			return app.Invalidf("--%s must be ollama or openai, not %q", s.Role.Field("api"), s.API)
		}
	}
	switch {
	case m.Concurrency < 1:
		return app.Invalidf("--concurrency must be at least 1")
	case m.Timeout <= 0:
		return app.Invalidf("--timeout must be a time above zero, such as 90s")
	case m.RetryTime < 0:
		return app.Invalidf("--retry-time cannot be negative")
	case m.ContextSize < 0 || m.ReplyTokens < 0:
		return app.Invalidf("--context-size and --reply-tokens cannot be negative")
	case m.ContextSize > 0 && m.ReplyTokens >= m.ContextSize:
		return app.Invalidf("--reply-tokens %d leaves no room for a request in --context-size %d", m.ReplyTokens, m.ContextSize)
	}
	return nil
}

// Options returns a prompt's options, overridden by ContextSize and ReplyTokens.
func (m Models) Options(o prompt.Options) prompt.Options {
	o.ContextSize, o.ReplyTokens = cmp.Or(m.ContextSize, o.ContextSize), cmp.Or(m.ReplyTokens, o.ReplyTokens)
	return o
}
