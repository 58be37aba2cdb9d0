// Package grade reads ordered grades, be they numbers or words.
package grade

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
)

// A Scale is some grades, the lowest first. If all are numbers, those are their values, and else their places are.
type Scale struct {
	Names  []string
	Values []float64
	// Numeric reports that the names are numbers.
	Numeric bool
}

// NewScale returns the scale of some grades that are in order.
func NewScale(names []string) Scale {
	s := Scale{Names: names, Values: make([]float64, len(names)), Numeric: len(names) > 0}
	for i := 0; s.Numeric && i < len(names); i++ {
		s.Values[i], _, s.Numeric = Number(names[i])
	}
	for i := 0; !s.Numeric && i < len(names); i++ {
		s.Values[i] = float64(i)
	}
	return s
}

// Ascends reports whether there are at least two grades, each higher than the one before.
func (s Scale) Ascends() bool {
	return len(s.Values) > 1 && slices.IsSorted(s.Values) && len(slices.Compact(slices.Clone(s.Values))) == len(s.Values)
}

// Value returns that of a grade. On a scale of numbers, any number has one.
func (s Scale) Value(text string) (float64, bool) {
	if s.Numeric {
		v, _, ok := Number(text)
		return v, ok
	}
	at := slices.IndexFunc(s.Names, func(name string) bool { return Fold(name) == Fold(text) })
	return float64(at), at >= 0
}

// Low and High return the values of the scale's ends.
func (s Scale) Low() float64  { return s.Values[0] }
func (s Scale) High() float64 { return s.Values[len(s.Values)-1] }

// Share returns how far up the scale a value lies, from 0 to 1.
func (s Scale) Share(v float64) float64 { return min(1, max(0, (v-s.Low())/(s.High()-s.Low()))) }

// Nearest returns the place of the grade that is nearest to a value.
func (s Scale) Nearest(v float64) int {
	at, _ := slices.BinarySearch(s.Values, v)
	if at == len(s.Values) || at > 0 && v-s.Values[at-1] < s.Values[at]-v {
		at--
	}
	return at
}

// Round returns the grade that is nearest to a written one, or "" if that has no value.
func (s Scale) Round(text string) string {
	if v, ok := s.Value(text); ok {
		return s.Names[s.Nearest(v)]
	}
	return ""
}

// Write returns a number with no more digits than it needs, and at most six after the point.
func Write(v float64) string { return strconv.FormatFloat(math.Round(v*1e6)/1e6+0, 'f', -1, 64) }

var (
	written = regexp.MustCompile(`(?i)^([-+–]?[\d.,]*\d)(?:\s*(?:/|out of)\s*(\d+))?\s*(?:%|stars?|points?|pts|[★⭐]|[-–—:=]\s*(\pL[\pL ]{0,30})|\((\pL[\pL ]{0,30})\))?\.?$`)
	stars   = regexp.MustCompile(`^[★⭐]+☆*$`)
)

// Number reads a grade such as 4, 3,5, 4/5, 80%, "4 stars" or "4 - good". It also returns the 5 of 4/5, or "".
func Number(text string) (v float64, outOf string, ok bool) {
	text = value.ASCIIDigits(strings.TrimSpace(strings.ReplaceAll(text, "\ufe0f", "")))
	if stars.MatchString(text) {
		return float64(strings.Count(text, "★") + strings.Count(text, "⭐")), "", true
	}
	m := written.FindStringSubmatch(text)
	if m == nil {
		return 0, "", false
	}
	// No grade runs into thousands, so a comma is a decimal point.
	v, err := strconv.ParseFloat(strings.NewReplacer(",", ".", "–", "-").Replace(m[1]), 64)
	return v, m[2], err == nil && math.Abs(v) < 1e9
}

// Words returns the "good" of a grade such as "4 - good", or "".
func Words(text string) string {
	if m := written.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		return m[3] + m[4]
	}
	return ""
}

// BestFirst reports whether the words of some numbered grades put the first above the last, as in "1 - excellent" to "5 - poor".
func BestFirst(names []string) bool {
	first, last := Words(names[0]), Words(names[len(names)-1])
	ordered, ok := InOrder([]string{first, last})
	return ok && ordered[0] == last
}

// Fold makes case, spacing and underscores in a grade count for nothing.
func Fold(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.NewReplacer("_", " ", "−", "-").Replace(text))), " ")
}

// usual holds the scales of words that need no explaining, each from its lowest. Words between bars are of one rank.
var usual = []string{
	"terrible|awful, very bad|very poor, bad|poor, below average, fair|ok|okay|average|acceptable|neutral, above average, good, very good, great, excellent, perfect|outstanding",
	"none, very low, low, medium|moderate|mid, high, very high, critical",
	"strongly disagree, disagree, somewhat disagree, neutral, somewhat agree, agree, strongly agree",
	"very negative, negative, neutral, positive, very positive",
	"very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
	"never, rarely, sometimes, often, always",
	"fail|failed|no|false|incorrect|wrong|bad|reject|rejected|unhelpful|not helpful|irrelevant|unacceptable|👎, partial|partly|partially|partially correct|partly correct|borderline|somewhat, " +
		"pass|passed|yes|true|correct|right|good|ok|accept|accepted|helpful|relevant|acceptable|👍",
	"f, e, d-, d, d+, c-, c, c+, b-, b, b+, a-, a, a+",
	"zero, one, two, three, four, five, six, seven, eight, nine, ten",
}

// InOrder sorts distinct grades from the lowest, if they are numbers or the words of a usual scale.
func InOrder(names []string) ([]string, bool) {
	ranks := []func(string) (float64, bool){func(name string) (float64, bool) { v, _, ok := Number(name); return v, ok }}
	for _, scale := range usual {
		steps := strings.Split(scale, ", ")
		ranks = append(ranks, func(name string) (float64, bool) {
			at := slices.IndexFunc(steps, func(step string) bool { return slices.Contains(strings.Split(step, "|"), Fold(name)) })
			return float64(at), at >= 0
		})
	}
	for _, rank := range ranks {
		values, taken := map[string]float64{}, map[float64]bool{}
		for _, name := range names {
			if v, ok := rank(name); ok {
				values[name], taken[v] = v, true
			}
		}
		if len(taken) == len(names) {
			return slices.SortedFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(values[a], values[b]) }), true
		}
	}
	return nil, false
}

// MostSteps is the number of grades from which a model is asked to choose, at most: 0 to 10.
const MostSteps = 11

// Steps returns the grades that a model chooses from, given the numbers that people gave. If those are too
// many, they are round numbers that span them, and continuous is set: any number between them is a grade too.
func Steps(numbers []float64) (names []string, continuous bool) {
	distinct := slices.Compact(slices.Sorted(slices.Values(numbers)))
	low, high := distinct[0], distinct[len(distinct)-1]
	step := 1.0
	whole := !slices.ContainsFunc(distinct, func(v float64) bool { return v != math.Round(v) })
	if continuous = len(distinct) > MostSteps; !continuous && (!whole || high-low >= MostSteps) {
		for _, v := range distinct {
			names = append(names, Write(v))
		}
		return names, false
	}
	const slack = 1e-9
	if continuous {
		power := math.Pow(10, math.Floor(math.Log10((high-low)/(MostSteps-1))))
		for _, times := range []float64{1, 2, 10, 20} { // whole digits are the easiest to write
			if step = times * power; math.Ceil(high/step-slack)-math.Floor(low/step+slack) < MostSteps {
				break
			}
		}
	}
	for i := math.Floor(low/step + slack); i <= math.Ceil(high/step-slack); i++ {
		names = append(names, Write(i*step))
	}
	return names, continuous
}

// MeanError is the one metric of which less is better.
const MeanError = "mean_error"

// Merit returns a metric's score with the sign that makes more of it better. It undoes itself.
func Merit(metric string, score float64) float64 {
	if metric == MeanError {
		return 0 - score
	}
	return score
}
