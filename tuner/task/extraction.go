package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/move"
	"github.com/prompttune/prompttune/tuner/runner"
	"gonum.org/v1/gonum/floats"
)

// Extraction returns the task of finding the values of fields, with types as a [dataset.Shape] has them.
// A field with no type is text. The metrics are accuracy (whole rows), field_NAME_accuracy, and their mean field_accuracy.
// Texts are compared trimmed and in any case; 2, 2.0 and "2" are equal, and so are null, empty and missing. Numbers
// and dates are compared by value, and lists by their items in any order. If there is a list, the metrics
// include item_precision, _recall and _f1, in which any other value counts as one
// item, and field_NAME_precision, _recall and _f1 for each list.
func Extraction(fields []string, types map[string]string) Builtin {
	t := fieldTask{fields: fields, types: map[string]fieldtype.Type{}}
	for _, field := range fields {
		var err error
		if t.types[field], err = fieldtype.Parse(types[field]); err != nil {
			return fieldTask{fields: fields, fault: fmt.Errorf("the field %q: %w", field, err)}
		}
	}
	return t
}

type fieldTask struct {
	unjudged
	fields []string
	types  map[string]fieldtype.Type
	fault  error
}

func (t fieldTask) isList(field string) bool { return t.types[field].Kind == fieldtype.List }

func (t fieldTask) hasLists() bool { return slices.ContainsFunc(t.fields, t.isList) }

func (t fieldTask) Apply(ctx context.Context, r *runner.Runner, p prompt.Prompt, rows []dataset.Row) ([]measure.Outcome, error) {
	if p.Shape() != prompt.FieldValues {
		p = t.Shape(p, nil)
	}
	return scoreRows(ctx, r, p, rows, t.grade)
}

// count compares the items of each field.
func (t fieldTask) count(o measure.Outcome) map[string]measure.Count {
	counts := map[string]measure.Count{}
	for _, field := range t.fields {
		var c measure.Count
		c.Right, c.Wanted, c.Given = t.types[field].Count(o.Row.Want[field], o.Answer.Fields[field])
		counts[field] = c
	}
	return counts
}

// grade gives a row the share of its fields that are right, or if there are lists, the F1 of its items.
func (t fieldTask) grade(o *measure.Outcome) {
	if o.Counts = t.count(*o); o.Answer.Problem != "" {
		o.Mistake, o.Feedback = mistakeUnusable, o.Answer.Problem
		return
	}
	var faults []string
	for _, field := range t.fields {
		if o.FieldRight(field) {
			continue
		}
		want, got, c, kind := o.Row.Want[field], o.Answer.Fields[field], o.Counts[field], "wrong"
		switch {
		case want == "" || t.isList(field) && c.Right == c.Wanted:
			kind = "invented"
		case got == "" || t.isList(field) && c.Right == c.Given:
			kind = "missed"
		}
		o.Mistake = cmp.Or(o.Mistake, field+" "+kind)
		faults = append(faults, fmt.Sprintf("%s should be %s, not %s", field, cmp.Or(want, "null"), cmp.Or(got, "null")))
	}
	if o.Score = stats.Ratio(float64(len(t.fields)-len(faults)), float64(len(t.fields))); t.hasLists() {
		o.Score = rowF1(o.Counts)
	}
	o.Feedback = strings.Join(faults, "; ")
}

func (t fieldTask) Evaluate(outcomes []measure.Outcome) measure.Metrics {
	right := make([]float64, len(t.fields))
	var rows, mean float64
	for _, o := range outcomes {
		if o.Unscored {
			continue
		}
		rows++
		if mean += o.Score; o.Counts == nil {
			o.Counts = t.count(o)
		}
		for i, field := range t.fields {
			if o.Score == 1 || o.FieldRight(field) {
				right[i]++
			}
		}
	}
	metrics := measure.Metrics{"accuracy": wholeRows(outcomes), "field_accuracy": stats.Ratio(mean, rows)}
	if t.hasLists() {
		totals := sumCounts(outcomes, t.count)
		tallyOf(total(totals)).addTo(metrics, "item_")
		metrics["field_accuracy"] = stats.Ratio(floats.Sum(right), rows*float64(len(t.fields)))
		for _, field := range t.fields {
			if t.isList(field) {
				tallyOf(totals[field]).addTo(metrics, "field_"+field+"_")
			}
		}
	}
	for i, field := range t.fields {
		metrics["field_"+field+"_accuracy"] = stats.Ratio(right[i], rows)
	}
	return metrics
}

func (fieldTask) Mutate(s *climb.State) []climb.Move { return move.ForFields(s) }

func (t fieldTask) Keys() []string { return t.fields }

func (t fieldTask) Check([]dataset.Row) error {
	if len(t.fields) == 0 {
		return errors.New("at least one field is needed")
	}
	return t.fault
}

func (t fieldTask) Shape(p prompt.Prompt, rows []dataset.Row) prompt.Prompt {
	if p.Shape() != prompt.FieldValues || !slices.Equal(slices.Sorted(slices.Values(p.FieldNames())), slices.Sorted(slices.Values(t.fields))) {
		p = withoutLabels(prompts.WithoutRetrieval(prompts.ModelAlone(p).Uncalibrated()))
		p.Fields, p.Examples = nil, nil
		for _, name := range t.fields {
			p.Fields = append(p.Fields, prompt.Field{Name: name})
		}
	}
	p.Fields = slices.Clone(p.Fields)
	for i, field := range p.Fields {
		field = withType(field, t.types[field.Name])
		if field.Type != p.Fields[i].Type { // the stages were fitted to values of another type
			p = prompts.ModelAlone(p)
		}
		p.Fields[i] = field
		p.Fields[i].Nested = field.Nested || field.Type == "" && slices.ContainsFunc(rows, func(row dataset.Row) bool { return value.Nested(row.Want[field.Name]) })
	}
	return withRoom(p, rows, 96) // the default has room for shorter answers
}

// withType returns a field with a type. If that is new to it, all that was fitted to the field goes.
func withType(f prompt.Field, t fieldtype.Type) prompt.Field {
	name := t.String()
	if t.Kind == fieldtype.Text || t.Kind == fieldtype.Any { // these need no newer format
		name = ""
	}
	if name == f.Type {
		return f
	}
	return prompt.Field{Name: f.Name, Description: f.Description, Type: name}
}

func (t fieldTask) Instruction(_ prompt.Prompt, _ []dataset.Row, classic bool) string {
	if classic {
		return "Extract the fields from the text. Answer with a JSON object with the keys " + strings.Join(t.fields, ", ") + ". Use null for a value that the text does not give."
	}
	return "Extract the fields from the text."
}

func (t fieldTask) NoModel(_ context.Context, _ *climb.Search, known, rows []dataset.Row) (map[string][]measure.Outcome, error) {
	if len(known) == 0 {
		known = rows
	}
	commonest := map[string]string{}
	for _, field := range t.fields {
		commonest[field] = t.commonest(field, known)
	}
	always := func(fields map[string]string) []measure.Outcome {
		return lists.Map(rows, func(row dataset.Row) measure.Outcome {
			o := measure.Outcome{Row: row, Answer: prompt.Answer{Fields: fields}}
			t.grade(&o)
			return o
		})
	}
	return map[string][]measure.Outcome{"all null": always(nil), "commonest values": always(commonest)}, nil
}

// commonest returns the value, perhaps none, that most rows have for a field. For a list it is the commonest item alone.
func (t fieldTask) commonest(field string, rows []dataset.Row) (best string) {
	counts, most := map[string]int{}, 0
	for _, row := range rows {
		values := []string{row.Want[field]}
		if t.isList(field) {
			values = value.Items(values[0])
		}
		for _, v := range values {
			key := value.Key(v)
			if counts[key]++; counts[key] > most {
				best, most = v, counts[key]
			}
		}
	}
	return best
}
