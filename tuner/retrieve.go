package tuner

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/evidence/nearest"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
)

// manyLabels is the number of labels beyond which fixed examples cannot cover them well.
const manyLabels = 16

// retrievalPart fills the pool with the rows that are not fixed examples.
var retrievalPart = part{
	in:    func(p prompt.Prompt) bool { return p.Retrieval != nil },
	unfit: func(p *prompt.Prompt) { setPool(p, nil) },
	fitOnRows: func(_ context.Context, s *search, p *prompt.Prompt, leftOut inputSet) error {
		setPool(p, examplesOf(*p, answered(*p, notShown(*p, leftOut.except(s.known())))))
		if source := p.Retrieval.Embedding; source != nil {
			var vectors [][]float32
			for _, example := range p.Retrieval.Pool {
				vectors = append(vectors, s.runner.vectors[source.Prefix+textOf(*p, example.Input)].Vector)
			}
			source.Weights = evidence.PackVectors(vectors)
		}
		return nil
	},
	slow: true,
}

func setPool(p *prompt.Prompt, pool []prompt.Example) {
	retrieval := *p.Retrieval
	retrieval.Pool, p.Retrieval = pool, &retrieval
	if retrieval.Embedding != nil {
		retrieval.Embedding = new(*retrieval.Embedding)
		retrieval.Embedding.Weights = nil
	}
}

// retrievalEmbedding returns the source of p's embeddings, if it has the most weight: nearness is then better told by them than by words.
func retrievalEmbedding(p prompt.Prompt) *prompt.Source {
	for _, source := range p.Sources {
		if weights := stackOf(p.Stages[0], "").Weights; source.Kind == evidence.Embedding && weights[source.Kind] > weights[evidence.Words] {
			source.Familiar = nil
			return &source
		}
	}
	return nil
}

// embeddingOf returns a source that names p's embedding model, or nil.
func embeddingOf(p prompt.Prompt) *prompt.Source {
	if at := slices.IndexFunc(p.Sources, func(s prompt.Source) bool { return s.Model != "" }); at >= 0 {
		return &p.Sources[at]
	}
	if p.Retrieval != nil {
		return p.Retrieval.Embedding
	}
	return nil
}

// retrievingByWords returns p with no need of embeddings for its retrieval.
func retrievingByWords(p prompt.Prompt) prompt.Prompt {
	if p.Retrieval != nil {
		p.Retrieval = new(*p.Retrieval)
		p.Retrieval.Embedding = nil
	}
	return p
}

// retrieveMove shows each input the examples nearest to it. They are new tokens in
// every request, which makes a row several times slower, so the move is not tried
// where a calibration over a few labels is already fitted on every row.
func retrieveMove(s *State) []Move {
	p := s.Best
	if s.Settings.Plain || s.Settings.Shots < 0 || p.Retrieval != nil || reasons(p) || perField(p) || cuts(p) || len(answered(p, s.Learn)) < 16 ||
		calibrated(p) && (len(p.Labels) <= manyLabels || blended(p) || len(p.Sources) > 0) {
		return nil
	}
	return []Move{{Name: "retrieve", Turns: 1, Propose: proposeRetrieval}}
}

func proposeRetrieval(ctx context.Context, s *State) (prompt.Prompt, error) {
	p := s.Best
	p.Retrieval = &prompt.Retrieval{Count: 4, Shortlist: len(p.Labels) > manyLabels && !p.Multilabel, Embedding: retrievalEmbedding(p)}
	if p.Retrieval.Shortlist {
		p.Retrieval.Count, p.Examples = 6, nil
	}
	if shots := s.Settings.Shots; shots > 0 {
		p.Retrieval.Count = min(p.Retrieval.Count, shots)
		p.Examples = p.Examples[:min(len(p.Examples), shots-p.Retrieval.Count)]
	}
	p, err := s.search.fitOnRows(ctx, p, nil)
	for err == nil && !s.search.fits(p) && len(p.Examples) > 0 {
		p.Examples = p.Examples[:len(p.Examples)*3/4]
	}
	s.change = "the nearest " + say.Count(p.Retrieval.Count, "example") + " for each row"
	return p, err
}

func withoutRetrieval(p prompt.Prompt) prompt.Prompt {
	p.Retrieval = nil
	return p
}

// fewerRetrieved returns p with half its retrieved examples, or with none if it has only two.
func fewerRetrieved(p prompt.Prompt) prompt.Prompt {
	if p.Retrieval == nil || p.Retrieval.Count <= 2 {
		return withoutRetrieval(p)
	}
	p.Retrieval = new(*p.Retrieval)
	p.Retrieval.Count /= 2
	return p
}

// shortlists reports whether p names no labels but those of the examples that it retrieves.
func shortlists(p prompt.Prompt) bool { return p.Retrieval != nil && p.Retrieval.Shortlist }

// shotsIn returns how many examples each of a prompt's requests holds.
func shotsIn(p prompt.Prompt) int {
	if p.Retrieval != nil {
		return len(p.Examples) + p.Retrieval.Count
	}
	return len(p.Examples)
}

// retrievedShares returns, for each row, each label's share of the examples that p retrieves for it.
func (r *Runner) retrievedShares(p prompt.Prompt, rows []dataset.Row) []map[string]float64 {
	shares := make([]map[string]float64, len(rows))
	if p.Retrieval == nil {
		return shares
	}
	pool := p.Retrieval.Pool
	index := nearest.New(len(pool), func(i int) string { return words.Join(pool[i].Input) })
	search := func(text string) []nearest.Match { return index.Search(text, p.Retrieval.Count) }
	if source := p.Retrieval.Embedding; source != nil {
		cosines, _ := evidence.OpenVectors(source.Weights, len(pool)) // p has just run
		search = func(text string) []nearest.Match {
			return nearest.Top(cosines(r.vectors[source.Prefix+text].Vector), p.Retrieval.Count)
		}
	}
	for i, row := range rows {
		shares[i] = nearest.Shares(search(textOf(p, row.Input)), func(i int) string { return pool[i].Answer })
	}
	return shares
}
