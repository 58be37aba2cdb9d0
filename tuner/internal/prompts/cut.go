package prompts

import (
	"maps"
	"math"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
)

// Cuts reports whether p asks only for the words to take out of its input.
func Cuts(p prompt.Prompt) bool { return p.Cut != nil }

// A Deletion is a row whose reference is its input less a span of words, which may be empty.
type Deletion struct{ input, span []string }

func deletionOf(p prompt.Prompt, row dataset.Row) (Deletion, bool) {
	input := words.Split(TextOf(p, row.Input))
	from, to, exact := words.Missing(input, words.Split(row.Want[dataset.Answer]))
	return Deletion{input, input[from:to]}, exact && to-from < len(input)
}

// DeletionsOf returns those of rows that are deletions.
func DeletionsOf(p prompt.Prompt, rows []dataset.Row) (deletions []Deletion) {
	for _, row := range rows {
		if e, ok := deletionOf(p, row); ok {
			deletions = append(deletions, e)
		}
	}
	return deletions
}

// WithSpans returns the deletions that take something out.
func WithSpans(deletions []Deletion) []Deletion {
	return slices.DeleteFunc(slices.Clone(deletions), func(e Deletion) bool { return len(e.span) == 0 })
}

// CutLimits lets a cut be as long as 90% of the cuts in the rows. There must be a span.
func CutLimits(all []Deletion) *prompt.Cut {
	deletions := WithSpans(all)
	cut := &prompt.Cut{Optional: 10*len(deletions) <= 9*len(all)}
	shares := make([]float64, len(deletions))
	for i, e := range deletions {
		shares[i] = float64(len(e.span)) / float64(len(e.input))
	}
	slices.Sort(shares)
	cut.Share = math.Floor(100*shares[9*len(shares)/10]+1) / 100
	cut.Starts = markers(all, func(span []string) string { return span[0] })
	cut.Ends = markers(all, func(span []string) string { return span[len(span)-1] })
	return cut
}

// markers returns the words at one edge of the spans that are more often cut than
// kept, if three in four new spans can be expected to have one there.
func markers(deletions []Deletion, edge func(span []string) string) []string {
	seen, cut, atEdge, spans := map[string]int{}, map[string]int{}, map[string]int{}, 0
	for _, e := range deletions {
		for _, word := range e.input {
			seen[word]++
		}
		for _, word := range e.span {
			cut[word]++
		}
		if len(e.span) > 0 {
			atEdge[edge(e.span)]++
			spans++
		}
	}
	maps.DeleteFunc(atEdge, func(word string, _ int) bool { return 2*cut[word] <= seen[word] })
	foreseen := 0 // spans whose word another span has too
	for _, n := range atEdge {
		if n > 1 {
			foreseen += n
		}
	}
	if 4*foreseen < 3*spans {
		return nil
	}
	return slices.Sorted(maps.Keys(atEdge))
}
