package prompt

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence"
)

// The names of stages, in the order in which a prompt can have them.
const (
	// StageFitted answers from the sources alone, with no chat call.
	StageFitted = "fitted"
	// StageModel asks the model.
	StageModel = "model"
	// StageReasoned has the model reason before it answers, with no examples.
	StageReasoned = "reasoned"
	// StageEscalated asks another, larger model on the same server.
	StageEscalated = "escalated"
)

// A Stage is one try at the answer. What it is not sure of goes on to the next.
type Stage struct {
	Name string `json:"name"`
	// Model names the model of an escalated stage, and ReasonTokens limits the
	// reasoning of a reasoned one. Calibration reads the replies of either.
	Model        string       `json:"model,omitempty"`
	ReasonTokens int          `json:"reason_tokens,omitempty"`
	Calibration  *Calibration `json:"calibration,omitempty"`
	// Digest is that of the model whose replies the stacks were fitted on. On any other, the stage's answers are unsure.
	Digest string `json:"digest,omitempty"`
	// Stacks has one for the label, or one for each field that has a source.
	Stacks []Stack `json:"stacks"`
}

// A Stack joins the evidence about the label, or about one field, by a weighted sum of logits.
type Stack struct {
	Field string `json:"field,omitempty"`
	// Weights are by the kind of source. The model's is under "reply".
	Weights map[string]float64 `json:"weights"`
	// Biases are for an answer of several labels or items, each of which is taken if its
	// log odds, with its bias and shift, are above zero. One value stands for all.
	Biases []float64 `json:"biases,omitempty"`
	// Shifts, if any, are as [Class.Shift] for each label.
	Shifts []float64 `json:"shifts,omitempty"`
	// MinConfidence is the confidence from which later stages are not asked.
	MinConfidence float64 `json:"min_confidence,omitempty"`
}

var stagesPart = part{
	in:     func(p Prompt) bool { return len(p.Sources)+len(p.Stages) > 0 || p.ErrorLimit != nil },
	remove: func(p *Prompt) { p.Sources, p.Stages, p.ErrorLimit = nil, nil, nil },
	check:  checkStages,
	lines: func(p Prompt) (lines []Part) {
		for _, source := range p.Sources {
			lines = append(lines, source.describe())
		}
		for _, stage := range p.Stages {
			lines = append(lines, Part{"stage " + stage.Name, stage.describe()})
		}
		if l := p.ErrorLimit; p.NeverSure() {
			lines = append(lines, Part{"unsure", fmt.Sprintf("every answer, since an error rate of %v could not be promised", l.Rate)})
		} else if l != nil {
			lines = append(lines, Part{"unsure", fmt.Sprintf("below a confidence of %.4f, for an error rate of at most %v", l.MinConfidence, l.Rate)})
		}
		return lines
	},
	format: 2,
	loss:   "the stages, which join the model with evidence fitted on your rows and mark answers as unsure",
}

// digestsPart ties stages to their models' weights. It goes wherever the stages go.
var digestsPart = part{
	in: func(p Prompt) bool {
		return slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.Digest != "" })
	},
	format: 3,
	media:  everyMedium,
}

func checkStages(p Prompt) error {
	if len(p.Stages) == 0 || p.Shape() == FreeText {
		return errors.New("sources and an error limit need stages, and stages need labels or fields")
	}
	order := []string{StageFitted, StageModel, StageReasoned, StageEscalated}
	for _, stage := range p.Stages {
		at := slices.Index(order, stage.Name)
		if at < 0 || (stage.Name == StageEscalated) != (stage.Model != "") || (stage.Name == StageReasoned) != (stage.ReasonTokens > 0) {
			return fmt.Errorf("its stage %q is unknown, out of order, or wrong about its model or its reasoning", stage.Name)
		}
		order = order[at+1:]
		if slices.ContainsFunc(stage.Stacks, func(s Stack) bool { return (len(s.Biases) > 0) != (p.Multilabel || p.field(s.Field).isList()) }) {
			return fmt.Errorf("its stage %q is for another shape of answer", stage.Name)
		}
	}
	return nil
}

// AsksModel reports whether any stage asks the model that the prompt is tuned for.
func (p Prompt) AsksModel() bool {
	return len(p.Stages) == 0 || slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.Name == StageModel })
}

// NeedsNoChat reports whether the sources answer every row, so that no chat model is asked at any stage.
func (p Prompt) NeedsNoChat() bool { return len(p.Stages) == 1 && p.Stages[0].Name == StageFitted }

func (s Stack) decide(opinions []evidence.Opinion) evidence.Decision {
	if len(s.Biases) > 0 {
		return evidence.DecideEach(opinions, s.Weights, s.Biases, s.Shifts)
	}
	return evidence.Decide(opinions, s.Weights, s.Shifts)
}

func (s Stage) describe() string {
	var stacks []string
	for _, stack := range s.Stacks {
		var terms []string
		for _, name := range slices.Sorted(maps.Keys(stack.Weights)) {
			terms = append(terms, fmt.Sprintf("%.2f × %s", stack.Weights[name], name))
		}
		text := strings.Join(terms, " + ")
		if stack.Field != "" {
			text = stack.Field + " by " + text
		}
		if stack.MinConfidence > 0 {
			text += fmt.Sprintf(", from a confidence of %.2f", stack.MinConfidence)
		}
		stacks = append(stacks, text)
	}
	if s.ReasonTokens > 0 {
		stacks = slices.Insert(stacks, 0, fmt.Sprintf("reasons in at most %d tokens", s.ReasonTokens))
	}
	if s.Model != "" {
		stacks = slices.Insert(stacks, 0, "asks "+s.Model)
	}
	return strings.Join(stacks, "; ") + fingerprint(s)
}

// questionNames returns what the prompt has to decide: its fields, or "" for its label or text.
func (p Prompt) questionNames() []string {
	if p.Shape() == FieldValues {
		return p.FieldNames()
	}
	return []string{""}
}
