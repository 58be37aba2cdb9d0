package runner

import (
	"context"
	"errors"

	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/modelinfo"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner/measure"
)

// others finds the other models that a prompt names: those of the settings, or
// else on the server of the model that is being tuned.
type others struct {
	options Options
	model   llm.Model
}

var errNoProvider = errors.New("it cannot be found: give it in the settings, or use a model that is an llm.Provider")

func (o others) Embedder(ctx context.Context, name string) (llm.Embedder, llm.Info, error) {
	if s := o.options; s.Embedder != nil && s.EmbedModel.Name == name {
		return s.Embedder, s.EmbedModel, nil
	}
	if provider, ok := o.model.(llm.Provider); ok {
		return provider.Embedder(ctx, name)
	}
	return nil, llm.Info{}, errNoProvider
}

func (o others) Model(ctx context.Context, name string) (llm.Model, llm.Info, error) {
	if s := o.options; s.Escalate != nil && s.EscalateModel.Name == name {
		return s.Escalate, s.EscalateModel, nil
	}
	if provider, ok := o.model.(llm.Provider); ok {
		return provider.Model(ctx, name)
	}
	return nil, llm.Info{}, errNoProvider
}

// A rowModel is what a prompt runs on for one row. It sends every request through
// the Runner, and keeps the replies and their cost.
type rowModel struct {
	runner  *Runner
	replies []llm.Reply
	cost    measure.Cost
}

func (m *rowModel) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return m.send(ctx, m.runner.model, req)
}

func (m *rowModel) send(ctx context.Context, model llm.Model, req llm.Request) (llm.Reply, error) {
	for _, alter := range m.runner.alterations {
		alter(&req)
	}
	reply, err := m.runner.Send(ctx, RoleModel, model, req)
	if features.Missing(req, reply) {
		return reply, err
	}
	m.replies = append(m.replies, reply)
	m.cost.Requests++
	m.cost.PromptTokens += reply.PromptTokens
	m.cost.ReplyTokens += reply.ReplyTokens
	m.cost.Duration += reply.Duration
	return reply, err
}

// Describe describes the model being tuned or scored, so that a prompt can tell that it has changed.
func (m *rowModel) Describe(ctx context.Context) (llm.Info, error) {
	if m.runner.model != m.runner.own {
		return llm.Info{}, nil
	}
	if info := m.runner.others.options.Model; info != (llm.Info{}) {
		return info, nil
	}
	return modelinfo.Of(ctx, m.runner.others.model)
}

func (m *rowModel) Model(ctx context.Context, name string) (llm.Model, llm.Info, error) {
	model, info, err := m.runner.others.Model(ctx, name)
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Reply, error) { return m.send(ctx, model, req) }), info, err
}

func (m *rowModel) Embedder(ctx context.Context, name string) (llm.Embedder, llm.Info, error) {
	_, info, err := m.runner.others.Embedder(ctx, name)
	return m, info, err
}

// Embed gives the vectors that the Runner got before the rows were run.
func (m *rowModel) Embed(_ context.Context, texts []string) (embeddings []llm.Embedding, _ error) {
	m.runner.mu.Lock()
	defer m.runner.mu.Unlock()
	for _, text := range texts {
		embeddings = append(embeddings, m.runner.vectors[text])
		m.cost.Duration += m.runner.vectors[text].Duration
	}
	return embeddings, nil
}
