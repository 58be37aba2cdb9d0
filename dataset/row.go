// Package dataset reads labelled data files into rows, checks them and splits them.
//
// [Load] gives a [Set], with the task and the columns worked out. Show its
// Warnings: they name each guess. [Set.Split] then divides the rows for a tuner.
package dataset

import "github.com/prompttune/prompttune/prompt"

// Answer is the key in [Row.Want] of a row's label or reference text.
const Answer = "answer"

// A Row is one input with the answer wanted for it.
type Row struct {
	// Line is where the row starts in its file, counted from 1.
	Line int `json:"line"`
	// Input maps input names to texts. A single input is named "content",
	// whatever its column is called.
	Input map[string]string `json:"input"`
	// Conversation is set if an input has several turns, or the row is offered only some of the tools.
	Conversation *prompt.Conversation `json:"conversation,omitempty"`
	// Want holds the label or the reference under [Answer], or an extraction's
	// values by field: "" if absent, compact JSON if nested. For [Multilabel] it
	// holds under [Answer] a compact JSON list in the order of [Shape.Labels], and
	// [] for none; for [Tools], a list of calls, each with a name and arguments. It is nil for an unlabelled row.
	Want map[string]string `json:"want,omitempty"`
	// Others holds the cells of the columns that are no input, by name, if [Options.KeepOthers] is set. Only a scorer sees them.
	Others map[string]string `json:"others,omitempty"`
	// Comment is why a person gave that answer. The mutator is shown it, and the model never is.
	Comment string `json:"comment,omitempty"`
	// By names the model that wrote the answer. It is "" for a person.
	By string `json:"labelled_by_model,omitempty"`
	// Chosen marks a row that was not picked at random, in a file that says how rows were
	// picked for labelling. Such rows would skew a score, so they are never test rows, and no error limit is based on them.
	Chosen bool `json:"chosen,omitempty"`
}

// Values returns what a prompt takes to answer the row.
func (r Row) Values() prompt.Values { return r.Conversation.With(r.Input) }

// A Split divides rows by what they may be used for. Each part is in a shuffled
// order of which every prefix is stratified. With Learn rows alone, nothing is held out.
type Split struct {
	// Learn rows feed examples and rewrites.
	Learn []Row `json:"learn"`
	// Validation rows decide what is kept. The mutator never sees them.
	Validation []Row `json:"validation"`
	// Test rows are scored once, at the end, and decide nothing.
	Test []Row `json:"test"`
	// Extra rows are those that the sample of a large set left out, for methods that
	// learn without calling a model. None is a near-duplicate of a validation or test
	// row. They are a stratified sample of at most 20,000 rows and 32 MiB of text.
	Extra []Row `json:"extra,omitempty"`
}
