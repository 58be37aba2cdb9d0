package move

import (
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
)

// ForGrades returns the moves for a prompt that gives each row a grade.
func ForGrades(s *climb.State) []climb.Move {
	if s.Settings.Classic {
		return []climb.Move{Rewrite()}
	}
	fit := calibrateMove(s)
	for i := range fit { // a row that is one grade off scores nearly 1, which makes the search look finished
		fit[i].Essential = true
	}
	return textFirst(s, slices.Concat(fit, textMoves(s), examplesMove(s), shortenMove(s)))
}

// rubricPairs pairs each grade with a neighbour, by contrast with which it gets its line of the rubric.
func rubricPairs(grades climb.Texts) (pairs []climb.Texts) {
	for i := 0; i < len(grades); i += 2 {
		first := min(i, len(grades)-2)
		pairs = append(pairs, grades[first:first+2])
	}
	return pairs
}

// hasGrade reports whether a prompt grades, and the grade with a name is the nearest to a row's.
func hasGrade(p prompt.Prompt, row dataset.Row, name string) bool {
	return p.Graded && grade.NewScale(p.LabelNames()).Round(row.Want[dataset.Answer]) == name
}
