// Package meter lets whoever owns a budget see the model calls that code it
// calls, such as a judge, makes on a model of its own.
package meter

import (
	"context"

	"github.com/prompttune/prompttune/llm"
)

// A Func sends a request to a model on a caller's behalf. The role, such as
// "judge", names the model: one role stands for one model in a run.
type Func func(ctx context.Context, role string, model llm.Model, req llm.Request) (llm.Reply, error)

type key struct{}

// With returns a context under which [Generate] goes through f.
func With(ctx context.Context, f Func) context.Context { return context.WithValue(ctx, key{}, f) }

// Generate sends req to model through the context's meter, or directly if it has none.
func Generate(ctx context.Context, role string, model llm.Model, req llm.Request) (llm.Reply, error) {
	if f, ok := ctx.Value(key{}).(Func); ok {
		return f(ctx, role, model, req)
	}
	return model.Generate(ctx, req)
}
