// Package prompts asks questions about a prompt and its rows, and adds or removes its optional parts.
// The tasks, the moves and the training all share them.
package prompts

import (
	"maps"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/neardup"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
)

// TextOf returns the inputs that p reads as one text. A row may have others, on which nothing may be fitted.
func TextOf(p prompt.Prompt, input prompt.Values) string {
	return words.Join(words.Only(p.InputNames(), input))
}

// An InputSet holds inputs as a prompt sees them.
type InputSet struct {
	prompt prompt.Prompt
	texts  map[string]bool
}

// InputsOfExamples returns the set of the inputs of some examples.
func InputsOfExamples(p prompt.Prompt, examples []prompt.Example) InputSet {
	set := InputSet{p, map[string]bool{}}
	for _, example := range examples {
		set.texts[TextOf(p, example.Input)] = true
	}
	return set
}

// InputsOfRows returns the set of the inputs of some rows.
func InputsOfRows(p prompt.Prompt, rows []dataset.Row) InputSet {
	return InputsOfExamples(p, ExamplesOf(p, rows))
}

// Has reports whether an input is in the set.
func (s InputSet) Has(input prompt.Values) bool { return s.texts[TextOf(s.prompt, input)] }

// Except returns the rows whose inputs are not in the set.
func (s InputSet) Except(rows []dataset.Row) []dataset.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row dataset.Row) bool { return s.Has(row.Input) })
}

// NotShown returns the rows that are not among p's fixed examples.
func NotShown(p prompt.Prompt, rows []dataset.Row) []dataset.Row {
	return InputsOfExamples(p, p.Examples).Except(rows)
}

// Answered returns the rows that have an answer that p could show.
func Answered(p prompt.Prompt, rows []dataset.Row) []dataset.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row dataset.Row) bool {
		if Cuts(p) {
			_, ok := deletionOf(p, row)
			return !ok
		}
		if p.Shape() == prompt.ToolCalls { // where no tool is called, the rows do not say what the model should write
			calls := toolspec.Calls(row.Want[dataset.Answer])
			return len(calls) == 0 || calls[0].Arguments == nil || row.Conversation != nil && row.Conversation.Tools != nil
		}
		return row.Want == nil || p.Shape() != prompt.FieldValues && row.Want[dataset.Answer] == ""
	})
}

// ExamplesOf returns rows as examples, with no inputs but p's.
func ExamplesOf(p prompt.Prompt, rows []dataset.Row) []prompt.Example {
	var examples []prompt.Example
	for _, row := range rows {
		example := prompt.Example{Input: words.Only(p.InputNames(), row.Input), Conversation: row.Conversation, Answer: row.Want[dataset.Answer]}
		if p.Shape() == prompt.FieldValues {
			example.Answer, example.Fields = "", maps.Clone(row.Want)
			maps.DeleteFunc(example.Fields, func(_, v string) bool { return v == "" })
		}
		examples = append(examples, example)
	}
	return examples
}

// GroupsOf numbers rows so that near-duplicates share a number: the place of the first of them.
func GroupsOf(p prompt.Prompt, rows []dataset.Row) []int {
	found := neardup.GroupByAnswer(len(rows), func(i int) string { return TextOf(p, rows[i].Input) }, func(i int) string { return rows[i].Want[dataset.Answer] })
	groups := make([]int, len(rows))
	for i, first := range found.Near {
		groups[i] = int(first)
	}
	return groups
}
