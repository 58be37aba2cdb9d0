package tuner

import (
	"context"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
)

// limitsPart takes from the rows the spans and choices to which fields' values are limited.
var limitsPart = part{
	in: func(p prompt.Prompt) bool { return slices.ContainsFunc(p.Fields, limited) },
	unfit: func(p *prompt.Prompt) {
		editFields(p, func(f *prompt.Field) {
			f.Span, f.Never, f.Choices = min(f.Span, 1), nil, make([]string, min(len(f.Choices), 1))
		})
	},
	fitOnRows: func(_ context.Context, s *search, p *prompt.Prompt, leftOut inputSet) error {
		known := leftOut.except(s.known())
		editFields(p, func(f *prompt.Field) {
			if limited(*f) {
				*f = surveyField(*p, f.Name, known).refresh(*f)
			}
		})
		return nil
	},
}

// editFields calls edit on each of a copy of p's fields.
func editFields(p *prompt.Prompt, edit func(*prompt.Field)) {
	p.Fields = slices.Clone(p.Fields)
	for i := range p.Fields {
		edit(&p.Fields[i])
	}
}

func limited(f prompt.Field) bool { return f.Span > 0 || len(f.Choices) > 0 }

// limitFields chooses how each field's values are limited. A closed set gives up every value
// that it lacks, so it is chosen only where that is rarer than the model's misses.
// The validation rows have a say in that choice, as in all that is kept; the lists
// that a row is scored with never draw on it.
func (s *State) limitFields(p prompt.Prompt) prompt.Prompt {
	p.Fields = slices.Clone(p.Fields)
	for i, field := range p.Fields {
		survey := surveyField(p, field.Name, s.search.known())
		if field.Nested || !typeOf(field).AsWritten() || survey.present < leastValues {
			continue
		}
		missed := 1 - s.search.best.Metrics["field_"+field.Name+"_accuracy"]
		field.Span, field.Choices = 0, nil
		if 20*survey.spans >= 19*survey.present {
			field.Span = 1
		}
		if survey.novelty() <= min(0.2, missed/2) && len(survey.counts) <= 200 {
			field.Choices = []string{""}
		}
		p.Fields[i] = survey.refresh(field)
	}
	return p
}

// A survey is what some rows show of one field.
type survey struct {
	present, spans int // rows with a value, and with one that is a span of the input's words
	longest        int // in words
	counts         map[string]int
	spelling       map[string]string
	never          []string // common words that no value holds
}

func surveyField(p prompt.Prompt, name string, rows []dataset.Row) survey {
	s := survey{counts: map[string]int{}, spelling: map[string]string{}}
	inRows, inValues := map[string]int{}, map[string]bool{}
	for _, row := range rows {
		input, want := textOf(p, row.Input), row.Want[name]
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words.Split(input)))) {
			inRows[word]++
		}
		if want == "" {
			continue
		}
		s.present++
		if s.counts[value.Key(want)]++; s.spelling[value.Key(want)] == "" {
			s.spelling[value.Key(want)] = want
		}
		wanted := words.Split(want)
		for _, word := range wanted {
			inValues[word] = true
		}
		if fit.NewText(input).SpansOf(want) != nil {
			s.spans, s.longest = s.spans+1, max(s.longest, len(wanted))
		}
	}
	for _, word := range slices.Sorted(maps.Keys(inRows)) {
		if inRows[word] >= max(3, len(rows)/50) && !inValues[word] {
			s.never = append(s.never, word)
		}
	}
	return s
}

// novelty estimates how often a new row has a value not seen before: the share
// of values seen just once (Good and Turing's estimate).
func (s survey) novelty() float64 {
	once := 0.0
	for _, n := range s.counts {
		if n == 1 {
			once++
		}
	}
	return share(once, float64(s.present))
}

// refresh returns a field that is limited in the same ways, to the values of this survey.
func (s survey) refresh(f prompt.Field) prompt.Field {
	f.Never = nil
	if len(f.Choices) > 0 && s.present > 0 {
		f.Choices = slices.Sorted(maps.Values(s.spelling))
	}
	if f.Span > 0 {
		f.Span = s.longest + 1
	}
	if f.Span > 0 && len(f.Choices) == 0 {
		f.Never = s.never
	}
	return f
}
