package scorer

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// ExactMatch scores 1 for an output that equals the reference but for case and
// spacing, and 0 for any other. A number with a point after a word may be a version, so its last zeros count.
//
// Like every scorer that compares with the reference, it leaves a case that has none
// unscored, and compares numbers by value: 3.50 is 3.5, and 225 is not -22.5. Where the
// reference is one number, an output without that number scores 0.
func ExactMatch() Scorer {
	return overlap(strings.Fields, func(output, reference string) float64 {
		if slices.Equal(strings.Fields(fold(byValue(output))), strings.Fields(fold(byValue(reference)))) && sameVersions(output, reference) {
			return 1
		}
		return 0
	})
}

// TokenF1 scores the words that output and reference share, in any order, as
// SQuAD does: case, punctuation and English articles are ignored, but not a sign such as < or %. In scripts
// without spaces, each character is a word.
func TokenF1() Scorer {
	split := keepingNumbers(squadWords)
	return overlap(split, func(output, reference string) float64 {
		got, want := split(output), split(reference)
		if len(got) == 0 && len(want) == 0 {
			return 1
		}
		return f1(len(got)-len(without(got, want)), len(got), len(want))
	})
}

// RougeL scores the longest sequence of words that output and reference share
// in order: the F-measure of ROUGE-L, without stemming, for any script.
func RougeL() Scorer {
	split := keepingNumbers(plainWords)
	return overlap(split, func(output, reference string) float64 {
		got, want := split(output), split(reference)
		return f1(longestCommon(got, want), len(got), len(want))
	})
}

// ChrF scores the runs of one to six characters that output and reference
// share, with recall weighing twice as much as precision. Case counts and
// spaces do not. It is sacreBLEU's sentence chrF, divided by 100.
func ChrF() Scorer {
	return overlap(strings.Fields, func(output, reference string) float64 { return chrF(byValue(output), byValue(reference)) })
}

// overlap returns a Scorer whose feedback names the words, as split finds them,
// in which the output differs from the reference.
func overlap(split func(string) []string, measure func(output, reference string) float64) Scorer {
	return Func(func(_ context.Context, c Case) (Result, error) {
		if strings.TrimSpace(c.Reference) == "" {
			return Result{Unscored: true, Feedback: "There is no reference to compare with."}, nil
		}
		if want, ok := wholeNumber(c.Reference); ok {
			if got, _ := wholeNumber(c.Output); got == want {
				return Result{Score: 1}, nil
			} else if got != "" || !holdsNumber(c.Output, want) {
				return Result{Feedback: "The answer must be the number " + want + "."}, nil
			}
		}
		result := Result{Score: measure(c.Output, c.Reference)}
		if result.Score < 1 {
			result.Feedback = difference(split(c.Output), split(c.Reference))
		}
		return result, nil
	})
}

func difference(got, want []string) string {
	const limit = 160
	var faults []string
	if missing := without(want, got); len(missing) > 0 {
		faults = append(faults, "Missing words: "+excerpt(strings.Join(missing, ", "), limit)+".")
	}
	if extra := without(got, want); len(extra) > 0 {
		faults = append(faults, "Words that do not belong: "+excerpt(strings.Join(extra, ", "), limit)+".")
	}
	switch {
	case len(faults) > 0:
		return strings.Join(faults, " ")
	case len(got) == 0:
		return "The answer has no words."
	}
	return "The words are right, but in the wrong order."
}

func f1(shared, got, want int) float64 {
	if shared == 0 {
		return 0
	}
	return 2 * float64(shared) / float64(got+want)
}

// longestCommon returns the length of the longest common subsequence of a and b.
func longestCommon(a, b []string) int {
	above, row := make([]int, len(b)+1), make([]int, len(b)+1)
	for _, x := range a {
		for j, y := range b {
			if x == y {
				row[j+1] = above[j] + 1
			} else {
				row[j+1] = max(row[j], above[j+1])
			}
		}
		above, row = row, above
	}
	return above[len(b)]
}

func chrF(output, reference string) float64 {
	const longest, betaSquared = 6, 4
	var precision, recall, orders float64
	for n := 1; n <= longest; n++ {
		got, want := characterRuns(output, n), characterRuns(reference, n)
		if len(got) == 0 || len(want) == 0 {
			break
		}
		shared := float64(len(got) - len(without(got, want)))
		precision += shared / float64(len(got))
		recall += shared / float64(len(want))
		orders++
	}
	if precision == 0 {
		return 0
	}
	precision, recall = precision/orders, recall/orders
	return (1 + betaSquared) * precision * recall / (betaSquared*precision + recall)
}

// characterRuns returns every run of n characters in s, spaces left out.
func characterRuns(s string, n int) []string {
	s = strings.Join(strings.Fields(norm.NFC.String(s)), "")
	var starts []int
	for i := range s {
		starts = append(starts, i)
	}
	starts = append(starts, len(s))
	var runs []string
	for i := 0; i+n < len(starts); i++ {
		runs = append(runs, s[starts[i]:starts[i+n]])
	}
	return runs
}
