// Package embed holds what the clients share in embedding texts: batches, texts
// that are empty or too long, and checks on the vectors.
package embed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

const (
	// A batch is kept well within the limits of OpenAI and of common proxies.
	batchTexts = 32
	batchBytes = 128 << 10
	// longestText is more than any embedding model reads. The rest is not sent.
	longestText = 256 << 10
	// blank stands in for a text with nothing to read, which servers refuse or skip.
	blank = "."
)

// A Batcher is an [llm.Embedder] on top of one server's request.
type Batcher struct {
	// Send returns a unit vector for each text. It must fail with a status that is
	// [transport.StatusError.TooLong] if the model cannot read one of them whole.
	Send func(ctx context.Context, texts []string) ([][]float32, error)
	// SendStart, if the server can truncate, returns the vector of as much of text as the model reads.
	SendStart func(ctx context.Context, text string) ([]float32, error)
	// AloneAbove, if set, is the size in bytes above which a text gets a request of
	// its own. It suits a server that computes a whole batch before it refuses one text.
	AloneAbove int

	refused atomic.Int64 // the fewest texts that the server has refused as too many, or zero
}

// Embed returns an embedding for each text.
func (b *Batcher) Embed(ctx context.Context, texts []string) ([]llm.Embedding, error) {
	embeddings := make([]llm.Embedding, len(texts))
	items := make([]item, len(texts))
	for i, text := range texts {
		embeddings[i].Truncated = len(text) > longestText
		if text = start(text, longestText); strings.TrimSpace(text) == "" {
			text = blank
		}
		items[i] = item{text, &embeddings[i]}
	}
	for _, batch := range b.batches(items) {
		started := time.Now()
		if err := b.fill(ctx, batch); err != nil {
			return nil, err
		}
		for _, it := range batch {
			it.into.Duration = time.Since(started) / time.Duration(len(batch))
		}
	}
	for i, e := range embeddings {
		if e.Problem == "" && !slices.ContainsFunc(e.Vector, func(value float32) bool { return value != 0 }) {
			embeddings[i].Problem = "the embedding model gives only zeros for this input"
		}
		if first := embeddings[0]; len(e.Vector) != len(first.Vector) {
			return nil, fmt.Errorf("the server gave embeddings of %d and of %d values for one model", len(first.Vector), len(e.Vector))
		}
	}
	return embeddings, nil
}

// An item is a text, and the place for its embedding.
type item struct {
	text string
	into *llm.Embedding
}

func (b *Batcher) batches(items []item) [][]item {
	var batches [][]item
	var open []item
	size := 0
	for _, it := range items {
		if b.AloneAbove > 0 && len(it.text) > b.AloneAbove {
			batches = append(batches, []item{it})
			continue
		}
		if len(open) == batchTexts || open != nil && size+len(it.text) > batchBytes {
			batches, open, size = append(batches, open), nil, 0
		}
		open, size = append(open, it), size+len(it.text)
	}
	if open != nil {
		batches = append(batches, open)
	}
	return batches
}

// fill embeds a batch. Servers refuse one that is too large with any status, and
// do not say which text is at fault, so a batch that is refused is halved.
func (b *Batcher) fill(ctx context.Context, batch []item) error {
	if refused := b.refused.Load(); refused > 0 && int64(len(batch)) >= refused {
		return b.fillHalves(ctx, batch)
	}
	err := b.send(ctx, batch)
	switch status := transport.Status(err); {
	case status.Code == 0, status.Code == http.StatusUnauthorized, errors.Is(err, llm.ErrNoModel):
		return err
	case len(batch) > 1:
		if isLimit(status) {
			b.refused.Store(int64(len(batch)))
		}
		if err = b.fillHalves(ctx, batch); err != nil {
			b.refused.Store(0) // the size was not the cause
		}
	case status.TooLong():
		return b.truncate(ctx, batch[0], err)
	case status.Filtered():
		err = b.send(ctx, []item{{blank, batch[0].into}}) // for the length of a vector
		clear(batch[0].into.Vector)
		batch[0].into.Problem = transport.FilterProblem
	}
	return err
}

// isLimit reports whether a refusal of a batch is likely to meet every batch of its size.
func isLimit(e transport.StatusError) bool {
	return !e.TooLong() && !e.Filtered() && e.Code != http.StatusTooManyRequests && e.Code <= http.StatusInternalServerError
}

func (b *Batcher) fillHalves(ctx context.Context, batch []item) error {
	if err := b.fill(ctx, batch[:len(batch)/2]); err != nil {
		return err
	}
	return b.fill(ctx, batch[len(batch)/2:])
}

// send embeds a batch in one request.
func (b *Batcher) send(ctx context.Context, batch []item) error {
	texts := make([]string, len(batch))
	for i, it := range batch {
		texts[i] = it.text
	}
	if len(batch) > 1 {
		ctx = transport.ForBatch(ctx)
	}
	vectors, err := b.Send(ctx, texts)
	if err != nil {
		return err
	}
	for i, it := range batch {
		it.into.Vector = vectors[i]
	}
	return nil
}

// truncate embeds the start of a text that was refused. Where the server cannot
// truncate, a quarter is dropped at a time, so the result depends on the text alone.
func (b *Batcher) truncate(ctx context.Context, it item, refusal error) (err error) {
	it.into.Truncated = true
	if b.SendStart != nil {
		it.into.Vector, err = b.SendStart(ctx, it.text)
		return err
	}
	if it.text = start(it.text, len(it.text)*3/4); it.text == "" {
		return refusal
	}
	return b.fill(ctx, []item{it})
}

// start returns the whole characters within the first size bytes of text.
func start(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "")
}
