package prompt

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/llm"
)

// An Answer is what a prompt read from a model's replies.
type Answer struct {
	// Text is the reply without the model's thinking. A calibrated prompt gives
	// the label, one that asks per field or has dropped a value gives the fields as JSON, and one that
	// cuts gives the rest of the input. If tools were called, it is the calls as JSON.
	Text  string `json:"text"`
	Label string `json:"label,omitempty"`
	// Labels holds those of a multilabel prompt that apply, in the prompt's order. It may be empty, but is not nil.
	Labels []string `json:"labels,omitzero"`
	// Confidence is the probability that Label, or all of Labels or Fields, is right. It is
	// nil where nothing was fitted to tell.
	Confidence *float64 `json:"confidence,omitempty"`
	// Top holds the five likeliest labels, where there is a confidence. A multilabel prompt gives all, each with its own probability.
	Top []Likely `json:"top,omitempty"`
	// Fields has a value for each field: "" if it is absent, JSON if it is nested.
	Fields map[string]string `json:"fields,omitempty"`
	// ToolCalls holds the name and arguments of each call, if the prompt has tools. It may be empty, but is not nil.
	ToolCalls []llm.ToolCall `json:"tool_calls,omitzero"`
	// Offsets says where the values of verbatim fields stand in the inputs.
	Offsets map[string][]Offset `json:"offsets,omitempty"`
	// Reply is the whole reply, where the prompt has a format of its own.
	Reply string `json:"reply,omitempty"`
	// Reason is what the model wrote before it answered, where it was asked to reason.
	Reason string `json:"reason,omitempty"`
	// Stage names the stage that answered.
	Stage string `json:"stage,omitempty"`
	// Unsure marks a best guess: the input is unlike those that the prompt was fitted on, the confidence
	// is below one half or the prompt's [ErrorLimit], the model has changed, its reply was unusable,
	// a value was dropped from it, or a number may lack its sign or a word such as "million".
	Unsure bool `json:"unsure"`
	// Truncated reports that the embedding model read only the start of the input. The answer
	// is then unsure, unless the rows that the prompt was fitted on were cut too.
	Truncated bool `json:"truncated,omitempty"`
	// Warning says that the model has changed since the prompt was fitted to it. The answer is then unsure.
	Warning string `json:"warning,omitempty"`
	// Problem says why the reply is unusable. If it is set, only Text is.
	Problem string `json:"problem,omitempty"`
}

// A Likely is a label and its probability.
type Likely struct {
	Label       string  `json:"label"`
	Probability float64 `json:"probability"`
}

const topLabels = 5

func likeliestFirst(d evidence.Decision) []Likely {
	top := make([]Likely, len(d.Options))
	for i, label := range d.Options {
		top[i] = Likely{label, d.Probabilities[i]}
	}
	slices.SortStableFunc(top, func(a, b Likely) int { return cmp.Compare(b.Probability, a.Probability) })
	return top
}

func labelAnswer(d evidence.Decision) Answer {
	top := likeliestFirst(d)
	return Answer{Text: d.Answer(), Label: d.Answer(), Confidence: new(d.Confidence()), Top: slices.Clone(top[:min(topLabels, len(top))]), Unsure: d.Unfamiliar}
}

// A reading is the answer that a model's replies give by themselves.
type reading struct {
	Answer
	// logits holds each label's, if a calibration read the replies.
	logits map[string]float64
	// dropped names the fields that lack a value, or a part of one, that the model gave.
	dropped []string
}

// The problems that replies of any shape can have.
const (
	problemCut   = "the reply was cut off before the answer ended"
	problemEmpty = "the reply is empty"
)

// unusable returns the answer for a reply that holds none. That the reply was cut
// off or empty explains more than any other problem.
func unusable(reply llm.Reply, problem string) reading {
	answer := Answer{Text: replytext.Answer(reply.Text), Problem: problem}
	switch {
	case reply.Finish == llm.Cut:
		answer.Problem = problemCut
	case answer.Text == "":
		answer.Problem = problemEmpty
	}
	return reading{Answer: answer}
}

// member finds a name in an object, as it is or else in any case and spacing.
func member(object map[string]json.RawMessage, name string) (json.RawMessage, bool) {
	if raw, ok := object[name]; ok {
		return raw, true
	}
	best, found := "", false
	for key := range object {
		if fold(key) == fold(name) && (!found || key < best) {
			best, found = key, true
		}
	}
	if !found {
		return nil, false
	}
	return object[best], true
}

// fold makes case, underscores and spacing count for nothing.
func fold(s string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(s, "_", " "))), " ")
}
