package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/answer"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/prompt"
)

// The errors of [Service.Run], beside [prompt.ErrInput] and [prompt.ErrUnusable].
var (
	ErrBusy    = errors.New("the model is busy")
	ErrTimeout = errors.New("the model gave no answer in time")
	ErrModel   = errors.New("the model cannot be used")
)

// An Answer is what a version made of one input.
type Answer struct {
	prompt.Answer
	Warnings []string
}

// A Runnable is a version whose prompt is compiled, with the server's options.
type Runnable struct {
	// Version has only its ID and its prompt: its tags and scores may change.
	catalog.Version
	compiled *prompt.Compiled
	hash     string
}

// A promptKey tells a version from one that a replaced catalog has under the same ID.
type promptKey struct {
	id   catalog.ID
	hash string
}

// Load returns the version that ref names now. Only its first use reads and compiles its prompt.
func (s *Service) Load(ctx context.Context, ref, model string) (Runnable, error) {
	return use(ctx, &s.catalog, func(c *catalog.Catalog) (Runnable, error) {
		id, hash, err := c.Resolve(ctx, ref, model)
		if r, ok := s.loaded.Get(promptKey{id, hash}); ok || err != nil {
			return r, err
		}
		v, err := c.Get(ctx, id.Ref(), id.Model)
		if err != nil {
			return Runnable{}, err
		}
		r, err := s.Compile(v)
		if r.hash = hash; err == nil {
			s.loaded.Add(promptKey{id, hash}, r)
		}
		return r, err
	})
}

// Compile makes a version ready to run.
func (s *Service) Compile(v catalog.Version) (r Runnable, err error) {
	v.Prompt = models.PromptOf(v, s.Servers)
	r.Version = catalog.Version{Name: v.Name, Model: v.Model, Number: v.Number, Prompt: v.Prompt}
	r.compiled, err = v.Prompt.Compile()
	return r, err
}

// JSON returns the version's answer as the API and the MCP tool give it.
func (v Runnable) JSON(got Answer) map[string]any {
	object := answer.JSON(v.Version, got.Answer)
	if len(got.Warnings) > 0 {
		object["warnings"] = got.Warnings
	}
	return object
}

// Run answers one input with a version, on the version's own model.
// Beside [prompt.ErrUnusable], the answer holds the reply's text.
func (s *Service) Run(ctx context.Context, v Runnable, input prompt.Values) (Answer, error) {
	if v.Prompt.IsProgram() {
		return Answer{}, prompt.ErrProgram
	}
	for _, name := range v.Prompt.InputNames() {
		if _, ok := input[name]; !ok {
			return Answer{}, fmt.Errorf("%w: the prompt needs a value for %q", prompt.ErrInput, name)
		}
	}
	if !slices.ContainsFunc(v.Prompt.InputNames(), func(name string) bool { return strings.TrimSpace(input[name]) != "" }) {
		return Answer{}, fmt.Errorf("%w: there is no text to answer", prompt.ErrInput)
	}
	select {
	case s.admitted <- struct{}{}:
		defer func() { <-s.admitted }()
	default:
		return Answer{}, fmt.Errorf("%w: it has %d inputs in hand, which is the limit; try again soon", ErrBusy, cap(s.admitted))
	}
	limited, cancel := context.WithTimeout(ctx, s.Servers.Timeout)
	defer cancel()
	answer, err := s.runInTurn(limited, v, input)
	switch {
	case err == nil || errors.Is(err, prompt.ErrUnusable):
		return answer, err
	case ctx.Err() != nil:
		return Answer{}, ctx.Err()
	case limited.Err() != nil:
		return Answer{}, fmt.Errorf("%w: the server's --timeout is %s", ErrTimeout, s.Servers.Timeout)
	}
	return Answer{}, fmt.Errorf("%w: %w", ErrModel, err)
}

func (s *Service) runInTurn(ctx context.Context, v Runnable, input prompt.Values) (Answer, error) {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	}
	c, err := s.connection(ctx, v.Version)
	if err != nil {
		return Answer{}, err
	}
	var answer Answer
	if warning := c.ChangedWarning(v.Version); warning != "" {
		answer.Warnings = []string{warning}
	}
	answer.Answer, err = v.compiled.Run(ctx, c.Model, input)
	return answer, err
}

type connection struct {
	models.Model
	made time.Time
}

// connection connects again now and then, to notice a model that was pulled anew.
func (s *Service) connection(ctx context.Context, v catalog.Version) (_ *connection, err error) {
	name := "" // for all versions that ask no chat model
	if v.Prompt.AsksModel() {
		name = v.Model
	}
	if known, ok := s.models.Load(name); ok && time.Since(known.(*connection).made) < time.Minute {
		return known.(*connection), nil
	}
	model := models.New(s.App, s.Servers).WithoutChat()
	if name != "" {
		if model, err = s.Connect(ctx, name); err != nil {
			return nil, err
		}
	}
	c := &connection{model, time.Now()}
	s.models.Store(name, c)
	return c, nil
}

// Same reports whether two results of [Service.Load] are one version.
func (v Runnable) Same(other Runnable) bool { return v.ID() == other.ID() && v.hash == other.hash }
