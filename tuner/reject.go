package tuner

import (
	"cmp"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// rejection returns why a candidate is not worth a call, or nil.
func (s *search) rejection(candidate prompt.Prompt) error {
	_, err := modelAlone(candidate).Compile()
	switch {
	case err != nil:
		_, err = noCandidate("%v", err)
	case s.tried[candidateKey(candidate)]:
		_, err = noCandidate("it was tried before")
	case s.lostPassage(candidate) != "":
		_, err = noCandidate("it loses a passage that must be kept")
	case !slices.Equal(candidate.InputNames(), s.best.Prompt.InputNames()):
		_, err = noCandidate("it changes the prompt's inputs")
	case size(candidate, s.longRow()) > size(s.best.Prompt, s.longRow()) && !s.fits(candidate):
		_, err = noCandidate("it does not fit the model's context")
	}
	return err
}

// fits reports whether a prompt leaves room in the context for a long row and its answer.
func (s *search) fits(p prompt.Prompt) bool { return size(p, s.longRow()) <= s.contextSize(p) }

func (s *search) contextSize(p prompt.Prompt) int {
	size := cmp.Or(p.Options.ContextSize, llm.DefaultContextSize)
	return min(size, cmp.Or(s.settings.Model.ContextSize, size))
}

// size estimates the tokens of a prompt's largest request for a row, with its reply.
func size(p prompt.Prompt, row dataset.Row) int { return tokenCounter{}.largest(requestsOf(p, row)) }

func (c tokenCounter) largest(requests []llm.Request) (largest int) {
	for _, req := range requests {
		largest = max(largest, c.promptTokens(req)+req.MaxTokens)
	}
	return largest
}

// longRow returns the longest row of the search that the starting prompt has room for.
func (s *search) longRow() dataset.Row {
	if s.longest != nil {
		return *s.longest
	}
	start, rows := s.start, slices.Concat(s.learn, s.validation)
	slices.SortStableFunc(rows, func(a, b dataset.Row) int { return len(textOf(start, b.Input)) - len(textOf(start, a.Input)) })
	requests, tokens := renderer(start), tokenCounter{}
	i := slices.IndexFunc(rows, func(row dataset.Row) bool { return tokens.largest(requests(row)) <= s.contextSize(start) })
	s.longest = &rows[max(i, 0)]
	return *s.longest
}
