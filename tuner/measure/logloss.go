package measure

import (
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
)

// LogLoss returns the loss of giving the right answer a probability. The floor keeps one wrong label from deciding a race.
func LogLoss(probability float64) float64 { return -math.Log(max(probability, 0.01)) }

// BinaryLogLoss returns the loss of giving a probability to something that is wanted, or is not.
func BinaryLogLoss(probability float64, wanted bool) float64 {
	if wanted {
		return LogLoss(probability)
	}
	return LogLoss(1 - probability)
}

// rowLogLoss returns the loss of an answer's probabilities: that of the right label, or where a row can have several, that of each.
func rowLogLoss(o Outcome) (loss float64) {
	for _, likely := range o.Answer.Top {
		if o.Answer.Labels != nil {
			loss += BinaryLogLoss(likely.Probability, o.Counts[likely.Label].Wanted > 0)
		} else if strings.EqualFold(likely.Label, o.Row.Want[dataset.Answer]) {
			return LogLoss(likely.Probability)
		}
	}
	if o.Answer.Labels == nil {
		return LogLoss(0)
	}
	return loss
}

// ByLogLoss compares two prompts by the probabilities that they gave the right
// labels, if both gave any. On a hundred rows that shows gains that accuracy cannot.
func ByLogLoss(before, after []Outcome) (pair Pairing, ok bool) {
	hasTop := func(o Outcome) bool { return o.Answer.Top != nil }
	if !slices.ContainsFunc(before, hasTop) || !slices.ContainsFunc(after, hasTop) {
		return pair, false
	}
	for i := range after {
		pair.gains = append(pair.gains, rowLogLoss(before[i])-rowLogLoss(after[i]))
	}
	pair.Gain, pair.SE = stats.MeanSE(pair.gains)
	return pair, true
}
