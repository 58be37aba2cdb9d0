package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// Answer runs a prompt on rows. It returns outcomes, in order, whose Row, Answer
// and Cost are set; scoring them is the task's part.
func (r *Runner) Answer(ctx context.Context, p prompt.Prompt, rows []dataset.Row) ([]measure.Outcome, error) {
	outcomes, _, err := r.Replies(ctx, p, rows)
	return outcomes, err
}

// Replies is Answer, and also returns each row's replies. One worker sends all of a
// row's requests, since they share the longest prefix.
func (r *Runner) Replies(ctx context.Context, p prompt.Prompt, rows []dataset.Row) ([]measure.Outcome, [][]llm.Reply, error) {
	compiled, err := p.Compile()
	if err != nil {
		return nil, nil, err
	}
	if err := r.Embed(ctx, p, rows); err != nil {
		return nil, nil, err
	}
	outcomes, replies := make([]measure.Outcome, len(rows)), make([][]llm.Reply, len(rows))
	err = r.Each(ctx, len(rows), func(ctx context.Context, i int) error {
		model := &rowModel{runner: r}
		answer, err := compiled.Run(ctx, r.modelFor(i, model), rows[i].Values())
		outcomes[i], replies[i] = measure.Outcome{Row: rows[i], Answer: answer, Cost: model.cost}, model.replies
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

// Unpaid returns about what it would still cost to run a prompt on rows.
func (r *Runner) Unpaid(p prompt.Prompt, rows []dataset.Row) Price {
	r.mu.Lock()
	defer r.mu.Unlock()
	var total Price
	requests, tokens := prompts.Renderer(p), TokenCounter{}
	for _, row := range rows {
		for _, req := range requests(row) {
			if !r.sent(req) {
				total = total.Plus(tokens.estimate(req))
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

// Embed gets the vectors that p needs for rows, all before any chat request: a
// server with room for one model would otherwise load each anew for every row.
func (r *Runner) Embed(ctx context.Context, p prompt.Prompt, rows []dataset.Row) error {
	const batch = 64
	source := prompts.EmbeddingOf(p)
	if source == nil {
		return nil
	}
	embedder, _, err := r.others.Embedder(ctx, source.Model)
	if err != nil {
		return fmt.Errorf("this prompt needs the embedding model %s: %w", source.Model, err)
	}
	var texts []string
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, row := range rows {
		for _, text := range prompts.TextsToEmbed(p, row) {
			if text = source.Prefix + text; r.vectors[text].Vector == nil {
				texts = append(texts, text)
			}
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	done := 0
	for some := range slices.Chunk(texts, batch) {
		embeddings, err := embedder.Embed(ctx, some)
		if err == nil && len(embeddings) != len(some) {
			err = fmt.Errorf("%s returned %d embeddings for %d texts: check that it is an embedding model", source.Model, len(embeddings), len(some))
		}
		if err != nil {
			return err
		}
		for i, text := range some {
			r.vectors[text] = embeddings[i]
		}
		done += len(some)
		r.Report("embed", done, len(texts))
	}
	return nil
}

// Embedding returns what [Runner.Embed] got for a text.
func (r *Runner) Embedding(text string) llm.Embedding { return r.vectors[text] }
