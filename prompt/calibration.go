package prompt

// A Calibration is a fitted layer that turns the probabilities of a reply's
// first tokens into probabilities of classes. It holds only for the model that
// it was fitted on.
type Calibration struct {
	// Model and Digest name that model.
	Model  string `json:"model,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Tokens is how many of the reply's tokens are read.
	Tokens  int     `json:"tokens"`
	Classes []Class `json:"classes"`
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

// Uncalibrated returns the prompt without its calibrations, to run on another model.
func (p Prompt) Uncalibrated() Prompt {
	p.Calibration = nil
	p.Fields = append([]Field(nil), p.Fields...)
	for i := range p.Fields {
		p.Fields[i].Presence = nil
	}
	return p
}
