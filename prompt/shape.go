package prompt

import (
	"cmp"
	"encoding/json"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/llm"
)

// A Shape is a kind of answer.
type Shape string

// The shapes of answer.
const (
	OneLabel      Shape = "label"
	SeveralLabels Shape = "labels"
	FieldValues   Shape = "fields"
	ToolCalls     Shape = "tool_calls"
	FreeText      Shape = "text"
)

// IsListed reports whether answers are made of labels or fields, to which a schema can hold a reply and on which a classifier can be trained.
func (s Shape) IsListed() bool { return s != FreeText && s != ToolCalls }

// Shape returns the kind of answer that the prompt gives.
func (p Prompt) Shape() Shape {
	switch {
	case len(p.Labels) > 0 && p.Multilabel:
		return SeveralLabels
	case len(p.Labels) > 0:
		return OneLabel
	case len(p.Fields) > 0:
		return FieldValues
	case len(p.Tools) > 0:
		return ToolCalls
	}
	return FreeText
}

// A protocol says how a model is asked for an answer, and how its replies are
// read. Each shape has one, which a part may wrap or replace.
type protocol interface {
	// guide tells the model how to answer. A schema only masks tokens, so the
	// labels and fields must be named in the text too.
	guide() string
	// example returns what follows the i-th example's input, and its answer as the model must write it.
	example(i int, e Example) (suffix, answer string)
	// queries returns what to ask about an input, one request each.
	queries(*input) []query
	// read makes the answer from a reply to each query.
	read(*input, []llm.Reply) reading
}

// A query is what one request adds to the prompt's messages.
type query struct {
	suffix      string // follows the input
	schema      json.RawMessage
	tools       []llm.Tool
	maxTokens   int
	topLogprobs int
}

func (p Prompt) shapeProtocol() protocol {
	switch p.Shape() {
	case OneLabel:
		return newLabelShape(p)
	case SeveralLabels:
		return newLabelsShape(p)
	case FieldValues:
		return newFieldShape(p)
	case ToolCalls:
		return newCallShape(p)
	}
	return textShape{cmp.Or(p.Options.ReplyTokens, freeTokens)}
}

// freeTokens limits a reply whose length the shape says nothing about.
const freeTokens = 512

// textShape takes the whole reply as the answer.
type textShape struct{ maxTokens int }

func (textShape) guide() string { return "" }

func (textShape) example(_ int, e Example) (suffix, answer string) { return "", e.Answer }

func (s textShape) queries(*input) []query { return []query{{maxTokens: s.maxTokens}} }

func (textShape) read(_ *input, replies []llm.Reply) reading {
	text := replytext.Answer(replies[0].Text)
	if text == "" || replies[0].Finish == llm.Cut {
		return unusable(replies[0], "")
	}
	return reading{Answer: Answer{Text: text}}
}

// definition returns the line of a guide that describes a label or field, if it has a description.
func definition(name, description string) string {
	if description == "" {
		return ""
	}
	return "\n" + name + ": " + description
}
