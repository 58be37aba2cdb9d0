package evidence

import (
	"math"
	"slices"

	"github.com/prompttune/prompttune/internal/text/value"
)

// Where any number of a question's options can be right, an opinion's logits are
// each option's own log odds, and each option is taken or left by itself.

// Named returns the opinion of a model that named some answers. The options are
// those known to the other sources, and after them any answers that they lack.
func Named(answers, options []string) Opinion {
	o := Opinion{Source: Reply, Options: slices.Clone(options), Logits: make([]float64, len(options))}
	for _, answer := range answers {
		if i := Place(o.Options, answer); i >= 0 {
			o.Logits[i] = saidLogit
		} else {
			o.Options, o.Logits = append(o.Options, answer), append(o.Logits, saidLogit)
		}
	}
	return o
}

// Place returns the index of an option, as it is or else of an equal value, or -1.
func Place(options []string, option string) int {
	if i := slices.Index(options, option); i >= 0 {
		return i
	}
	key := value.Key(option)
	return slices.IndexFunc(options, func(other string) bool { return value.Key(other) == key })
}

// Sigmoid returns the probability that has some log odds.
func Sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

// DecideEach takes every option whose log odds, after its shift, are above zero.
// Biases and shifts have a value for each option, or one for all.
func DecideEach(opinions []Opinion, weights map[string]float64, biases, shifts []float64) Decision {
	novelty := noveltyOf(opinions)
	d := Decision{Options: Options(opinions), Taken: []bool{}, Unfamiliar: unfamiliar(opinions), whole: trust(novelty)}
	for i, logit := range Logits(opinions, weights) {
		logit += valueFor(biases, i)
		taken := logit+valueFor(shifts, i) > 0
		d.Probabilities, d.Taken = append(d.Probabilities, Sigmoid(logit)), append(d.Taken, taken)
		if !taken {
			logit = -logit
		}
		d.whole *= Sigmoid(logit)
	}
	return d
}

func valueFor(values []float64, option int) float64 {
	if len(values) == 0 {
		return 0
	}
	return values[min(option, len(values)-1)]
}

// Answers returns the options that [DecideEach] took.
func (d Decision) Answers() []string {
	answers := []string{}
	for i, taken := range d.Taken {
		if taken {
			answers = append(answers, d.Options[i])
		}
	}
	return answers
}
