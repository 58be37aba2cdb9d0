package app

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
	"golang.org/x/time/rate"
)

// resources are the models, programs and files that one request holds open.
type resources struct {
	App
	// cache, once set, answers for all the models. It is the session if there is one.
	cache interface {
		Cached(model llm.Model, cacheKey string) llm.Model
		CachedEmbedder(embedder llm.Embedder, cacheKey string) llm.Embedder
	}
	session *runlog.Session
	opened  []io.Closer

	mu        sync.Mutex
	notes     []string                        // of the models' shortcomings
	abilities map[string]func() llm.Abilities // by model
}

// Connect finds a model, whose replies are not cached.
func (a App) Connect(ctx context.Context, s Server, name string) (Model, error) {
	return (&resources{App: a}).connect(ctx, s, name)
}

// clientSettings checks s, and returns it as the client of the named model takes it.
func (r *resources) clientSettings(s Server, name string) (server llm.Server, defaults ServerDefaults, err error) {
	if err := s.Check(); err != nil {
		return server, defaults, err
	}
	if r.Defaults != nil {
		defaults = r.Defaults(s.API, s.role)
	}
	host := cmp.Or(s.Host, defaults.Host)
	defaults.Key, defaults.KeySource = defaults.keyFor(s.API, host)
	retries := rate.Sometimes{Interval: 3 * time.Second} // all workers meet a fault at once
	return llm.Server{
		Host: host, Key: defaults.Key, ID: defaults.ID, Timeout: s.Timeout, RetryTime: cmp.Or(s.RetryTime, -1),
		OnRetry: func(fault error, _ time.Duration) { retries.Do(func() { r.send(Retrying(fault.Error())) }) },
		OnNote:  func(note string) { r.addNote(name, note) },
	}, defaults, nil
}

// connect makes every chat client that the application uses. It finds the server and
// the model, and sends no chat request. Its errors say what the user can do.
func (r *resources) connect(ctx context.Context, s Server, name string) (Model, error) {
	server, defaults, err := r.clientSettings(s, name)
	if err != nil {
		return Model{}, err
	}
	var client interface {
		llm.Model
		Info(context.Context) (llm.Info, error)
		Abilities() llm.Abilities
	}
	if s.API == APIOpenAI {
		client, err = openai.New(name, server)
	} else {
		client, err = ollama.New(name, server)
	}
	switch {
	case err != nil:
		return Model{}, invalidf("%w: check %s and %s", err, s.flagName("host"), defaults.HostSource)
	case name == "":
		return Model{}, s.askForModel(ctx, server, defaults)
	}
	info, err := client.Info(ctx)
	if err != nil {
		return Model{}, s.advise(err, name, defaults)
	}
	if info.ContextSize > 0 && s.ContextSize > info.ContextSize {
		r.warnf("%s has room for %d tokens, not the %d of --context-size", name, info.ContextSize, s.ContextSize)
	}
	r.watch(name, client.Abilities)
	chat := llm.Func(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		if r.cache != nil {
			return r.cache.Cached(client, info.CacheKey()).Generate(ctx, req)
		}
		return client.Generate(ctx, req)
	})
	return Model{chat, info, &provider{resources: r, server: s}}, nil
}

// addNote passes on a client's note once, though two roles on one model each find it.
func (r *resources) addNote(model, note string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sentence := fmt.Sprintf("With %s, %s.", model, note); !slices.Contains(r.notes, sentence) {
		r.notes = append(r.notes, sentence)
		r.notef("note: %s: %s", model, note)
		if r.session != nil {
			_ = r.session.SaveNotes(context.Background(), r.notes) // a log that stays broken fails the next reply
		}
	}
}

// watch has a model's abilities reported. Of two roles on one model, the first counts.
func (r *resources) watch(model string, abilities func() llm.Abilities) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.abilities == nil {
		r.abilities = map[string]func() llm.Abilities{}
	}
	if r.abilities[model] == nil {
		r.abilities[model] = abilities
	}
}

// modelNotes returns the clients' notes for a report, and the abilities of each
// model that thinks or whose server needed changes to its requests.
func (r *resources) modelNotes() []string {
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

// useCache has replies cached outside any run. A catalog in a read-only folder does without.
func (r *resources) useCache(ctx context.Context) {
	if log, err := r.OpenRunLog(ctx); err != nil {
		r.warnf("going on without the reply cache: %v", err)
	} else {
		r.cache, r.opened = log, append(r.opened, log)
	}
}

// begin opens the run log, and locks the run that lock begins or resumes. From
// then on, all that models, scorers and tools give is kept for the run's replay.
func (r *resources) begin(ctx context.Context, lock func(*runlog.Log) (*runlog.Session, error)) (*runlog.Log, error) {
	log, err := r.OpenRunLog(ctx)
	if err != nil {
		return nil, err
	}
	r.opened = append(r.opened, log)
	if r.session, err = lock(log); err != nil {
		return nil, err
	}
	r.cache, r.opened = r.session, append(r.opened, r.session)
	earlier, err := r.session.Notes(ctx)
	if err != nil {
		return nil, err
	}
	r.notes = append(earlier, r.notes...)
	r.send(RunBegan{r.session.Run})
	return log, nil
}

func (r *resources) close() {
	for _, opened := range slices.Backward(r.opened) {
		opened.Close()
	}
}

// A calibrationFit says whether a version's calibration holds for a model.
type calibrationFit int

const (
	fits         calibrationFit = iota // it was fitted on this model, or there is none
	modelChanged                       // it was fitted on other weights of this name
	otherModel
)

func (m Model) fit(v catalog.Version) calibrationFit {
	switch name, digest, calibrated := v.Prompt.FittedOn(); {
	case !calibrated || m.Chat == nil || digest != "" && digest == m.Info.Digest:
		return fits
	case modelname.Key(cmp.Or(name, v.Model)) != modelname.Key(m.Info.Name):
		return otherModel
	case digest != "":
		return modelChanged
	}
	return fits
}

// StaleWarning returns a warning if v was calibrated on other weights than the model has, or else "".
func (m Model) StaleWarning(v catalog.Version) string {
	if m.fit(v) == fits {
		return ""
	}
	return fmt.Sprintf("%s has changed since %s was calibrated to it (its digest differs): tune --from %[2]s fits the calibration anew", v.Model, v.ID().Ref())
}
