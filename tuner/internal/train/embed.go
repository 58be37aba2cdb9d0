package train

import (
	"context"
	"path"
	"strings"

	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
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
func (s *trainer) embedKnown(ctx context.Context) error {
	if s.Settings.Embedder == nil {
		return nil
	}
	p, rows := s.start, s.knownRows().rows
	p.Sources = s.offered
	if err := s.Runner.Embed(ctx, p, rows); err != nil {
		return err
	}
	var lines, unusable []int
	for _, row := range rows {
		if e := s.Runner.Embedding(taskPrefix(s.Settings.EmbedModel.Name) + prompts.TextOf(p, row.Input)); e.Problem != "" {
			unusable = append(unusable, row.Line)
		} else if e.Truncated {
			lines = append(lines, row.Line)
		}
	}
	if len(unusable) > 0 {
		s.Note("%s gave no usable embedding for %s (%s). A version that uses it has no answer for such a row.", s.Settings.EmbedModel.Name, say.Count(len(unusable), "row"), climb.LineList(unusable))
	}
	if len(lines) > 0 {
		s.Note("%s read only the start of %s (%s). An embedding model with a longer context may do better.", s.Settings.EmbedModel.Name, say.Count(len(lines), "row"), climb.LineList(lines))
	}
	return nil
}
