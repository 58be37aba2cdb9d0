package train

import (
	"math"
	"strings"
	"unicode"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"gonum.org/v1/gonum/floats"
)

// labelLosses returns the log loss of each outcome of a prompt that has no calibration, from the
// probabilities of the tokens in which it wrote its label. A model is far too sure of those, so they
// get the temperature that suits them best. With centre, each label also loses its bias, as in a calibration.
func labelLosses(p prompt.Prompt, outcomes []measure.Outcome, replies [][]llm.Reply, centre bool) (best []float64) {
	labels := p.LabelNames()
	logits, mean := make([][]float64, len(outcomes)), make([]float64, len(labels))
	for i, o := range outcomes {
		if given := prompts.LabelIndex(labels, o.Answer.Label); given >= 0 && len(replies[i]) > 0 {
			logits[i] = labelLogits(replies[i][len(replies[i])-1].Tokens, labels, given, p.AnswerField != "")
			floats.AddScaled(mean, 1/float64(len(outcomes)), logits[i])
		}
	}
	for _, temperature := range []float64{1, 2, 4, 8} {
		losses := make([]float64, len(outcomes))
		for i, o := range outcomes {
			want := prompts.LabelIndex(labels, o.Row.Want[dataset.Answer])
			if losses[i] = measure.LogLoss(0); logits[i] == nil || want < 0 {
				continue
			}
			scaled := floats.ScaleTo(make([]float64, len(labels)), 1/temperature, logits[i])
			if centre {
				floats.AddScaled(scaled, -1/temperature, mean)
			}
			losses[i] = measure.LogLoss(math.Exp(scaled[want] - floats.LogSumExp(scaled)))
		}
		if best == nil || floats.Sum(losses) < floats.Sum(best) {
			best = losses
		}
	}
	return best
}

// labelLogits returns each label's log odds against the one that a reply's tokens spell, first or last.
// They are read at the token where the two part ways. A label that is not among the alternatives there gets the floor.
func labelLogits(tokens []llm.Token, labels []string, given int, last bool) []float64 {
	const floor = -16
	logits := make([]float64, len(labels))
	floats.AddConst(floor, logits)
	logits[given] = 0
	var reply string
	for _, token := range tokens {
		reply += strings.ToLower(token.Text)
	}
	answer := strings.ToLower(labels[given])
	start := strings.Index(reply, answer)
	if last {
		start = strings.LastIndex(reply, answer)
	}
	if start < 0 {
		return logits
	}
	end := 0
	for _, token := range tokens {
		from := end
		if end += len(strings.ToLower(token.Text)); end <= start || from >= start+len(answer) {
			continue
		}
		written, next := answer[:max(0, from-start)], answer[:min(len(answer), end-start)]
		own := max(probabilityOf(answer, written, token.Top), math.Exp(token.Logprob))
		for i, label := range labels {
			if label = strings.ToLower(label); i != given && strings.HasPrefix(label, written) && !strings.HasPrefix(label, next) && own > 0 {
				logits[i] = max(floor, math.Log(probabilityOf(label, written, token.Top)/own))
			}
		}
	}
	return logits
}

// probabilityOf sums the probabilities of the tokens that would carry a label on from its start, which has been written.
func probabilityOf(label, written string, tokens []llm.Token) (sum float64) {
	rest := label[len(written):]
	for _, token := range tokens {
		text := strings.ToLower(token.Text)
		if written == "" {
			text = strings.TrimLeft(text, " \"'[*")
		}
		after, whole := strings.CutPrefix(text, rest)
		if text != "" && (strings.HasPrefix(rest, text) || whole && !strings.ContainsFunc(after, unicode.IsLetter)) {
			sum += math.Exp(token.Logprob)
		}
	}
	return sum
}
