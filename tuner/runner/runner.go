// Package runner sends the requests of a search: several at once, within a budget, and none twice.
package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/llm"
	"golang.org/x/sync/errgroup"
)

// The roles under which a Runner sends requests. A judge names its own.
const (
	RoleModel   = "model"
	RoleMutator = "mutator"
	roleProgram = "program"
)

// A Runner sends a task's requests. It bounds concurrency, counts against the
// budget, and never pays for one request twice.
type Runner struct {
	model llm.Model
	// alterations change each request of a prompt before it is sent.
	alterations []func(*llm.Request)
	*ledger
	outputs []string // see Reading
}

// A ledger is all of a Runner that does not depend on which model it asks.
type ledger struct {
	own         llm.Model // the model being tuned or scored
	others      others
	concurrency int
	onProgress  func(Progress)

	Budget Budget

	mu           sync.Mutex
	vectors      map[string]llm.Embedding // by text
	calls        map[callKey]*call
	gaveLogprobs map[llm.Model]bool
	progress     Progress
}

// Options set a Runner up. The tuner's settings describe the fields of the same names.
type Options struct {
	Concurrency                      int
	OnProgress                       func(Progress)
	Model, EmbedModel, EscalateModel llm.Info
	Embedder                         llm.Embedder
	Escalate                         llm.Model
}

// Progress says how far one pass over rows has come.
type Progress struct {
	// Stage is the name of the move being tried, "baseline" or "test".
	Stage string
	// Done and Total count the pass's requests. Total is zero where it is not known.
	Done, Total int
	// Usage is the run's so far.
	Usage Usage
}

// A callKey is shared by equal requests to one model.
type callKey struct {
	model   llm.Model
	request [sha256.Size]byte
}

// keyOf hashes the texts and the schema as they are: with thousands of labels, writing them as JSON would take longer than all else.
func keyOf(model llm.Model, req llm.Request) (callKey, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, len(req.Schema), len(req.Messages))
	hash.Write(req.Schema)
	req.Schema, req.Messages = nil, slices.Clone(req.Messages)
	for i, message := range req.Messages {
		fmt.Fprintln(hash, len(message.Content), message.Content)
		req.Messages[i].Content = ""
	}
	err := json.NewEncoder(hash).Encode(req)
	return callKey{meter.Identify(model), [sha256.Size]byte(hash.Sum(nil))}, err
}

// A call is one distinct request, in flight or done.
type call struct {
	done  chan struct{}
	reply llm.Reply
	err   error
}

// New returns a Runner that asks a model, with no limit on its budget yet.
func New(model llm.Model, s Options) *Runner {
	own := meter.Identify(model)
	return &Runner{model: own, ledger: &ledger{
		own: own, others: others{s, model}, concurrency: max(1, s.Concurrency), onProgress: s.OnProgress,
		vectors: map[string]llm.Embedding{}, calls: map[callKey]*call{}, gaveLogprobs: map[llm.Model]bool{},
	}}
}

// On returns a Runner that asks another model, on the same budget.
func (r *Runner) On(model llm.Model) *Runner {
	return &Runner{model, r.alterations, r.ledger, r.outputs}
}

// Altering returns a Runner that changes a prompt's requests, on the same budget.
func (r *Runner) Altering(alter func(*llm.Request)) *Runner {
	return &Runner{r.model, append(slices.Clip(r.alterations), alter), r.ledger, r.outputs}
}

// Each calls f for 0 to n-1, several at once. After an error it starts no more,
// but lets those under way finish: their replies are already being paid for.
func (r *Runner) Each(ctx context.Context, n int, f func(context.Context, int) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(r.concurrency)
	for i := 0; i < n && failed.Err() == nil; i++ {
		group.Go(func() error {
			if failed.Err() != nil {
				return nil
			}
			return f(ctx, i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Generate asks the model that is being tuned, on the budget. It makes a Runner the [llm.Model] of a program.
func (r *Runner) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if r.model == nil {
		return llm.Reply{}, errors.New("the program asked the model, but none was given: pass one to TuneTexts")
	}
	return r.Send(ctx, roleProgram, r.model, req)
}

// Send returns the reply to a request, asking the model only the first time.
func (r *Runner) Send(ctx context.Context, role string, model llm.Model, req llm.Request) (llm.Reply, error) {
	key, err := keyOf(model, req)
	if err != nil {
		return llm.Reply{}, err
	}
	r.mu.Lock()
	if c, ok := r.calls[key]; ok {
		r.mu.Unlock()
		<-c.done
		return c.reply, c.err
	}
	held, err := r.Budget.hold(req)
	if err != nil {
		r.mu.Unlock()
		return llm.Reply{}, err
	}
	c := &call{done: make(chan struct{})}
	r.calls[key] = c
	r.mu.Unlock()

	defer close(c.done)
	c.reply, c.err = model.Generate(ctx, req)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.Budget.release(held)
	if c.err != nil {
		delete(r.calls, key)
		return llm.Reply{}, c.err
	}
	if features.Missing(req, c.reply) { // it will be asked for again
		delete(r.calls, key)
	} else if len(c.reply.Tokens) > 0 {
		r.gaveLogprobs[key.model] = true
	}
	r.Budget.charge(role, c.reply)
	if r.progress.Done++; r.progress.Done > r.progress.Total {
		r.progress.Total = 0
	}
	r.progress.Usage = r.Budget.Usage()
	if r.onProgress != nil {
		r.onProgress(r.progress)
	}
	return c.reply, nil
}

// Begin starts a pass of about so many calls, for the progress report. Zero means that their number is not known.
func (r *Runner) Begin(stage string, calls int) {
	r.progress = Progress{Stage: stage, Total: calls}
}

// Report shows the progress of work that sends no chat request.
func (r *Runner) Report(stage string, done, total int) {
	if r.onProgress != nil {
		r.onProgress(Progress{Stage: stage, Done: done, Total: total, Usage: r.Budget.Usage()})
	}
}

// GaveLogprobs reports whether any of the model's replies has had log probabilities.
func (r *Runner) GaveLogprobs() bool { return r.gaveLogprobs[r.model] }

// Probe sends one of a prompt's requests just as it is, to see what the server makes of it.
func (r *Runner) Probe(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return r.Send(ctx, RoleModel, r.model, req)
}
