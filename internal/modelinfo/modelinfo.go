// Package modelinfo finds the name and digest of the model that a prompt is run on.
package modelinfo

import (
	"context"

	"github.com/prompttune/prompttune/llm"
)

// A Describer is a model that knows its name and digest. A model that wraps
// another must be one, or prompts cannot tell that the inner model has changed.
type Describer interface {
	Describe(context.Context) (llm.Info, error)
}

// Of describes a [Describer] or one of this module's clients. For any other model it returns the zero Info.
func Of(ctx context.Context, model llm.Model) (llm.Info, error) {
	switch m := model.(type) {
	case Describer:
		return m.Describe(ctx)
	case interface {
		llm.Provider
		Name() string
	}:
		_, info, err := m.Model(ctx, m.Name()) // a Provider asks its server only once
		return info, err
	}
	return llm.Info{}, nil
}
