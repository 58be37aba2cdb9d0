// Package fit fits the calibrations, sources and stacks that package prompt runs.
package fit

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
	"gonum.org/v1/gonum/floats"
)

// A Sample is the evidence about one row, and its right class.
type Sample struct {
	Class int
	// Group is shared by near-duplicates.
	Group  int
	Tokens []features.Feature
	// Retrieved holds each class's share of the examples retrieved for the row, or is nil.
	Retrieved []float64
}

// A Problem describes a calibration to fit.
type Problem struct {
	// Classes are the classes' names, as the model would write them.
	Classes []string
	Samples []Sample
	// Objective scores the classes chosen for Samples. Nil means accuracy.
	Objective func(chosen []int) float64
}

const innerFolds = 4

// retrievedScale brings a share into the range of a logit.
const retrievedScale = 4

// A setup is one way to fit the tokens.
type setup struct {
	// strength is the penalty on a class's weights. At infinity it has none, only a bias.
	strength float64
	// ownToken starts each class from the token that stands for it. That makes up
	// for few rows a class, and holds a fit back where there are more.
	ownToken bool
}

// setups are those among which cross-validation chooses, the simplest first.
var setups = []setup{{math.Inf(1), true}, {12, true}, {3, false}}

// fewRows is the number of rows below which only the simplest model is fitted.
const fewRows = 24

// Calibration fits a regression over the tokens. A second regression on its out-of-fold
// logits scales it, which is also what
// makes the confidence mean what it says. All is folded into one set of weights.
// It also returns each sample's logits from fits that did not see it.
func Calibration(ctx context.Context, p Problem) (c prompt.Calibration, outOfFold [][]float64, err error) {
	k := len(p.Classes)
	classes, folds := innerSplit(p.Samples)

	var others []estimate
	if len(p.Samples) > 0 && p.Samples[0].Retrieved != nil {
		retrieved := estimate{name: "retrieved"}
		for _, s := range p.Samples {
			retrieved.logits = append(retrieved.logits, floats.ScaleTo(make([]float64, k), retrievedScale, s.Retrieved))
		}
		others = append(others, retrieved)
	}
	tokenModel, own, best := fitTokens(ctx, p, classes, folds, others)

	c = prompt.Calibration{Classes: make([]prompt.Class, k), Retrieved: round(best.weights["retrieved"] * retrievedScale)}
	shifts := bestShifts(ctx, k, classes, best.logits, p.Objective)
	for i, name := range p.Classes {
		tokens := tokenModel.weights(i, best.weights["tokens"])
		if token, ok := own[i]; ok {
			tokens[token] = round(tokens[token] + best.weights["tokens"]*tokenModel.shared[0])
		}
		bias := best.bias[i] + best.weights["tokens"]*tokenModel.bias[i]
		c.Classes[i] = prompt.Class{Name: name, Bias: round(bias), Shift: round(shifts[i]), Tokens: tokens}
	}
	return c, best.logits, context.Cause(ctx)
}

// innerSplit returns the class and the inner fold of each sample.
func innerSplit(samples []Sample) (classes, folds []int) {
	classes, groups := make([]int, len(samples)), make([]int, len(samples))
	for i, s := range samples {
		classes[i], groups[i] = s.Class, s.Group
	}
	return classes, Folds(classes, groups, innerFolds)
}

// fitTokens fits the setup whose stack does best out of fold. It returns that
// stack too, and the classes' own tokens if the setup uses them.
func fitTokens(ctx context.Context, p Problem, classes, folds []int, others []estimate) (m model, own map[int]string, best stack) {
	k, found := len(p.Classes), ownTokens(p.Classes, p.Samples)
	var chosen regression
	for i, l := range setups {
		if i > 0 && len(p.Samples) < fewRows {
			break
		}
		var tokens map[int]string
		if l.ownToken {
			tokens = found
		}
		r := regression{classes: k, strength: l.strength, minRows: 2, prior: []float64{1}}
		first := estimate{"tokens", r.outOfFold(ctx, tokenPoints(k, p.Samples, tokens), folds), 1}
		if s := fitStack(ctx, k, classes, append([]estimate{first}, others...)); i == 0 || s.loss < best.loss {
			chosen, own, best = r, tokens, s
		}
	}
	return chosen.fit(ctx, tokenPoints(k, p.Samples, own)), own, best
}

func tokenPoints(classes int, samples []Sample, ownTokens map[int]string) []point {
	points := make([]point, len(samples))
	for i, s := range samples {
		own := make([]float64, classes)
		for class, token := range ownTokens {
			if at, ok := slices.BinarySearchFunc(s.Tokens, token, func(f features.Feature, name string) int { return strings.Compare(f.Name, name) }); ok {
				own[class] = s.Tokens[at].Value
			}
		}
		points[i] = point{class: s.Class, own: s.Tokens, shared: [][]float64{own}}
	}
	return points
}

// ownTokens returns, for each class that has one, the token that best stands for
// it: one that starts a word of its name, is often likely, and fits few other
// classes. It lets a fit start from what the model already knows.
func ownTokens(names []string, samples []Sample) map[int]string {
	mass := map[string]float64{}
	for _, s := range samples {
		for _, f := range s.Tokens {
			mass[f.Name] += f.Value
		}
	}
	starts, sharers := make([][]string, len(names)), map[string]float64{}
	for class, name := range names {
		for _, word := range append(words.OfName(name), strings.ToLower(name)) {
			for end := 1; end <= len(word); end++ {
				if mass[word[:end]] > 0 && !slices.Contains(starts[class], word[:end]) {
					starts[class] = append(starts[class], word[:end])
					sharers[word[:end]]++
				}
			}
		}
	}
	worth := func(token string) float64 { return mass[token] / (sharers[token] * sharers[token] * sharers[token]) }
	own := map[int]string{}
	for class, tokens := range starts {
		for i, token := range tokens {
			if i == 0 || worth(token) > worth(own[class]) {
				own[class] = token
			}
		}
	}
	return own
}

// weights returns a class's own weights times factor, without those too small to matter.
func (m model) weights(class int, factor float64) map[string]float64 {
	const negligible = 0.03
	var largest float64
	for _, w := range m.own {
		largest = max(largest, math.Abs(w[class]))
	}
	weights := map[string]float64{}
	for name, w := range m.own {
		if v := round(w[class] * factor); v != 0 && math.Abs(w[class]) >= negligible*largest {
			weights[name] = v
		}
	}
	return weights
}

// round keeps a stored calibration short and readable.
func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }
