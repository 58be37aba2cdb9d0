package evidence

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
)

// The item tagger is a semi-Markov conditional random field (Sarawagi and Cohen, 2004).
// It divides a text into items of one list field, values of other fields, and other
// words. Spans are scored as the tagger's are, once for each of the first two classes.

// The classes of span.
const (
	OwnField = iota
	OtherField
	SpanClasses
)

// ItemFeatures returns [WordFeatures] with a wider context: the items of a list are often far from the words that say what they are.
func ItemFeatures(text string, found []words.Word) [][Roles][]uint32 {
	const window, cues, shortestCue = 5, 3, 4
	features := WordFeatures(text, found)
	var passed []string // the longer words in lower case so far
	for i, word := range found {
		f, written := &features[i], text[word.Start:word.End]
		for _, before := range found[max(0, i-window):i] {
			f[Start] = append(f[Start], hash("before", before.Lower))
		}
		for _, after := range found[i+1 : min(len(found), i+1+window)] {
			f[End] = append(f[End], hash("after", after.Lower))
		}
		for n, cue := range slices.Backward(passed[max(0, len(passed)-cues):]) {
			if f[Start] = append(f[Start], hash("cue", cue)); n == min(cues, len(passed))-1 {
				f[Start] = append(f[Start], hash("last cue", cue))
			}
		}
		if i > 0 {
			last := found[i-1]
			f[Inside] = append(f[Inside], hash("pair", last.Lower, word.Lower), hash("outlines", outlineOf(text[last.Start:last.End]), gap(text, found, i), outlineOf(written)))
		}
		if written == word.Lower && utf8.RuneCountInString(written) >= shortestCue {
			passed = append(passed, string([]rune(written)[:shortestCue]))
		}
	}
	return features
}

// Marginals replaces the score of each span, of lists that [Spans] made for a text of so
// many words, with the probability that the text's division has it. It returns the log of the normaliser.
// To save time, a span whose log odds against its first word being in none are below negligible gets 0.
func Marginals(classes [SpanClasses][]Span, words int, negligible float64) float64 {
	const largest = 500 // as an exponent
	rest, sums := make([]float64, words+1), make([]float64, words)
	for i, from := len(classes[0])-1, words-1; from >= 0; from-- {
		sums[from] = 1 // for the word being in no span
		for ; i >= 0 && classes[0][i].From == from; i-- {
			for _, spans := range classes {
				logOdds := spans[i].Score + rest[spans[i].To] - rest[from+1]
				if spans[i].Score = 0; logOdds >= negligible {
					spans[i].Score = math.Exp(min(largest, logOdds))
					sums[from] += spans[i].Score
				}
			}
		}
		rest[from] = rest[from+1] + math.Log(sums[from])
	}
	reached := make([]float64, words+1) // the probability of a boundary before each word
	reached[0] = 1
	for i, from := 0, 0; from < words; from++ {
		unit := reached[from] / sums[from]
		for reached[from+1] += unit; i < len(classes[0]) && classes[0][i].From == from; i++ {
			for _, spans := range classes {
				spans[i].Score *= unit
				reached[spans[i].To] += spans[i].Score
			}
		}
	}
	return rest[0]
}

// An opinion has the likeliest spans, beyond the least number only while they have some chance, with log odds within a limit.
const (
	leastItems  = 16
	leastChance = 0.002
	itemOddsCap = 6
)

func openItemTagger(weights []byte) (Source, error) {
	t, err := unpack(weights, SpanClasses, SpanClasses*LongestSpan)
	if err != nil {
		return nil, err
	}
	return func(row Row) Opinion {
		found, byWord := row.tagged(ItemTagger, ItemFeatures)
		scores := [SpanClasses][][Roles]float64{make([][Roles]float64, len(found)), make([][Roles]float64, len(found))}
		for i, roles := range byWord {
			for role, features := range roles {
				for class, score := range t.sum(features) {
					scores[class][i][role] = score
				}
			}
		}
		var classes [SpanClasses][]Span
		for class := range classes {
			classes[class] = Spans(nil, scores[class], t.Numbers[class*LongestSpan:][:LongestSpan])
		}
		Marginals(classes, len(found), math.Inf(-1))
		return itemOpinion(row.Text, found, classes[OwnField])
	}, nil
}

// itemOpinion lists spans in the text's order. One that stands in several places has the probability of the likeliest.
func itemOpinion(text string, found []words.Word, spans []Span) Opinion {
	spans = best(spans, leastItems, leastChance)
	slices.SortStableFunc(spans, func(a, b Span) int { return a.From - b.From })
	o, places := Opinion{Source: ItemTagger, Unlisted: new(float64(-itemOddsCap))}, map[string]int{}
	for _, span := range spans {
		item, p := text[found[span.From].Start:found[span.To-1].End], min(span.Score, 1)
		logit := max(-itemOddsCap, min(itemOddsCap, math.Log(p/(1-p))))
		if at, ok := places[value.Key(item)]; ok {
			o.Logits[at] = max(o.Logits[at], logit)
			continue
		}
		places[value.Key(item)] = len(o.Options)
		o.Options, o.Logits = append(o.Options, item), append(o.Logits, logit)
	}
	return o
}
