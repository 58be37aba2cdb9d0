package prompt

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/modelinfo"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// An ErrorLimit marks as unsure all but the answers that keep within an error rate.
type ErrorLimit struct {
	// Rate is the largest share of the other answers that may be wrong.
	Rate float64 `json:"rate"`
	// MinConfidence is the confidence below which an answer is unsure. Above 1, all are.
	MinConfidence float64 `json:"min_confidence"`
}

// CanBeUnsure reports whether any of the prompt's answers can be marked unsure, or come from a stage other than [StageModel].
func (p Prompt) CanBeUnsure() bool {
	return len(p.Stages) > 0 || p.Reasons() || calibrationPart.in(p) || figuresPart.in(p)
}

// NeverSure reports whether the prompt's [ErrorLimit] marks every answer as unsure,
// because the rows that it was tuned on could not promise the rate asked for.
func (p Prompt) NeverSure() bool { return p.ErrorLimit != nil && p.ErrorLimit.MinConfidence > 1 }

// tooLow reports whether an answer's confidence is too low for it to pass as sure. It is nil if nothing was fitted to tell.
func (p Prompt) tooLow(confidence *float64) bool {
	if confidence == nil {
		return p.ErrorLimit != nil && p.ErrorLimit.MinConfidence > 0
	}
	// The very grade is often less likely than not, though one near it is all but certain.
	return *confidence < evidence.EvenOdds && !p.Graded || p.ErrorLimit != nil && *confidence < p.ErrorLimit.MinConfidence
}

// doubts reports whether a field's value is only a guess: it is what is left of the model's after a part was
// dropped, or it is a number that a tagger may have read in part and that the model did not give too.
func (f Field) doubts(v string, said reading, opinions []evidence.Opinion) bool {
	if own, asked := said.Fields[f.Name]; asked && value.Equal(own, v) {
		return slices.Contains(said.dropped, f.Name)
	}
	return evidence.Doubted(f.valueType(), v, opinions)
}

// checkModel compares a model with the one whose replies the stage was fitted on. It fails if the stage
// was calibrated on a model of another name, and returns a warning if only the weights differ.
func (s stage) checkModel(ctx context.Context, model llm.Model) (warning string, err error) {
	name, digest, _ := s.chat.prompt.FittedOn()
	if digest = cmp.Or(digest, s.Digest); name == "" && digest == "" {
		return "", nil
	}
	switch now, err := modelinfo.Of(ctx, model); {
	case err != nil || now == llm.Info{} || digest != "" && digest == now.Digest:
		return "", err
	case name != "" && now.Name != "" && modelname.Key(name) != modelname.Key(now.Name):
		return "", fmt.Errorf("%w: the prompt was calibrated on %s, not on %s; tune it for this model, or run its Uncalibrated form", ErrOtherModel, name, now.Name)
	case digest != "":
		return cmp.Or(now.Name, "the model") + " has changed since this prompt was tuned on it, so its answers are marked unsure: tune the prompt again", nil
	}
	return "", nil
}
