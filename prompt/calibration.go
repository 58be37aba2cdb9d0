package prompt

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/llm"
)

// A Calibration is a logistic regression that turns the probabilities of a reply's
// first tokens into probabilities of classes. It holds only for the model that
// it was fitted on.
//
// Each of the likeliest tokens at a place is trimmed and put in lower case. Its
// feature is its log probability less the lowest at that place; of equal tokens
// the largest counts. A class's logit is its Bias plus its weights times the
// features, and a softmax gives the probabilities.
type Calibration struct {
	// Model and Digest name that model.
	Model  string `json:"model,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Tokens is how many of the reply's tokens are read.
	Tokens  int     `json:"tokens"`
	Classes []Class `json:"classes"`
	// Retrieved weighs a class's share of the examples retrieved for the input.
	Retrieved float64 `json:"retrieved,omitempty"`
	// Grades takes the place of the classes where the labels are grades.
	Grades *GradeFit `json:"grades,omitempty"`
}

// A Class holds one class's part of a [Calibration].
type Class struct {
	Name string  `json:"name"`
	Bias float64 `json:"bias"`
	// Shift is added to the class's log probability when the answer is chosen,
	// but not to its confidence. It favours rare classes where the metric does.
	Shift float64 `json:"shift,omitempty"`
	// Tokens weighs the model's likeliest tokens.
	Tokens map[string]float64 `json:"tokens,omitempty"`
	// Words weighs the input's own words, in a blended calibration.
	Words map[string]float64 `json:"words,omitempty"`
}

// calibrationPart is the labels' calibration, and those of the fields' presence.
var calibrationPart = part{
	in:     func(p Prompt) bool { _, _, ok := p.FittedOn(); return ok },
	remove: func(p *Prompt) { *p = p.Uncalibrated() },
	check: func(p Prompt) error {
		if p.Calibration == nil {
			return nil
		}
		if p.Shape() == FieldValues {
			return errors.New("its calibration chooses a label, but it asks for fields")
		}
		names := p.LabelNames()
		for _, class := range p.Calibration.Classes {
			if len(names) > 0 && class.Name != "" && !slices.Contains(names, class.Name) {
				return fmt.Errorf("its calibration can answer %q, which is not one of its labels", class.Name)
			}
		}
		return nil
	},
	lines: func(p Prompt) (lines []Part) {
		for _, field := range p.Fields {
			if field.Presence != nil {
				lines = append(lines, Part{"presence of " + field.Name, field.Presence.describe()})
			}
		}
		if p.Calibration != nil {
			lines = append(lines, Part{"calibration", p.Calibration.describe()})
		}
		return lines
	},
	loss:        "the calibration",
	media:       []Medium{AsRequests, AsConversation},
	fitsReplies: true,
	wrap: func(p Prompt, inner protocol) protocol {
		if p.Calibration == nil || p.Calibration.Grades != nil {
			return inner
		}
		return calibrated{inner, p.Calibration}
	},
}

func (c *Calibration) describe() string {
	var tokens, words int
	for _, class := range c.Classes {
		tokens, words = tokens+len(class.Tokens), words+len(class.Words)
	}
	text := say.Count(tokens, "token weight")
	if words > 0 {
		text += " and " + say.Count(words, "word weight")
	}
	if c.Grades != nil {
		text = c.Grades.describe()
	}
	if c.Model != "" {
		text += " fitted on " + c.Model
	}
	return text + fingerprint(c)
}

// calibrated asks for a label's first tokens with no schema, and reads their probabilities.
type calibrated struct {
	protocol
	*Calibration
}

func (calibrated) example(_ int, e Example) (suffix, answer string) { return "", e.Answer }

func (s calibrated) queries(*input) []query {
	return []query{{maxTokens: max(s.Tokens, 1), topLogprobs: features.TopLogprobs}}
}

const problemNotFitted = "the calibration has no classes"

func (s calibrated) read(in *input, replies []llm.Reply) reading {
	d, logits := s.decide(in, replies[0])
	if len(logits) == 0 {
		return unusable(replies[0], problemNotFitted)
	}
	return reading{Answer: labelAnswer(d), logits: logits}
}

// decide chooses a class, and returns each one's logit. There are none if the reply has no log probabilities.
func (c *Calibration) decide(in *input, reply llm.Reply) (evidence.Decision, map[string]float64) {
	tokens := features.Tokens(reply, c.Tokens)
	if len(tokens) == 0 || len(c.Classes) == 0 {
		return evidence.Decision{}, nil
	}
	var words []features.Feature
	if slices.ContainsFunc(c.Classes, func(k Class) bool { return len(k.Words) > 0 }) {
		words = features.Words(in.text)
	}
	o, logits := evidence.Opinion{Source: evidence.Reply}, map[string]float64{}
	var shifts []float64
	for _, k := range c.Classes {
		logits[k.Name] = k.Bias + features.Dot(tokens, k.Tokens) + features.Dot(words, k.Words) + c.Retrieved*in.shares[k.Name]
		o.Options, o.Logits, shifts = append(o.Options, k.Name), append(o.Logits, logits[k.Name]), append(shifts, k.Shift)
	}
	return evidence.Decide([]evidence.Opinion{o}, map[string]float64{evidence.Reply: 1}, shifts), logits
}

// FittedOn returns the name and digest of the model that the prompt's
// calibrations were fitted on, and whether it has any.
func (p Prompt) FittedOn() (model, digest string, ok bool) {
	c := p.Calibration
	for _, field := range p.Fields {
		if c == nil {
			c = field.Presence
		}
	}
	if c == nil {
		return "", "", false
	}
	return c.Model, c.Digest, true
}

// Uncalibrated returns the prompt without what was fitted on a model's replies, to
// run on another model: its calibrations, and its stages if any of them asks a model.
func (p Prompt) Uncalibrated() Prompt {
	if slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.Name != StageFitted }) {
		p.Sources, p.Stages, p.ErrorLimit = nil, nil, nil
	}
	p.Calibration = nil
	p.Fields = append([]Field(nil), p.Fields...)
	for i := range p.Fields {
		p.Fields[i].Presence = nil
	}
	return p
}
