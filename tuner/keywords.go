package tuner

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
)

// keywordsMove adds to each label's description the words that mark its learn rows. It is for a
// plain search, where no regression can use them. They come from the rows that edits are screened on, so it only races.
func keywordsMove(s *State) []Move {
	if !s.Settings.Plain || s.Best.Shape() != prompt.OneLabel || !s.Best.Enforce || len(s.Best.Labels) > manyLabels || s.tries("keywords") > 0 {
		return nil
	}
	found := keywords(s.Learn)
	if len(found) < 2 {
		return nil
	}
	return []Move{{Name: "keywords", Turns: 1, Propose: func(_ context.Context, s *State) (prompt.Prompt, error) {
		s.change = "each label's typical words"
		return withDescriptions(s.Best, func(label, old string) string {
			if len(found[label]) == 0 {
				return old
			}
			return continued(old, "Typical words: "+strings.Join(found[label], ", ")+".")
		}), nil
	}}}
}

// keywords returns, by label, the words that are in a far larger share of its rows than of the
// others, the clearest first. A label with only one such word is left out, since that may be chance.
func keywords(rows []dataset.Row) map[string][]string {
	const standardErrors, most = 3, 8
	sizes, everywhere, counts := map[string]float64{}, map[string]float64{}, map[string]map[string]float64{}
	for _, row := range rows {
		label := row.Want[dataset.Answer]
		if sizes[label]++; counts[label] == nil {
			counts[label] = map[string]float64{}
		}
		for _, word := range distinctWords(words.Join(row.Input)) {
			counts[label][word]++
			everywhere[word]++
		}
	}
	found, all := map[string][]string{}, float64(len(rows))
	for label, size := range sizes {
		z := map[string]float64{}
		for word, count := range counts[label] {
			pooled := everywhere[word] / all
			lead := count/size - share(everywhere[word]-count, all-size)
			if score := lead / math.Sqrt(pooled*(1-pooled)*(1/size+1/(all-size))); count > 1 && pooled < 1 && score >= standardErrors {
				z[word] = score
			}
		}
		ranked := slices.SortedFunc(maps.Keys(z), func(a, b string) int { return cmp.Or(cmp.Compare(z[b], z[a]), cmp.Compare(a, b)) })
		if len(ranked) > 1 {
			found[label] = ranked[:min(most, len(ranked))]
		}
	}
	return found
}

// distinctWords returns a text's words in lower case, once each. One with an apostrophe stays whole, for people to read.
func distinctWords(text string) (list []string) {
	end := 0
	for i, word := range words.Find(text) {
		if gap := text[end:word.Start]; i > 0 && (gap == "'" || gap == "’") {
			list[len(list)-1] += "'" + word.Lower
		} else {
			list = append(list, word.Lower)
		}
		end = word.End
	}
	slices.Sort(list)
	return slices.Compact(list)
}
