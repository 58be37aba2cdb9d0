package bulk

import (
	"context"
	"sync"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"golang.org/x/sync/errgroup"
)

// Answer answers a few inputs that are in memory. It calls onProgress after each, from one goroutine at a time.
func Answer(ctx context.Context, p prompt.Prompt, model llm.Model, inputs []prompt.Values, concurrency int, onProgress func(done int)) ([]prompt.Answer, error) {
	compiled, err := p.Compile()
	if err != nil {
		return nil, err
	}
	tasks := make([]*task, len(inputs))
	for i, values := range inputs {
		tasks[i] = &task{values: values, done: make(chan struct{})}
	}
	if model, err = withVectors(ctx, model, p, tasks); err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(concurrency, 1))
	var mu sync.Mutex
	answers, done := make([]prompt.Answer, len(inputs)), 0
	for i, t := range tasks {
		group.Go(func() error {
			if err := t.run(ctx, compiled, model); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			answers[i], done = t.answer, done+1
			onProgress(done)
			return nil
		})
	}
	return answers, group.Wait()
}
