package tuner

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Evaluate scores a prompt on rows. A prompt with no labels or fields of its own
// is given the task's, as in [Tune]. Of the settings, only Metric, Objective,
// Concurrency and OnProgress count.
func Evaluate(ctx context.Context, t Task, model llm.Model, p prompt.Prompt, rows []dataset.Row, settings Settings) (Measure, Usage, error) {
	if err := checkRows(t, model, p, rows, nil); err != nil {
		return Measure{}, Usage{}, err
	}
	objective, err := newObjective(t, settings, rows)
	if err != nil {
		return Measure{}, Usage{}, err
	}
	if _, free := t.(judgedTask); !free && len(p.Labels)+len(p.Fields) == 0 {
		p = shaped(t, p, rows, false)
	}
	s := &search{task: t, runner: settings.runner(model)}
	s.runner.begin("eval", len(rows)*s.runner.unpaid(p, rows[:1]).calls)
	outcomes, err := s.apply(ctx, p, rows)
	if err != nil {
		return Measure{}, s.runner.budget.usage(), err
	}
	measure := objective.measure(outcomes)
	return measure, s.runner.budget.usage(), measure.usable()
}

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
		maps.Copy(answers, given(o.Answer))
	}
	add("line", func(o Outcome) string { return strconv.Itoa(o.Row.Line) })
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		add(name, func(o Outcome) string { return o.Row.Input[name] })
	}
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		add("expected_"+name, func(o Outcome) string { return o.Row.Want[name] })
		add(name, func(o Outcome) string { return given(o.Answer)[name] })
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

// given returns an answer in the form of a row's Want.
func given(a prompt.Answer) map[string]string {
	switch {
	case a.Problem != "":
		return nil
	case a.Fields != nil:
		return a.Fields
	case a.Label != "":
		return map[string]string{dataset.Answer: a.Label}
	}
	return map[string]string{dataset.Answer: a.Text}
}
