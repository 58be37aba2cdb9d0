package train

import (
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

// divide gives each row its part. A row that the starting prompt shows as an
// example cannot measure it, so it becomes a learn row.
func (s *trainer) divide(split dataset.Split) {
	start := s.start
	shown := prompts.InputsOfExamples(start, start.Examples)
	split = tradeShown(start, split)
	learn := slices.Clip(split.Learn)
	unseen := func(rows []dataset.Row) (left []dataset.Row) {
		for _, row := range rows {
			if shown.Has(row.Input) {
				learn = append(learn, row)
			} else {
				left = append(left, row)
			}
		}
		return left
	}
	validation := unseen(split.Validation)
	shown = prompts.InputsOfExamples(start, start.AllExamples())
	test := unseen(split.Test)
	if len(test) < len(split.Test) {
		s.Note("%d test rows are examples in the starting prompt, so they were not tested.", len(split.Test)-len(test))
	}
	s.SetRows(dataset.Split{Learn: learn, Validation: validation, Test: test})
	s.extra, s.groups = split.Extra, prompts.GroupsOf(start, s.Validation)
	s.folds = foldsOf(start, s.Validation, s.groups)
}

func foldsOf(p prompt.Prompt, rows []dataset.Row, groups []int) []int {
	return fit.Folds(lists.Map(rows, textsOf(p).AnswerKind), groups, outerFolds)
}

// tradeShown swaps each validation row that p shows as an example for a like
// learn row that it does not, so that as many rows decide as the split meant.
func tradeShown(p prompt.Prompt, split dataset.Split) dataset.Split {
	if len(p.Examples) == 0 {
		return split
	}
	learn, validation := slices.Clone(split.Learn), slices.Clone(split.Validation)
	shown, groups, sizes := prompts.InputsOfExamples(p, p.Examples), prompts.GroupsOf(p, slices.Concat(learn, validation)), map[int]int{}
	for _, group := range groups {
		sizes[group]++
	}
	kindOf := textsOf(p).AnswerKind
	for i, row := range validation {
		for j := 0; j < len(learn) && shown.Has(validation[i].Input); j++ {
			if sizes[groups[j]] == 1 && !shown.Has(learn[j].Input) && kindOf(learn[j]) == kindOf(row) {
				validation[i], learn[j] = learn[j], row
			}
		}
	}
	split.Learn, split.Validation = learn, validation
	return split
}
