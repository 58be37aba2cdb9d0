package tuner

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
)

// cutPart takes a cut's limits from the rows.
var cutPart = part{
	in:    cuts,
	unfit: func(p *prompt.Prompt) { p.Cut = &prompt.Cut{} },
	fitOnRows: func(_ context.Context, s *search, p *prompt.Prompt, leftOut inputSet) error {
		if deletions := deletionsOf(*p, leftOut.except(s.known())); len(withSpans(deletions)) > 0 {
			p.Cut = cutLimits(deletions)
		}
		return nil
	},
}

func cuts(p prompt.Prompt) bool { return p.Cut != nil }

// cutMove is for jobs whose references are mostly their inputs less one span of
// words. A small model that cannot write such an edit can still point at the span.
func cutMove(s *State) []Move {
	rows := answered(s.Best, s.Learn)
	if s.tries("cut") > 0 || s.Settings.Plain || cuts(s.Best) || reasons(s.Best) || len(s.Best.InputNames()) > 1 || len(rows) < 16 {
		return nil
	}
	deletions := deletionsOf(s.Best, rows)
	if 3*len(deletions) < 2*len(rows) || 4*len(withSpans(deletions)) < len(rows) {
		return nil
	}
	return []Move{{Name: "cut", Propose: func(ctx context.Context, s *State) (prompt.Prompt, error) {
		p, _ := s.Best.Portable(prompt.AsText)
		p.Cut = cutLimits(deletions)
		s.change = "only the words to cut asked for"
		return s.withExamples(ctx, p, firstShots(p), nil)
	}}}
}

// A deletion is a row whose reference is its input less a span of words, which may be empty.
type deletion struct{ input, span []string }

func deletionOf(p prompt.Prompt, row dataset.Row) (deletion, bool) {
	input := words.Split(textOf(p, row.Input))
	from, to, exact := words.Missing(input, words.Split(row.Want[dataset.Answer]))
	return deletion{input, input[from:to]}, exact && to-from < len(input)
}

func deletionsOf(p prompt.Prompt, rows []dataset.Row) (deletions []deletion) {
	for _, row := range rows {
		if e, ok := deletionOf(p, row); ok {
			deletions = append(deletions, e)
		}
	}
	return deletions
}

func withSpans(deletions []deletion) []deletion {
	return slices.DeleteFunc(slices.Clone(deletions), func(e deletion) bool { return len(e.span) == 0 })
}

// cutLimits limits a cut to what nine in ten of the edits' spans keep to. There must be a span.
func cutLimits(all []deletion) *prompt.Cut {
	deletions := withSpans(all)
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
func markers(deletions []deletion, edge func(span []string) string) []string {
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
