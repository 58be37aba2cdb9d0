package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/fieldtype"
	"github.com/prompttune/prompttune/internal/text/value"
)

// typesPart gives the values of some fields a type.
var typesPart = part{
	in: func(p Prompt) bool { return slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Type != "" }) },
	check: func(p Prompt) error {
		for _, field := range p.Fields {
			t, err := fieldtype.Parse(field.Type)
			if err != nil {
				return fmt.Errorf("its field %q: %w", field.Name, err)
			}
			if !t.AsWritten() && (field.Span > 0 || len(field.Choices) > 0) {
				return fmt.Errorf("its field %q is %s, and only text can be held to choices or spans", field.Name, t.Describe())
			}
		}
		return nil
	},
	format: 2,
	media:  everyMedium,
}

func (f Field) valueType() fieldtype.Type { return fieldtype.Of(f.Type) }

func (f Field) isList() bool { return f.valueType().Kind == fieldtype.List }

// accept returns the answer that a model's value for the field gives: with the field's type, and without what is not in the input but must be.
func (f Field) accept(v, input string) string {
	switch v = f.valueType().Read(v); {
	case f.Verbatim && f.valueType().Element().IsFigure():
		return f.figuresStandingIn(input, v)
	case f.Verbatim:
		return f.standingIn(input, v)
	case len(f.VerbatimKeys) > 0:
		return f.objectsStandingIn(input, v)
	}
	return v
}

// lost reports whether the value that was accepted lacks something that the model said. Case and spacing do not count.
func (f Field) lost(said, accepted string) bool {
	bare := func(v string) string { return strings.ReplaceAll(value.Key(v), " ", "") }
	t := f.valueType()
	return bare(accepted) != bare(t.Read(said)) || accepted == "" && !t.Fits(said)
}

// field returns the prompt's field of some name, or the zero Field.
func (p Prompt) field(name string) Field {
	if at := slices.IndexFunc(p.Fields, func(f Field) bool { return f.Name == name }); at >= 0 {
		return p.Fields[at]
	}
	return Field{}
}
