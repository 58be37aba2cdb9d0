package label

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer/bulk"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// OpenPool embeds a file's rows in play, through the cache. If no model is named, it takes
// one that the server has. With none there, or no server, or [spec.NoModel], the pool goes by words.
func OpenPool(ctx context.Context, a app.App, f *labelling.File, m spec.Models) (*labelling.Pool, error) {
	r, model := models.New(a, m), m.Embedder.Name
	defer r.Close()
	if model == "" {
		once := m
		once.RetryTime = 0
		switch names, err := models.New(a, once).EmbeddingModels(ctx); {
		case len(names) > 0:
			model = names[0]
		case err != nil && (ctx.Err() != nil || m.Task.Host != "" || m.Embedder.HasServer()):
			return nil, err
		default:
			a.Send(app.EmbedderChosen("no embedding model was found, so rows are picked by their words; one would likely help: ollama pull all-minilm"))
			model = spec.NoModel
		}
	}
	if model == spec.NoModel {
		return labelling.NewPool(f.Rows, f.Several, nil), nil
	}
	e, _, err := r.WithoutChat().Embedder(ctx, model)
	if err != nil {
		return nil, err
	}
	a.Send(app.EmbedderChosen(model))
	r.UseCache(ctx)
	const batch = 64
	var vectors [][]float32
	for rows := range slices.Chunk(f.Rows, batch) {
		var texts []string
		for _, row := range rows {
			texts = append(texts, words.Join(row.Input))
		}
		embeddings, err := e.Embed(ctx, texts)
		if err != nil {
			return nil, err
		}
		for _, embedding := range embeddings {
			vectors = append(vectors, embedding.Vector)
		}
		a.Send(tuner.Progress{Stage: "embed", Done: len(vectors), Total: len(f.Rows)})
	}
	return labelling.NewPool(f.Rows, f.Several, vectors), nil
}

// Suggester returns a [labelling.Request]'s Suggest, which answers rows with a version, through the cache.
func Suggester(ctx context.Context, a app.App, v catalog.Version, m spec.Models) func([]labelling.Row) ([]labelling.Guess, error) {
	v.Prompt.Options = m.Options(v.Prompt.Options)
	return func(rows []labelling.Row) ([]labelling.Guess, error) {
		r := models.New(a, m)
		defer r.Close()
		model, err := r.ConnectFor(ctx, v)
		if err != nil {
			return nil, err
		}
		r.UseCache(ctx)
		inputs := make([]prompt.Values, len(rows))
		for i, row := range rows {
			inputs[i] = row.Conversation.With(row.Input)
		}
		answers, err := bulk.Answer(ctx, v.Prompt, model, inputs, m.Concurrency, func(done int) {
			a.Send(tuner.Progress{Stage: "rows", Done: done, Total: len(rows), Usage: tuner.Usage{Calls: done}})
		})
		guesses := make([]labelling.Guess, len(answers))
		for i, answer := range answers {
			guesses[i] = guessOf(answer)
		}
		return guesses, err
	}
}

func guessOf(answer prompt.Answer) (guess labelling.Guess) {
	if answer.Problem != "" {
		return guess
	}
	guess.Labels, guess.Margin = []string{answer.Label}, answer.Confidence
	if len(answer.Top) > 1 {
		guess.Margin = new(answer.Top[0].Probability - answer.Top[1].Probability)
	}
	return guess
}
