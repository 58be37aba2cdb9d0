// Package models makes every client of a model server, and the scorers that use them.
package models

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
	"golang.org/x/time/rate"
)

// A Session holds the models, programs and files that one request has open.
type Session struct {
	app.App
	Models spec.Models
	// Log is set once a run has begun.
	Log *runlog.Session
	// cache, once set, answers for all the models. It is Log if there is one.
	cache interface {
		Cached(model llm.Model, cacheKey string) llm.Model
		CachedEmbedder(embedder llm.Embedder, cacheKey string) llm.Embedder
	}
	opened []io.Closer

	mu        sync.Mutex
	notes     []string                        // of the models' shortcomings
	abilities map[string]func() llm.Abilities // by model
}

// New returns a session, whose replies are not cached until [Session.UseCache] or [Session.Begin].
func New(a app.App, m spec.Models) *Session { return &Session{App: a, Models: m} }

// Hold has something closed with the session.
func (r *Session) Hold(c io.Closer) { r.opened = append(r.opened, c) }

// A server is a role's, with what the user has set for it outside the spec.
type server struct {
	spec.Server
	defaults app.ServerDefaults
	// client is the server as a client takes it.
	client llm.Server
}

// serverOf checks the settings, and returns a role's server for the client of the named model.
func (r *Session) serverOf(role *spec.Role, name string) (s server, err error) {
	if err := r.Models.Check(); err != nil {
		return s, err
	}
	if s.Server = r.Models.ServerOf(role); r.Defaults != nil {
		s.defaults = r.Defaults(s.API, s.Role.Key)
	}
	host := cmp.Or(s.Host, s.defaults.Host)
	s.defaults.Key, s.defaults.KeySource = keyFor(s.defaults, s.API, host)
	retries := rate.Sometimes{Interval: 3 * time.Second} // all workers meet a fault at once
	s.client = llm.Server{
		Host: host, Key: s.defaults.Key, ID: s.defaults.ID, Timeout: r.Models.Timeout, RetryTime: cmp.Or(r.Models.RetryTime, -1),
		OnRetry: func(fault error, _ time.Duration) { retries.Do(func() { r.Send(app.Retrying(fault.Error())) }) },
		OnNote:  func(note string) { r.addNote(name, note) },
	}
	return s, nil
}

// Connect finds a role's server and a chat model on it, and sends no chat request. Its errors say what the user can do.
func (r *Session) Connect(ctx context.Context, role *spec.Role, name string) (Model, error) {
	s, err := r.serverOf(role, name)
	if err != nil {
		return Model{}, err
	}
	var client interface {
		llm.Model
		Info(context.Context) (llm.Info, error)
		Abilities() llm.Abilities
	}
	if s.API == spec.APIOpenAI {
		client, err = openai.New(name, s.client)
	} else {
		client, err = ollama.New(name, s.client)
	}
	switch {
	case err != nil:
		return Model{}, app.Invalidf("%w: check %s and %s", err, s.field("host"), s.defaults.HostSource)
	case name == "":
		return Model{}, s.askForModel(ctx)
	}
	info, err := client.Info(ctx)
	if err != nil {
		return Model{}, s.advise(err, name)
	}
	if info.ContextSize > 0 && r.Models.ContextSize > info.ContextSize {
		r.Warnf("%s has room for %d tokens, not the %d of --context-size", name, info.ContextSize, r.Models.ContextSize)
	}
	r.watch(name, client.Abilities)
	chat := llm.Func(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		if r.cache != nil {
			return r.cache.Cached(client, info.CacheKey()).Generate(ctx, req)
		}
		return client.Generate(ctx, req)
	})
	return Model{chat, info, &provider{session: r}}, nil
}

// addNote passes on a client's note once, though two roles on one model each find it.
func (r *Session) addNote(model, note string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sentence := fmt.Sprintf("With %s, %s.", model, note); !slices.Contains(r.notes, sentence) {
		r.notes = append(r.notes, sentence)
		r.Notef("note: %s: %s", model, note)
		if r.Log != nil {
			_ = r.Log.SaveNotes(context.Background(), r.notes) // a log that stays broken fails the next reply
		}
	}
}

// watch has a model's abilities reported. Of two roles on one model, the first counts.
func (r *Session) watch(model string, abilities func() llm.Abilities) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.abilities == nil {
		r.abilities = map[string]func() llm.Abilities{}
	}
	if r.abilities[model] == nil {
		r.abilities[model] = abilities
	}
}

// Notes returns the clients' notes for a report, and the abilities of each
// model that thinks or whose server needed changes to its requests.
func (r *Session) Notes() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	notes := slices.Clone(r.notes)
	for model, abilities := range r.abilities {
		if known := abilities(); known.Thinks || len(known.Changes) > 0 {
			notes = append(notes, fmt.Sprintf("What was learnt of %s and its server: %s.", model, known))
		}
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}

// UseCache has replies cached outside any run. A catalog in a read-only folder does without.
func (r *Session) UseCache(ctx context.Context) {
	if log, err := r.OpenRunLog(ctx); err != nil {
		r.Warnf("going on without the reply cache: %v", err)
	} else {
		r.cache, r.opened = log, append(r.opened, log)
	}
}

// Begin opens the run log, and locks the run that lock begins or resumes. From
// then on, all that models, scorers and tools give is kept for the run's replay.
func (r *Session) Begin(ctx context.Context, lock func(*runlog.Log) (*runlog.Session, error)) (*runlog.Log, error) {
	log, err := r.OpenRunLog(ctx)
	if err != nil {
		return nil, err
	}
	r.Hold(log)
	if r.Log, err = lock(log); err != nil {
		return nil, err
	}
	r.cache, r.opened = r.Log, append(r.opened, r.Log)
	earlier, err := r.Log.Notes(ctx)
	if err != nil {
		return nil, err
	}
	r.notes = append(earlier, r.notes...)
	r.Send(app.RunBegan{Run: r.Log.Run})
	return log, nil
}

// Close closes all that the session holds.
func (r *Session) Close() {
	for _, opened := range slices.Backward(r.opened) {
		opened.Close()
	}
}
