package tuner

import (
	"maps"
	"slices"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"github.com/prompttune/prompttune/tuner/measure"
)

// Frame returns a row for each outcome, all as text: line, each input by its
// name, expected_NAME and NAME for the answer or each field, confidence, score,
// problem, feedback and reply.
func Frame(outcomes []Outcome) dataframe.DataFrame {
	var columns []series.Series
	add := func(name string, cell func(Outcome) string) {
		cells := make([]string, len(outcomes))
		for i, o := range outcomes {
			cells[i] = cell(o)
		}
		columns = append(columns, series.New(cells, series.String, name))
	}
	inputs, answers := map[string]string{}, map[string]string{}
	for _, o := range outcomes {
		maps.Copy(inputs, o.Row.Input)
		maps.Copy(answers, o.Row.Want)
		maps.Copy(answers, measure.Given(o.Answer))
	}
	add("line", func(o Outcome) string { return strconv.Itoa(o.Row.Line) })
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		add(name, func(o Outcome) string { return o.Row.Input[name] })
	}
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		add("expected_"+name, func(o Outcome) string { return o.Row.Want[name] })
		add(name, func(o Outcome) string { return measure.Given(o.Answer)[name] })
	}
	add("confidence", func(o Outcome) string {
		if o.Answer.Confidence == nil {
			return ""
		}
		return strconv.FormatFloat(*o.Answer.Confidence, 'f', 4, 64)
	})
	add("score", func(o Outcome) string {
		if o.Unscored {
			return ""
		}
		return strconv.FormatFloat(o.Score, 'f', -1, 64)
	})
	add("problem", func(o Outcome) string { return o.Answer.Problem })
	add("feedback", func(o Outcome) string { return o.Feedback })
	add("reply", func(o Outcome) string { return o.Answer.Text })
	return dataframe.New(columns...)
}
