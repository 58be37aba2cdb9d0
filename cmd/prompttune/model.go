package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
	"golang.org/x/time/rate"
)

// A client is what packages ollama and openai both give.
type client interface {
	llm.Model
	Info(context.Context) (llm.Info, error)
}

// connect returns the model of that name, once it has found the server and the
// model. If one is missing, or name is empty, the error says how to mend that.
func (a *app) connect(ctx context.Context, f modelFlags, name string) (llm.Model, llm.Info, error) {
	if err := f.check(); err != nil {
		return nil, llm.Info{}, err
	}
	server := a.server(f, name)
	var model client
	var err error
	if f.API == apiOpenAI {
		model, err = openai.New(name, server)
	} else {
		model, err = ollama.New(name, server)
	}
	switch {
	case err != nil:
		return nil, llm.Info{}, usagef("%w: check %s and %s", err, f.flagName("host"), f.hostVariable())
	case name == "":
		return nil, llm.Info{}, f.askForModel(ctx, server)
	}
	info, err := model.Info(ctx)
	if err != nil {
		return nil, llm.Info{}, f.advise(err, name)
	}
	if info.ContextSize > 0 && f.ContextSize > info.ContextSize {
		a.warnf("%s has room for %d tokens, not the %d of --context-size", name, info.ContextSize, f.ContextSize)
	}
	return model, info, nil
}

// server completes the flags from the environment, and prints retries and notes.
func (a *app) server(f modelFlags, model string) llm.Server {
	var printing sync.Mutex
	retries := rate.Sometimes{Interval: 3 * time.Second} // all workers meet a fault at once
	server := llm.Server{
		Host:      cmp.Or(f.Host, a.getenv(f.hostVariable())),
		Timeout:   f.Timeout,
		RetryTime: cmp.Or(f.RetryTime, -1),
		OnRetry: func(fault error, _ time.Duration) {
			printing.Lock()
			defer printing.Unlock()
			retries.Do(func() { a.warnf("%v; trying again", fault) })
		},
		OnNote: func(note string) {
			printing.Lock()
			defer printing.Unlock()
			if f.notes == nil || f.notes.add(fmt.Sprintf("With %s, %s.", model, note)) {
				a.remarkf("note: %s: %s", model, note)
			}
		},
	}
	for _, variable := range f.keyVariables() {
		server.Key = cmp.Or(server.Key, a.getenv(variable))
	}
	return server
}

// modelNotes holds what the clients of one run have said of their models' shortcomings.
type modelNotes struct {
	mu    sync.Mutex
	notes []string
}

// add reports whether a note is new. Two roles on one model each find the same.
func (n *modelNotes) add(note string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if slices.Contains(n.notes, note) {
		return false
	}
	n.notes = append(n.notes, note)
	return true
}

func (n *modelNotes) all() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(slices.Values(n.notes))
}

func (f modelFlags) hostVariable() string {
	if f.API == apiOpenAI {
		return "OPENAI_BASE_URL"
	}
	return "OLLAMA_HOST"
}

// keyVariables names the variables that may hold the server's key. The first that is set counts.
func (f modelFlags) keyVariables() []string {
	own := "PROMPTTUNE_API_KEY"
	if f.role != "" {
		own = "PROMPTTUNE_" + strings.ToUpper(f.role) + "_API_KEY"
	}
	return []string{own, strings.ToUpper(cmp.Or(f.API, apiOllama)) + "_API_KEY"}
}

// askForModel returns the error for a command that names no model.
func (f modelFlags) askForModel(ctx context.Context, server llm.Server) error {
	list := ollama.Models
	if f.API == apiOpenAI {
		list = openai.Models
	}
	server.RetryTime = -1
	names, err := list(ctx, server)
	switch {
	case err != nil:
		return usagef("name a model with --model; none can be listed: %w", f.advise(err, ""))
	case len(names) == 0 && f.API == apiOpenAI:
		return usagef("name a model with --model; the server has none, so load one first")
	case len(names) == 0:
		return usagef("name a model with --model; the server has none, so get one first: ollama pull smollm2:360m")
	case len(names) == 1:
		return usagef("name a model; the server has just one, so add: --model %s", names[0])
	}
	const most = 12
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return usagef("name a model with --model; the server has %s", strings.Join(names, ", "))
}

// advise adds to an error from a server what the user can do about it.
func (f modelFlags) advise(err error, model string) error {
	where := fmt.Sprintf("say where it is with %s and what it is with %s", f.flagName("host"), f.flagName("api"))
	switch {
	case errors.Is(err, llm.ErrNoServer) && f.API == apiOpenAI:
		return usagef("%w: start one, or %s", err, where)
	case errors.Is(err, llm.ErrNoServer):
		return usagef("%w: start one with \"ollama serve\", or %s", err, where)
	case errors.Is(err, llm.ErrNoModel) && f.API == apiOpenAI:
		return usagef("%w: name one that it has, or start the server with this one", err)
	case errors.Is(err, llm.ErrNoModel):
		return usagef("%w: get it with \"ollama pull %s\"", err, model)
	case errors.Is(err, llm.ErrDenied):
		return usagef("%w; put a key that the server accepts in %s", err, strings.Join(f.keyVariables(), " or "))
	}
	return err
}
