package prompts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Calibrated reports whether p reads its answer from the model's token probabilities.
func Calibrated(p prompt.Prompt) bool {
	_, _, ok := p.FittedOn()
	return ok
}

// HasConfidence reports whether p's answers come with a confidence.
func HasConfidence(p prompt.Prompt) bool { return p.Calibration != nil || Covers(p, p.Sources) }

// WithCalibration returns p with a calibration that is yet to be trained.
func WithCalibration(p prompt.Prompt) prompt.Prompt {
	p.Calibration = &prompt.Calibration{Tokens: tokensToRead(p.LabelNames())}
	return p
}

// tokensToRead returns one, or three if labels share their first word: beyond the
// place where they differ, tokens only add noise.
func tokensToRead(labels []string) int {
	first := map[string]bool{}
	for _, name := range labels {
		first[append(words.OfName(name), name)[0]] = true
	}
	if 5*len(first) < 4*len(labels) {
		return 3
	}
	return 1
}

// WithoutCalibrations is [prompt.Prompt.Uncalibrated] for a prompt whose stages do not rely on them.
func WithoutCalibrations(p prompt.Prompt) prompt.Prompt {
	q := p.Uncalibrated()
	q.Sources, q.Stages = p.Sources, p.Stages
	return q
}

// AlwaysReasons reports whether the model reasons about every row that reaches it.
func AlwaysReasons(p prompt.Prompt) bool { return p.ReasonTokens > 0 }

// IsSlow reports whether p puts new tokens into every request, which a server cannot cache.
func IsSlow(p prompt.Prompt) bool { return p.Retrieval != nil || AlwaysReasons(p) }

// WithoutRetrieval returns p with no examples that are picked for each row.
func WithoutRetrieval(p prompt.Prompt) prompt.Prompt {
	p.Retrieval = nil
	return p
}

// EmbeddingOf returns a source that names p's embedding model, or nil.
func EmbeddingOf(p prompt.Prompt) *prompt.Source {
	if at := slices.IndexFunc(p.Sources, func(s prompt.Source) bool { return s.Model != "" }); at >= 0 {
		return &p.Sources[at]
	}
	if p.Calibration != nil && p.Calibration.Grades != nil {
		return p.Calibration.Grades.Embedding
	}
	if p.Retrieval != nil {
		return p.Retrieval.Embedding
	}
	return nil
}

// TextsToEmbed returns the texts of a row whose vectors p needs: the inputs that it compares, or else all as one.
func TextsToEmbed(p prompt.Prompt, row dataset.Row) (texts []string) {
	if p.Calibration == nil || p.Calibration.Grades == nil {
		return []string{TextOf(p, row.Input)}
	}
	for _, name := range p.Calibration.Grades.Compared {
		if strings.TrimSpace(row.Input[name]) != "" {
			texts = append(texts, row.Input[name])
		}
	}
	return texts
}

// ShotsIn returns how many examples each of a prompt's requests holds.
func ShotsIn(p prompt.Prompt) int {
	if p.Retrieval != nil {
		return len(p.Examples) + p.Retrieval.Count
	}
	return len(p.Examples)
}

// ContextSize returns how many tokens a request of p's and its reply may have on a model.
func ContextSize(p prompt.Prompt, model llm.Info) int {
	size := cmp.Or(p.Options.ContextSize, llm.DefaultContextSize)
	return min(size, cmp.Or(model.ContextSize, size))
}

// RequestsOf returns the most that p may ask of the model for a row, whether or not p has been fitted.
func RequestsOf(p prompt.Prompt, row dataset.Row) []llm.Request { return Renderer(p)(row) }

// Renderer returns [RequestsOf] for many rows. A row that cannot be rendered costs nothing, and fails when it is run.
func Renderer(p prompt.Prompt) func(dataset.Row) []llm.Request {
	compiled, err := ModelAlone(p).Compile()
	return func(row dataset.Row) (requests []llm.Request) {
		if err == nil && p.AsksModel() {
			requests, _ = compiled.Render(row.Values())
		}
		return requests
	}
}
