// Package prompt holds a prompt as a value that runs the same everywhere: it
// renders the requests for an input, and reads the answer from the replies.
package prompt

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/prompttune/prompttune/llm"
)

// Content is the name of the input of a prompt that has just one.
const Content = "content"

// Values maps the names of a prompt's inputs to their texts.
type Values = map[string]string

// A Prompt is a text and all else that decides its answers. A bare Text is a
// valid prompt. The answer is from Labels, values for Fields, calls to Tools, or with
// none of those, free text. Treat a Prompt's slices and pointers as read-only: copies
// share them.
type Prompt struct {
	// Text is the instruction. Each input has the placeholders {name}, {{name}} and
	// {{ name }}; \{name} is literal, and so are all other braces. A text with no
	// placeholder, or with Turns, is the system message, and the input follows it.
	Text string `json:"text"`
	// Turns are the chat messages that follow the system message, with placeholders
	// as in Text. If the last is the user's, it is the template of the input's own turn.
	Turns []Turn `json:"turns,omitempty"`
	// Texts, if any, are those of a program, which sends them itself. Such a prompt has no Text and cannot be run:
	// its labels or fields say how the program's output is read.
	Texts []NamedText `json:"texts,omitempty"`
	// Inputs names the inputs. None means one, named [Content].
	Inputs []string `json:"inputs,omitempty"`

	Labels []Label `json:"labels,omitempty"`
	// Multilabel makes the answer any number of Labels. MaxLabels, if not zero, is the most that the model may name.
	Multilabel bool `json:"multilabel,omitempty"`
	MaxLabels  int  `json:"max_labels,omitempty"`
	// Graded makes Labels ordered grades, the lowest first. If they are numbers, Continuous makes any number between them a grade too.
	Graded     bool `json:"graded,omitempty"`
	Continuous bool `json:"continuous,omitempty"`
	// Positive is the one of two labels that a reply of [YES] stands for.
	Positive string  `json:"positive,omitempty"`
	Fields   []Field `json:"fields,omitempty"`
	// Tools are offered through the server's own tool calling. None is ever run.
	Tools []llm.Tool `json:"tools,omitempty"`

	// Enforce adds the labels or fields to the instruction, and holds the reply
	// to a schema. Without it, Text alone must say how to answer.
	Enforce bool `json:"enforce,omitempty"`
	// Schema, if set, is the reply's JSON schema, in place of the one that Enforce makes.
	Schema json.RawMessage `json:"schema,omitempty"`
	// AnswerField names the member of a JSON reply that holds the answer. Dots lead into nested objects.
	AnswerField string `json:"answer_field,omitempty"`
	// ReasonTokens, if not zero, has the model reason first, in a request of its own and at most so many tokens.
	ReasonTokens int `json:"reason_tokens,omitempty"`
	// PerField asks for each field in a request of its own.
	PerField bool `json:"per_field,omitempty"`

	// Examples are shown before every input.
	Examples []Example `json:"examples,omitempty"`
	// Retrieval adds the examples nearest to each input.
	Retrieval *Retrieval `json:"retrieval,omitempty"`
	// Calibration reads the label from the reply's token probabilities.
	Calibration *Calibration `json:"calibration,omitempty"`
	// Cut asks only for the words to take out of the input, where the answer is free text.
	Cut *Cut `json:"cut,omitempty"`
	// MinOverlap is for a job that edits its input. If the words of a free-text
	// reply overlap the input's by less (as F1), the input is the answer.
	MinOverlap float64 `json:"min_overlap,omitempty"`

	// Sources give evidence about the answer with no chat call.
	Sources []Source `json:"sources,omitempty"`
	// Stages are tried in order until one is sure. None means one, which takes the model's answer as it is.
	Stages     []Stage     `json:"stages,omitempty"`
	ErrorLimit *ErrorLimit `json:"error_limit,omitempty"`

	// Traffic is set in a prompt that was tuned on an app's log.
	Traffic *Traffic `json:"traffic,omitempty"`

	Options Options `json:"options,omitzero"`
}

// A Turn is a chat message. Its Role is one of those of [llm.Message].
type Turn struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A Label is one possible answer of a prompt that classifies.
type Label struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// A Field is one value that a prompt extracts.
type Field struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Type is number, boolean, date, "date as written", "date, day first" or "date, month first"; or
	// JSON for a list or an object, as in ["text"] and {"name":"text","price":"number"}. "" is text.
	// A value that cannot have the type is absent, and dates are given as 2025-12-31.
	Type string `json:"type,omitempty"`
	// Verbatim drops a value, or an item of a list, that does not stand in the input: a text as it is, a number or a date in any spelling.
	Verbatim bool `json:"verbatim,omitempty"`
	// VerbatimKeys does so for some keys of an object. In a list, an object whose text is dropped goes too.
	VerbatimKeys []string `json:"verbatim_keys,omitempty"`
	// Nested allows a list or an object as the value of a field with no Type.
	Nested bool `json:"nested,omitempty"`
	// Choices, if any, are the only values allowed.
	Choices []string `json:"choices,omitempty"`
	// Span, if not zero, holds the value to a span of at most that many words of the input.
	Span int `json:"span,omitempty"`
	// Never lists lower-case words that such a span may not hold.
	Never []string `json:"never,omitempty"`
	// Presence decides, in a PerField prompt, between two classes: absent, then present.
	Presence *Calibration `json:"presence,omitempty"`
}

// An Example is an input with its right answer.
type Example struct {
	Input Values `json:"input"`
	// Conversation is set if an input has several turns.
	Conversation *Conversation `json:"conversation,omitempty"`
	// Answer is the label's name, a JSON list of several labels or of calls, or the free text.
	Answer string `json:"answer,omitempty"`
	// Fields holds the values of the fields that are present.
	Fields map[string]string `json:"fields,omitempty"`
}

// Options are a prompt's generation settings. Zero values take the defaults.
type Options struct {
	Temperature float64 `json:"temperature,omitempty"`
	// ReplyTokens limits a reply. The default depends on the answer's shape.
	ReplyTokens int `json:"reply_tokens,omitempty"`
	// ContextSize defaults to [llm.DefaultContextSize].
	ContextSize int `json:"context_size,omitempty"`
}

// Errors that callers can test for with [errors.Is].
var (
	// ErrInput reports values that do not match a prompt's inputs.
	ErrInput = errors.New("missing input")
	// ErrUnusable reports a reply that holds no answer.
	ErrUnusable = errors.New("unusable reply")
	// ErrInvalid reports a prompt whose parts contradict each other.
	ErrInvalid = errors.New("invalid prompt")
	// ErrOtherModel reports a model that is not the one that a part of the prompt was fitted on.
	ErrOtherModel = errors.New("another model")
	// ErrNewerFormat reports a stored prompt that a newer release wrote.
	ErrNewerFormat = errors.New("the prompt was written by a newer release of prompttune")
)

// InputNames returns the names of the prompt's inputs.
func (p Prompt) InputNames() []string {
	if len(p.Inputs) == 0 {
		return []string{Content}
	}
	return p.Inputs
}

// LabelNames returns the names of the prompt's labels.
func (p Prompt) LabelNames() []string {
	names := make([]string, len(p.Labels))
	for i, label := range p.Labels {
		names[i] = label.Name
	}
	return names
}

// FieldNames returns the names of the prompt's fields.
func (p Prompt) FieldNames() []string {
	names := make([]string, len(p.Fields))
	for i, field := range p.Fields {
		names[i] = field.Name
	}
	return names
}

// AllExamples returns the rows that the prompt holds: its fixed examples, and then those that it retrieves from.
func (p Prompt) AllExamples() []Example {
	if p.Retrieval == nil {
		return p.Examples
	}
	return slices.Concat(p.Examples, p.Retrieval.Pool)
}
