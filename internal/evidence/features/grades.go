package features

import (
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
)

// Grade returns the mean of a scale's values, each weighted by the probability that the reply would have been that grade.
// At each of the reply's tokens, the probability of every other token goes to the grades that would start so.
// If that shows nothing, as with no probabilities, it returns said: the value of the grade that the reply names.
func Grade(reply llm.Reply, scale grade.Scale, said float64) float64 {
	tokens := reply.Tokens
	if i := slices.IndexFunc(tokens, func(t llm.Token) bool { return t.Text == "</think>" }); i >= 0 {
		tokens = tokens[i+1:]
	}
	var sum, weight float64
	written, reached := "", 1.0
	for _, token := range tokens {
		for _, other := range token.Top {
			if v, ok := gradeBegun(scale, written+other.Text); ok && other.Text != token.Text {
				p := reached * math.Exp(other.Logprob)
				sum, weight = sum+p*v, weight+p
			}
		}
		written, reached = written+token.Text, reached*math.Exp(token.Logprob)
		if start := bare(written); start != "" && len(gradesStarting(scale, start)) < 2 {
			break
		}
	}
	if _, onScale := gradeBegun(scale, written); !onScale || !slices.Contains(scale.Values, said) || weight+reached == 0 {
		return said
	}
	return (sum + reached*said) / (weight + reached)
}

// bare returns the start of a reply without the quotes and the space around it.
func bare(text string) string { return grade.Fold(strings.Trim(text, "\"' \n")) }

func gradesStarting(scale grade.Scale, start string) (values []float64) {
	for i, name := range scale.Names {
		if strings.HasPrefix(grade.Fold(name), start) {
			values = append(values, scale.Values[i])
		}
	}
	return values
}

// gradeBegun returns the value of the grade that a text spells, or else the mean of those that it starts.
func gradeBegun(scale grade.Scale, text string) (mean float64, ok bool) {
	start := bare(text)
	if at := slices.IndexFunc(scale.Names, func(name string) bool { return grade.Fold(name) == start }); at >= 0 {
		return scale.Values[at], true
	}
	values := gradesStarting(scale, start)
	for _, v := range values {
		mean += v / float64(len(values))
	}
	return mean, start != "" && len(values) > 0
}

// Likeness returns, for each pair of some texts, the share of words that the two have in common,
// and after that the cosine of their vectors, if there are any.
func Likeness(texts []string, vectors [][]float32) (likeness []float64) {
	for i := range texts {
		for j := range i {
			if likeness = append(likeness, words.Overlap(texts[i], texts[j])); vectors != nil {
				likeness = append(likeness, cosine(vectors[i], vectors[j]))
			}
		}
	}
	return likeness
}

// cosine is 0 where either vector is missing, as that of an empty text is.
func cosine(a, b []float32) float64 {
	var dot, aa, bb float64
	for i := range min(len(a), len(b)) {
		x, y := float64(a[i]), float64(b[i])
		dot, aa, bb = dot+x*y, aa+x*x, bb+y*y
	}
	if aa*bb == 0 {
		return 0
	}
	return dot / math.Sqrt(aa*bb)
}
