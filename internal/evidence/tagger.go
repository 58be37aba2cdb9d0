package evidence

import (
	"cmp"
	"math"
	"slices"
	"unicode"

	"github.com/prompttune/prompttune/internal/text/words"
)

// The tagger scores each span of a text as the value of one field, against the
// field being absent, which scores 0. A span's score is the sum of a weight for its
// length, its first word's score as a start, its last word's as an end, and each
// of its words' as the inside.

// The roles of a word in a span.
const (
	Start = iota
	End
	Inside
	Roles
)

// LongestSpan is the most words that a tagged value can have.
const LongestSpan = 12

// WordFeatures returns, for each of a text's words and each role, the features of
// the word and of those within two places of it.
func WordFeatures(text string, found []words.Word) [][Roles][]uint32 {
	lower, outline := make([]string, len(found)+4), make([]string, len(found)+4)
	for i, word := range found {
		lower[i+2], outline[i+2] = word.Lower, outlineOf(text[word.Start:word.End])
	}
	features := make([][Roles][]uint32, len(found))
	for i := range found {
		w, o := lower[i:i+5], outline[i:i+5]
		edge := func(role, marks string, near, far int) []uint32 {
			return []uint32{
				hash(role, "word", w[2]), hash(role, "outline", o[2]), hash(role, "marks", marks),
				hash(role, "near", w[near]), hash(role, "far", w[far]), hash(role, "both", w[near], w[far]),
				hash(role, "near outline", o[near]), hash(role, "near and outline", w[near], o[2]), hash(role, "outlines", o[near], marks, o[2]),
			}
		}
		before, letters := gap(text, found, i), []rune(w[2])
		features[i] = [Roles][]uint32{edge("start", before, 1, 0), edge("end", gap(text, found, i+1), 3, 4), {
			hash("word", w[2]), hash("outline", o[2]), hash("marks", before),
			hash("prefix", string(letters[:min(3, len(letters))])), hash("suffix", string(letters[max(0, len(letters)-3):])),
		}}
	}
	return features
}

// outlineOf returns a word's kinds of character with no repeats, as "Aa9" for "Apollo11".
func outlineOf(word string) string {
	var kinds []byte
	for _, r := range word {
		switch {
		case unicode.IsUpper(r):
			kinds = append(kinds, 'A')
		case unicode.IsNumber(r):
			kinds = append(kinds, '9')
		default:
			kinds = append(kinds, 'a')
		}
	}
	return string(slices.Compact(kinds))
}

// A Span is some words, from one to before another, and their score as a value.
type Span struct {
	From, To int
	Score    float64
}

// Spans appends every span to a list, given each word's score in each role and the weight of each length.
func Spans(list []Span, scores [][Roles]float64, lengths []float64) []Span {
	list = slices.Grow(list, len(scores)*len(lengths))
	for from := range scores {
		sum := scores[from][Start]
		for i, word := range scores[from:min(len(scores), from+len(lengths))] {
			sum += word[Inside]
			list = append(list, Span{from, from + i + 1, sum + word[End] + lengths[i]})
		}
	}
	return list
}

// best returns the n spans of the highest scores and any others that reach a score, the highest first. Equal ones keep their order.
func best(spans []Span, n int, enough float64) []Span {
	highest := slices.Repeat([]float64{math.Inf(-1)}, n) // in rising order
	for _, span := range spans {
		if span.Score > highest[0] {
			highest[0] = span.Score
			slices.Sort(highest)
		}
	}
	spans = slices.DeleteFunc(spans, func(s Span) bool { return s.Score < min(highest[0], enough) })
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(b.Score, a.Score) })
	for n = min(n, len(spans)); n < len(spans) && spans[n].Score >= enough; {
		n++
	}
	return spans[:n]
}

// proposals is how many values the tagger names, beside none.
const proposals = 8

func openTagger(weights []byte) (Source, error) {
	t, err := unpack(weights, 1, LongestSpan)
	if err != nil {
		return nil, err
	}
	return func(row Row) Opinion {
		found, byWord := row.tagged(Tagger, WordFeatures)
		scores := make([][Roles]float64, len(found))
		for i, roles := range byWord {
			for role, features := range roles {
				scores[i][role] = t.sum(features)[0]
			}
		}
		o := Opinion{Source: Tagger, Options: []string{""}, Logits: []float64{0}}
		for _, span := range best(Spans(nil, scores, t.Numbers), proposals, math.Inf(1)) {
			option := row.Text[found[span.From].Start:found[span.To-1].End]
			if doubt, ok := t.doubt(row.Text, found, span); ok && Place(o.Options, option) < 0 { // its likeliest place decides
				o.Doubts = append(o.Doubts, doubt)
			}
			o.add(option, span.Score)
		}
		return o
	}, nil
}
