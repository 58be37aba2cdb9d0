package tuner

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
)

// taskPrefix returns what an embedding model was trained to find before a text that is to be classified.
func taskPrefix(model string) string {
	switch name := strings.ToLower(path.Base(model)); {
	case strings.HasPrefix(name, "nomic-embed-text"):
		return "classification: "
	case strings.HasPrefix(name, "embeddinggemma"):
		return "task: classification | query: "
	case strings.Contains(name, "e5-") && !strings.Contains(name, "instruct"):
		return "query: "
	}
	return ""
}

// embedKnown gets the vectors of all rows but the test rows, if a source will need them.
func (s *search) embedKnown(ctx context.Context) error {
	if s.settings.Embedder == nil {
		return nil
	}
	p, rows := s.start, s.knownRows().rows
	p.Sources = s.offered
	if err := s.runner.embed(ctx, p, rows); err != nil {
		return err
	}
	var lines, unusable []int
	for _, row := range rows {
		if e := s.runner.vectors[taskPrefix(s.settings.EmbedModel.Name)+textOf(p, row.Input)]; e.Problem != "" {
			unusable = append(unusable, row.Line)
		} else if e.Truncated {
			lines = append(lines, row.Line)
		}
	}
	if len(unusable) > 0 {
		s.note("%s gave no usable vector for %s (%s). A version that uses it has no answer for such a row.", s.settings.EmbedModel.Name, say.Count(len(unusable), "row"), lineList(unusable))
	}
	if len(lines) > 0 {
		s.note("%s read only the start of %s (%s). An embedding model with a longer context may do better.", s.settings.EmbedModel.Name, say.Count(len(lines), "row"), lineList(lines))
	}
	return nil
}

// embed gets the vectors that p needs for rows, all before any chat request: a
// server with room for one model would otherwise load each anew for every row.
func (r *Runner) embed(ctx context.Context, p prompt.Prompt, rows []dataset.Row) error {
	const batch = 64
	source := embeddingOf(p)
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
		if text := source.Prefix + textOf(p, row.Input); r.vectors[text].Vector == nil {
			texts = append(texts, text)
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	done := 0
	for some := range slices.Chunk(texts, batch) {
		embeddings, err := embedder.Embed(ctx, some)
		if err == nil && len(embeddings) != len(some) {
			err = fmt.Errorf("%s gave %d vectors for %d texts", source.Model, len(embeddings), len(some))
		}
		if err != nil {
			return err
		}
		for i, text := range some {
			r.vectors[text] = embeddings[i]
		}
		done += len(some)
		r.report("embed", done, len(texts))
	}
	return nil
}
