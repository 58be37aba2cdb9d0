package dataset

import (
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/fieldtype"
)

// A typeReader works out the type of one field.
type typeReader struct {
	fieldtype.Survey
	// like is the type that a prompt or a training set gives the field, for as long as every value fits it.
	like *fieldtype.Type
	// numbers counts the values that read as one, and others holds the lines of the rest.
	numbers int
	others  sheet.Lines
}

func newTypeReader(like string) *typeReader {
	if t, err := fieldtype.Parse(like); like != "" && err == nil {
		return &typeReader{like: &t}
	}
	return new(typeReader)
}

func (r *typeReader) check(v string, line int) {
	const plainlyText = 100 // stop checking once texts outnumber numbers by this many
	switch {
	case v == "" || r.others.Count > r.numbers+plainlyText:
	case fieldtype.Type{Kind: fieldtype.Number}.Fits(v):
		r.numbers++
	default:
		r.others.Add(line)
	}
	if r.like != nil && !r.like.Fits(v) {
		r.like = nil
	}
}

// nonNumbers returns the few rows that keep a field of numbers from having that type, if there are such.
func (r *typeReader) nonNumbers() sheet.Lines {
	if r.result() != string(fieldtype.Text) || r.numbers < 10*r.others.Count {
		return sheet.Lines{}
	}
	return r.others
}

func (r *typeReader) result() string {
	if r.like != nil {
		return r.like.String()
	}
	return r.Type().String()
}
