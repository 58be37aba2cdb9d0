// Package measure holds what became of each row, sums that up in scores with intervals,
// and tests whether one score is really higher than another. Package tuner has its common names.
package measure

import (
	"slices"
	"time"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// Metrics maps metric names to values.
type Metrics = map[string]float64

// An Outcome is what a prompt or a program made of one row.
type Outcome struct {
	Row    dataset.Row   `json:"row"`
	Answer prompt.Answer `json:"answer"`
	// Score is from 0 to 1. It is 0 for an unusable reply.
	Score float64 `json:"score"`
	// Unscored marks a row that has no answer to compare with, or that a scorer could not rate.
	Unscored bool `json:"unscored,omitempty"`
	// Mistake names the kind of error, by which wrong rows are grouped. It is "" for a right row.
	Mistake  string `json:"mistake,omitempty"`
	Feedback string `json:"feedback,omitempty"`
	// Counts compares what was wanted with what was given: by label, where a row can have several, or by field.
	Counts map[string]Count `json:"counts,omitempty"`
	// Trace says what each of a program's texts was asked and answered. Without one, every text
	// is taken to have been asked the row's input, and to have given the answer.
	Trace []Exchange `json:"trace,omitempty"`
	// Cost is what the row's requests took when they were first sent.
	Cost Cost `json:"cost,omitzero"`
}

// An Exchange is one use of a named text while a row was answered.
type Exchange struct {
	// Text is the text's name.
	Text     string `json:"text"`
	Asked    string `json:"asked"`
	Answered string `json:"answered"`
}

// Cost is the price of answering a row.
type Cost struct {
	Requests     int           `json:"requests"`
	PromptTokens int           `json:"prompt_tokens"`
	ReplyTokens  int           `json:"reply_tokens"`
	Duration     time.Duration `json:"duration"`
}

// FieldRight reports whether an extraction's answer has the wanted value for a field.
func (o Outcome) FieldRight(field string) bool {
	if c, ok := o.Counts[field]; ok {
		return o.Answer.Problem == "" && c.Exact()
	}
	return o.Answer.Problem == "" && value.Equal(o.Row.Want[field], o.Answer.Fields[field])
}

// Mistakes returns the outcomes that are wrong.
func Mistakes(outcomes []Outcome) []Outcome {
	return slices.DeleteFunc(slices.Clone(outcomes), func(o Outcome) bool { return o.Unscored || o.Mistake == "" })
}

// Given returns an answer in the form of a row's Want.
func Given(a prompt.Answer) map[string]string {
	switch {
	case a.Problem != "":
		return nil
	case a.Fields != nil:
		return a.Fields
	case a.ToolCalls != nil:
		return map[string]string{dataset.Answer: value.JSON(a.ToolCalls)}
	case a.Labels != nil:
		return map[string]string{dataset.Answer: value.JSON(a.Labels)}
	case a.Label != "":
		return map[string]string{dataset.Answer: a.Label}
	}
	return map[string]string{dataset.Answer: a.Text}
}

// A Count compares the items that were wanted with those that were given.
type Count struct {
	Right  int `json:"right"`
	Wanted int `json:"wanted"`
	Given  int `json:"given"`
}

// Plus adds two counts.
func (c Count) Plus(d Count) Count {
	return Count{c.Right + d.Right, c.Wanted + d.Wanted, c.Given + d.Given}
}

// Exact reports whether all that was wanted was given, and no more.
func (c Count) Exact() bool { return c.Right == c.Wanted && c.Right == c.Given }

// F1 is 1 if the count is exact and not empty, and 0 if nothing is right.
func (c Count) F1() float64 { return stats.Ratio(float64(2*c.Right), float64(c.Wanted+c.Given)) }
