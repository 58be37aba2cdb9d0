package evidence

import (
	"math"
	"slices"

	"github.com/prompttune/prompttune/internal/text/value"
)

// An Opinion is one source's logits for the options of a question, which is a
// prompt's label or one of its fields.
type Opinion struct {
	Source  string
	Options []string
	Logits  []float64
	// Unlisted, if set, is the logit of any other option.
	Unlisted *float64
	// Novelty is above zero for a row unlike those that the source was fitted on.
	Novelty float64
	Scope   Scope
	// Doubts holds the options that may be only a part of the number that the text gives.
	Doubts []Doubt
}

// add counts a logit for an option, which may have one already.
func (o *Opinion) add(option string, logit float64) {
	i := Place(o.Options, option)
	if i < 0 {
		o.Options, o.Logits = append(o.Options, option), append(o.Logits, logit)
		return
	}
	o.Logits[i] = max(o.Logits[i], logit) + math.Log1p(math.Exp(-math.Abs(o.Logits[i]-logit)))
}

// Respelled returns the opinion with each option as a function spells it. Options that become equal become one.
func (o Opinion) Respelled(spell func(string) string) Opinion {
	respelled := Opinion{Source: o.Source, Unlisted: o.Unlisted, Novelty: o.Novelty, Scope: o.Scope}
	for i, option := range o.Options {
		respelled.add(spell(option), o.Logits[i])
	}
	for _, doubt := range o.Doubts {
		respelled.Doubts = append(respelled.Doubts, Doubt{spell(doubt.Option), doubt.IfAmount})
	}
	return respelled
}

// saidLogit is the lead that a reply with no probabilities gives its answer.
const saidLogit = 3

// Said returns the opinion of a model that only named an answer. The options are
// those known to the other sources, among which a field's value may not be.
func Said(answer string, options []string) Opinion {
	return Named([]string{answer}, options)
}

// Options returns the options of some opinions on one question. Each opinion's are the first of them.
func Options(opinions []Opinion) (options []string) {
	for _, o := range opinions {
		if len(o.Options) > len(options) {
			options = o.Options
		}
	}
	return options
}

// Logit returns the logit of the i-th option. One that the source did not think of gets Unlisted, or else its lowest.
func (o *Opinion) Logit(i int) float64 {
	if i < len(o.Logits) {
		return o.Logits[i]
	}
	if o.Unlisted != nil {
		return *o.Unlisted
	}
	return slices.Min(o.Logits)
}

// A Decision is the option, or the options, that some opinions choose together.
type Decision struct {
	Options       []string
	Probabilities []float64
	Chosen        int
	// Taken, if not nil, marks any number of options in place of the one chosen, and
	// whole is the probability that exactly those are right.
	Taken []bool
	whole float64
	// Unfamiliar reports that the sources have seen no row like this one.
	Unfamiliar bool
}

// EvenOdds is the confidence below which an answer is likelier wrong than right, and so never sure.
const EvenOdds = 0.5

// Answer returns the chosen option, or a JSON list of those taken.
func (d Decision) Answer() string {
	if d.Taken != nil {
		return value.JSON(d.Answers())
	}
	return d.Options[d.Chosen]
}

// Confidence returns the probability that the answer is right.
func (d Decision) Confidence() float64 {
	if d.Taken != nil {
		return d.whole
	}
	return d.Probabilities[d.Chosen]
}

// Logits returns the weighted sum of the opinions' logits for each option.
func Logits(opinions []Opinion, weights map[string]float64) []float64 {
	logits := make([]float64, len(Options(opinions)))
	for _, o := range opinions {
		weight := weights[o.Source]
		for i := range logits {
			logits[i] += weight * o.Logit(i)
		}
	}
	return logits
}

// Decide weighs opinions by their sources. Shifts, if any, are added to the logits
// to choose an option, but not to its probability. The more novel the row, the
// nearer the probabilities are brought to even: a regression is surest far from its data.
func Decide(opinions []Opinion, weights map[string]float64, shifts []float64) Decision {
	logits := Logits(opinions, weights)
	d := Decision{Options: Options(opinions), Probabilities: make([]float64, len(logits))}
	var sum float64
	best, highest := math.Inf(-1), slices.Max(logits)
	for i, logit := range logits {
		d.Probabilities[i] = math.Exp(logit - highest)
		sum += d.Probabilities[i]
		if i < len(shifts) {
			logit += shifts[i]
		}
		if logit > best {
			d.Chosen, best = i, logit
		}
	}
	novelty := noveltyOf(opinions)
	d.Unfamiliar = unfamiliar(opinions)
	for i, p := range d.Probabilities {
		d.Probabilities[i] = trust(novelty)*p/sum + (1-trust(novelty))/float64(len(logits))
	}
	return d
}

// unfamiliar goes by the nearest row where a source knows it, since that is the better test. The
// sources' novelty on top of it would mark more ordinary rows than strange ones.
func unfamiliar(opinions []Opinion) bool {
	for _, o := range opinions {
		if o.Scope != Unchecked {
			return o.Scope == OutOfScope
		}
	}
	return noveltyOf(opinions) > 0
}

func noveltyOf(opinions []Opinion) (novelty float64) {
	for _, o := range opinions {
		novelty = max(novelty, o.Novelty)
	}
	return novelty
}

func trust(novelty float64) float64 { return math.Exp(-2 * novelty) }
