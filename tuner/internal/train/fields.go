package train

import (
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// leastValues is the number of values from which rows are taken to show what a field is like.
const leastValues = 5

// nested reports whether a field's value can be a list or an object.
func nested(f prompt.Field) bool { return f.Nested || prompts.TypeOf(f).Nested() }

func fieldNamed(p prompt.Prompt, name string) prompt.Field {
	return p.Fields[slices.Index(p.FieldNames(), name)]
}

// editFields calls edit on each of a copy of p's fields.
func editFields(p *prompt.Prompt, edit func(*prompt.Field)) {
	p.Fields = slices.Clone(p.Fields)
	for i := range p.Fields {
		edit(&p.Fields[i])
	}
}

func sameReading(a, b prompt.Field) bool {
	return a.Type == b.Type && a.Verbatim == b.Verbatim && slices.Equal(a.VerbatimKeys, b.VerbatimKeys)
}

// withVerbatim marks the fields and keys whose texts, numbers or dates, with hardly an exception, stand in the inputs of rows.
func withVerbatim(p prompt.Prompt, rows []dataset.Row) prompt.Prompt {
	editFields(&p, func(f *prompt.Field) {
		stand := func(t fieldtype.Type, items func(string) []string) bool {
			if !t.CanStand() {
				return false
			}
			standing, all := countItems(p, f.Name, items, rows, func(input string) func(string) bool { return standsIn(input, t) })
			return all >= leastValues && 50*standing >= 49*all
		}
		t := prompts.TypeOf(*f)
		f.Verbatim, f.VerbatimKeys = !f.Nested && stand(t.Element(), itemsOf(t)), nil
		for _, key := range t.Element().Keys {
			if stand(key.Type, func(v string) []string { return fieldtype.KeyValues(v, key.Name) }) {
				f.VerbatimKeys = append(f.VerbatimKeys, key.Name)
			}
		}
	})
	return p
}

// standsIn returns the test of whether an input has a value of some type.
func standsIn(input string, t fieldtype.Type) func(item string) bool {
	if t.IsFigure() {
		stated := fieldtype.Stated(input)
		return func(item string) bool { return stated(t, item) }
	}
	locate := words.Locator(input)
	return func(item string) bool {
		return slices.ContainsFunc(locate(item), func(at words.Place) bool { return value.Equal(input[at.Start:at.End], item) })
	}
}

// taggerFor returns the kind of source that can find a field's values among the input's words, or else why none can.
func taggerFor(p prompt.Prompt, f prompt.Field, rows []dataset.Row) (kind, whyNot string) {
	if nested(f) && !prompts.TypeOf(f).IsTextList() {
		return "", "a tagger finds only single values and lists of texts"
	}
	spans, all := countItems(p, f.Name, itemsOf(prompts.TypeOf(f)), rows, func(input string) func(string) bool {
		text := fit.NewText(input)
		return func(item string) bool { return text.SpansOf(item) != nil }
	})
	switch {
	case all < leastValues:
		return "", fmt.Sprintf("that takes %d of them outside the test rows", leastValues)
	case 10*spans < 9*all:
		return "", "under 90% of them appear in the text word for word"
	case prompts.TypeOf(f).IsTextList():
		return evidence.ItemTagger, ""
	}
	return evidence.Tagger, ""
}

// countItems counts the items of a field's values in rows, and those of them that pass the test made for their row's text.
func countItems(p prompt.Prompt, field string, items func(string) []string, rows []dataset.Row, testFor func(input string) func(item string) bool) (passed, all int) {
	for _, row := range rows {
		wanted := items(row.Want[field])
		if len(wanted) == 0 {
			continue
		}
		test := testFor(prompts.TextOf(p, row.Input))
		for _, item := range wanted {
			if all++; test(item) {
				passed++
			}
		}
	}
	return passed, all
}

// itemsOf returns what gives the items of a value of some type. One that is no list is its own item.
func itemsOf(t fieldtype.Type) func(string) []string {
	return func(v string) []string {
		if t.Kind == fieldtype.List || v == "" {
			return value.Items(v)
		}
		return []string{v}
	}
}

// fieldCase gathers the opinions on a field of one row: those of its sources, and the model's if it gave an answer.
func fieldCase(f prompt.Field, opinions []evidence.Opinion, pred *prompt.Answer, want string) fit.Case {
	t := prompts.TypeOf(f)
	c := fit.Case{Opinions: evidence.Typed(t, opinions)}
	if pred != nil {
		c.Opinions = append(c.Opinions, evidence.SaidOfField(t, pred.Fields[f.Name], c.Opinions))
	}
	options := evidence.Options(c.Opinions)
	if t.Kind != fieldtype.List {
		c.Want = evidence.Place(options, t.Read(want))
		return c
	}
	for _, item := range value.Items(want) {
		if at := evidence.Place(options, item); at >= 0 {
			c.Right = append(c.Right, at)
		} else {
			c.Unlisted++
		}
	}
	return c
}

// itemF1 returns the objective of a list field's stack: the F1 of the options taken in each case.
func itemF1(cases []fit.Case) func(taken [][]bool) float64 {
	return func(taken [][]bool) float64 {
		var all measure.Count
		for i, c := range cases {
			all.Wanted += len(c.Right) + c.Unlisted
			for option, given := range taken[i] {
				if !given {
					continue
				}
				if all.Given++; slices.Contains(c.Right, option) {
					all.Right++
				}
			}
		}
		return all.F1()
	}
}
