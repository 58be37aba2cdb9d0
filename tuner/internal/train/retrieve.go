package train

import (
	"context"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/evidence/nearest"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/runner"
)

// retrievalPart fills the pool with the rows that are not fixed examples.
var retrievalPart = part{
	in:    func(p prompt.Prompt) bool { return p.Retrieval != nil },
	unfit: func(p *prompt.Prompt) { setPool(p, nil) },
	fitOnRows: func(_ context.Context, s *trainer, p *prompt.Prompt, leftOut prompts.InputSet) error {
		setPool(p, prompts.ExamplesOf(*p, prompts.Answered(*p, prompts.NotShown(*p, leftOut.Except(s.Known())))))
		if source := p.Retrieval.Embedding; source != nil {
			var vectors [][]float32
			for _, example := range p.Retrieval.Pool {
				vectors = append(vectors, s.Runner.Embedding(source.Prefix+prompts.TextOf(*p, example.Input)).Vector)
			}
			source.Weights = evidence.PackVectors(vectors)
		}
		return nil
	},
}

func setPool(p *prompt.Prompt, pool []prompt.Example) {
	retrieval := *p.Retrieval
	retrieval.Pool, p.Retrieval = pool, &retrieval
	if retrieval.Embedding != nil {
		retrieval.Embedding = new(*retrieval.Embedding)
		retrieval.Embedding.Weights = nil
	}
}

// retrievedShares returns, for each row, each label's share of the examples that p retrieves for it.
func retrievedShares(r *runner.Runner, p prompt.Prompt, rows []dataset.Row) []map[string]float64 {
	shares := make([]map[string]float64, len(rows))
	if p.Retrieval == nil {
		return shares
	}
	pool := p.Retrieval.Pool
	index := nearest.New(len(pool), func(i int) string { return words.Join(pool[i].Input) })
	find := func(text string) []nearest.Match { return index.Search(text, p.Retrieval.Count) }
	if source := p.Retrieval.Embedding; source != nil {
		cosines, _ := evidence.OpenVectors(source.Weights, len(pool)) // p has just run
		find = func(text string) []nearest.Match {
			return nearest.Top(cosines(r.Embedding(source.Prefix+text).Vector), p.Retrieval.Count)
		}
	}
	for i, row := range rows {
		shares[i] = nearest.Shares(find(prompts.TextOf(p, row.Input)), func(i int) string { return pool[i].Answer })
	}
	return shares
}
