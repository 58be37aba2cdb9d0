package tuner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"golang.org/x/sync/errgroup"
)

// The roles under which a Runner sends requests. A judge names its own.
const (
	roleModel   = "model"
	roleMutator = "mutator"
)

// A Runner sends a task's requests. It bounds concurrency, counts against the
// budget, and never pays for one request twice.
type Runner struct {
	model llm.Model
	// alterations change each request of a prompt before it is sent.
	alterations []func(*llm.Request)
	*ledger
}

// A ledger is all of a Runner that does not depend on which model it asks.
type ledger struct {
	own         llm.Model // the model being tuned or scored
	others      others
	concurrency int
	onProgress  func(Progress)

	mu           sync.Mutex
	vectors      map[string]llm.Embedding // by text
	calls        map[callKey]*call
	gaveLogprobs map[llm.Model]bool
	budget       budget
	progress     Progress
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

// NewRunner returns a Runner with no budget, for calling [Task.Apply] outside [Tune].
func NewRunner(model llm.Model, concurrency int) *Runner {
	return Settings{Concurrency: concurrency}.runner(model)
}

func (s Settings) runner(model llm.Model) *Runner {
	own := meter.Identify(model)
	return &Runner{own, nil, &ledger{
		own: own, others: others{s, model}, concurrency: max(1, s.Concurrency), onProgress: s.OnProgress,
		vectors: map[string]llm.Embedding{}, calls: map[callKey]*call{}, gaveLogprobs: map[llm.Model]bool{},
	}}
}

// on returns a Runner that asks another model, on the same budget.
func (r *Runner) on(model llm.Model) *Runner { return &Runner{model, r.alterations, r.ledger} }

// altering returns a Runner that changes a prompt's requests, on the same budget.
func (r *Runner) altering(alter func(*llm.Request)) *Runner {
	return &Runner{r.model, append(slices.Clip(r.alterations), alter), r.ledger}
}

// Answer runs a prompt on rows. It returns outcomes, in order, whose Row, Answer
// and Cost are set; scoring them is the task's part.
func (r *Runner) Answer(ctx context.Context, p prompt.Prompt, rows []dataset.Row) ([]Outcome, error) {
	outcomes, _, err := r.run(ctx, p, rows)
	return outcomes, err
}

// run is Answer, and also returns each row's replies. One worker sends all of a
// row's requests, since they share the longest prefix.
func (r *Runner) run(ctx context.Context, p prompt.Prompt, rows []dataset.Row) ([]Outcome, [][]llm.Reply, error) {
	compiled, err := p.Compile()
	if err != nil {
		return nil, nil, err
	}
	if err := r.embed(ctx, p, rows); err != nil {
		return nil, nil, err
	}
	outcomes, replies := make([]Outcome, len(rows)), make([][]llm.Reply, len(rows))
	err = r.each(ctx, len(rows), func(ctx context.Context, i int) error {
		model := &rowModel{runner: r}
		answer, err := compiled.Run(ctx, model, rows[i].Input)
		outcomes[i], replies[i] = Outcome{Row: rows[i], Answer: answer, Cost: model.cost}, model.replies
		switch {
		case errors.Is(err, prompt.ErrUnusable):
			return nil
		case errors.Is(err, prompt.ErrInput):
			return fmt.Errorf("line %d: %w", rows[i].Line, err)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return outcomes, replies, nil
}

// each calls f for 0 to n-1, several at once. After an error it starts no more,
// but lets those under way finish: their replies are already being paid for.
func (r *Runner) each(ctx context.Context, n int, f func(context.Context, int) error) error {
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

// send returns the reply to a request, asking the model only the first time.
func (r *Runner) send(ctx context.Context, role string, model llm.Model, req llm.Request) (llm.Reply, error) {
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
	held, err := r.budget.hold(req)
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
	r.budget.release(held)
	if c.err != nil {
		delete(r.calls, key)
		return llm.Reply{}, c.err
	}
	if features.Missing(req, c.reply) { // it will be asked for again
		delete(r.calls, key)
	} else if len(c.reply.Tokens) > 0 {
		r.gaveLogprobs[key.model] = true
	}
	r.budget.charge(role, c.reply)
	if r.progress.Done++; r.progress.Done > r.progress.Total {
		r.progress.Total = 0
	}
	r.progress.Usage = r.budget.usage()
	if r.onProgress != nil {
		r.onProgress(r.progress)
	}
	return c.reply, nil
}

// unpaid returns about what it would still cost to run a prompt on rows.
func (r *Runner) unpaid(p prompt.Prompt, rows []dataset.Row) price {
	r.mu.Lock()
	defer r.mu.Unlock()
	var total price
	requests, tokens := renderer(p), tokenCounter{}
	for _, row := range rows {
		for _, req := range requests(row) {
			if !r.sent(req) {
				total = total.plus(tokens.estimate(req))
			}
		}
	}
	return total
}

func (r *Runner) sent(req llm.Request) bool {
	if len(r.calls) == 0 {
		return false
	}
	key, _ := keyOf(r.model, req)
	return r.calls[key] != nil
}

// requestsOf returns the most that p may ask of the model for a row, whether or not p has been fitted.
func requestsOf(p prompt.Prompt, row dataset.Row) []llm.Request { return renderer(p)(row) }

// renderer returns [requestsOf] for many rows. A row that cannot be rendered costs nothing, and fails when it is run.
func renderer(p prompt.Prompt) func(dataset.Row) []llm.Request {
	compiled, err := modelAlone(p).Compile()
	return func(row dataset.Row) (requests []llm.Request) {
		if err == nil && asksModel(p) {
			requests, _ = compiled.Render(row.Input)
		}
		return requests
	}
}

// begin starts a sweep of about so many calls, for the progress report.
func (r *Runner) begin(stage string, calls int) {
	r.progress = Progress{Stage: stage, Total: calls}
}
