// Package report puts a prompt's examples and scores into words.
package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// Example returns an example's input and its answer.
func Example(e prompt.Example) (input, answer string) {
	var inputs []string
	for _, name := range slices.Sorted(maps.Keys(e.Input)) {
		if len(e.Input) == 1 {
			inputs = append(inputs, e.Input[name])
		} else {
			inputs = append(inputs, name+": "+e.Input[name])
		}
	}
	if answer = e.Answer; answer == "" {
		answer = "{}"
	}
	if len(e.Fields) > 0 {
		answer = value.JSON(e.Fields)
	}
	return strings.Join(inputs, "; "), answer
}

// Rows says what a score was measured on, as in "120 test rows".
func Rows(s catalog.Score) string {
	if s.Rows == 0 {
		return s.ScoredOn + " rows"
	}
	return say.Count(s.Rows, s.ScoredOn+" row")
}
