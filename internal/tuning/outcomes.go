package tuning

import (
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/sheet"
	"github.com/prompttune/prompttune/tuner"
)

// A column is one column of the table of outcomes.
type column struct {
	name string
	cell func(model string, o tuner.Outcome) any
}

// WriteOutcomes writes a table with a row for each outcome of each evaluation.
// It refuses to replace any of the files in keep.
func WriteOutcomes(path string, set *dataset.Set, evaluations []Evaluation, keep ...string) error {
	columns := outcomeColumns(set)
	header := make([]string, len(columns))
	for i, c := range columns {
		header[i] = c.name
	}
	w, err := sheet.Create(path, sheet.Unique(header), keep...)
	if err != nil {
		return err
	}
	defer w.Discard()
	for _, e := range evaluations {
		for _, o := range e.Outcomes {
			cells := make([]any, len(columns))
			for i, c := range columns {
				cells[i] = c.cell(e.Model, o)
			}
			if err := w.Write(cells...); err != nil {
				return err
			}
		}
	}
	return w.Commit()
}

func outcomeColumns(set *dataset.Set) []column {
	var columns []column
	add := func(name string, cell func(tuner.Outcome) any) {
		columns = append(columns, column{name, func(_ string, o tuner.Outcome) any { return cell(o) }})
	}
	for i, input := range set.Inputs {
		add(set.InputColumns[i], func(o tuner.Outcome) any { return o.Row.Input[input] })
	}
	add("line", func(o tuner.Outcome) any { return o.Row.Line })
	columns = append(columns, column{"model", func(model string, _ tuner.Outcome) any { return model }})
	for _, field := range set.Fields {
		add("expected_"+field, func(o tuner.Outcome) any { return o.Row.Want[field] })
		add("answer_"+field, func(o tuner.Outcome) any { return o.Answer.Fields[field] })
	}
	if len(set.Fields) == 0 {
		add("expected", func(o tuner.Outcome) any { return o.Row.Want[dataset.Answer] })
		add("answer", func(o tuner.Outcome) any { return o.Answer.Label })
	}
	add("reply", func(o tuner.Outcome) any { return o.Answer.Text })
	return columns
}
