package move

import (
	"context"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

// manyLabels is the number of labels beyond which fixed examples cannot cover them well.
const manyLabels = 16

// retrieveMove shows each input the examples nearest to it. They are new tokens in
// every request, which makes a row several times slower, so the move is not tried
// where a calibration over a few labels is already fitted on every row.
func retrieveMove(s *climb.State) []climb.Move {
	p := s.Best
	if s.Settings.Plain || s.Settings.Shots < 0 || p.Retrieval != nil || prompts.AlwaysReasons(p) || prompts.Cuts(p) || len(prompts.Answered(p, s.Learn)) < 16 ||
		prompts.Calibrated(p) && (len(p.Labels) <= manyLabels || len(p.Sources) > 0) {
		return nil
	}
	return []climb.Move{{Name: "retrieve", Turns: 1, Propose: proposeRetrieval}}
}

func proposeRetrieval(ctx context.Context, s *climb.State) (prompt.Prompt, error) {
	p := s.Best
	p.Retrieval = &prompt.Retrieval{Count: 4, Shortlist: len(p.Labels) > manyLabels && !p.Multilabel, Embedding: retrievalEmbedding(p)}
	if p.Retrieval.Shortlist {
		p.Retrieval.Count, p.Examples = 6, nil
	}
	if shots := s.Settings.Shots; shots > 0 {
		p.Retrieval.Count = min(p.Retrieval.Count, shots)
		p.Examples = p.Examples[:min(len(p.Examples), shots-p.Retrieval.Count)]
	}
	p, err := s.Training.Train(ctx, p)
	for err == nil && !s.Training.Fits(p) && len(p.Examples) > 0 {
		p.Examples = p.Examples[:len(p.Examples)*3/4]
	}
	s.Change = "for each row, the most similar " + say.Count(p.Retrieval.Count, "example")
	return p, err
}

// retrievalEmbedding returns the source of p's embeddings, if it has the most weight: nearness is then better told by them than by words.
func retrievalEmbedding(p prompt.Prompt) *prompt.Source {
	for _, source := range p.Sources {
		if weights := prompts.StackOf(p.Stages[0], "").Weights; source.Kind == evidence.Embedding && weights[source.Kind] > weights[evidence.Words] {
			source.Familiar = nil
			return &source
		}
	}
	return nil
}

// shortlists reports whether p names no labels but those of the examples that it retrieves.
func shortlists(p prompt.Prompt) bool { return p.Retrieval != nil && p.Retrieval.Shortlist }
