package columns

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
)

// A RowFitter deals with records that have more cells than the header. Either a
// text holds the separator and lacks its quotes, or a note stands beyond the last column.
type RowFitter struct {
	table  *sheet.Table
	choice Choice
	policy string
	labels map[string]bool
}

// NewRowFitter returns a fitter whose policy is "join", "ignore", or "" to go by the evidence.
func NewRowFitter(t *sheet.Table, choice Choice, policy string) (*RowFitter, error) {
	if policy != "" && policy != "join" && policy != "ignore" {
		return nil, sheet.Errorf("--extra-cells is join or ignore, not %q", policy)
	}
	f := &RowFitter{t, choice, policy, map[string]bool{}}
	for _, rec := range t.Head {
		if choice.Kind == Labels && len(rec.Cells) == len(t.Header) {
			f.labels[Fold(rec.Cells[choice.Answers[0]])] = true
		}
	}
	delete(f.labels, "")
	return f, nil
}

// Records yields the table's records, each as [RowFitter.Fit] gives it, and ends at the first error.
func (f *RowFitter) Records(yield func(sheet.Record, error) bool) {
	for rec, err := range f.table.Records() {
		if err == nil {
			rec, err = f.Fit(rec)
		}
		if !yield(rec, err) || err != nil {
			return
		}
	}
}

// Fit returns the record with the pieces of its text joined, or as it is if
// the extra cells are no part of the text, or an error if that cannot be told.
func (f *RowFitter) Fit(rec sheet.Record) (sheet.Record, error) {
	extra := len(rec.Cells) - len(f.table.Header)
	if extra == 0 || f.policy == "ignore" || f.table.Separator == "" {
		return rec, nil
	}
	text := f.choice.Inputs[len(f.choice.Inputs)-1]
	pieces := rec.Cells[text : text+extra+1]
	join := f.policy == "join"
	if !join {
		inPlace, shifted := false, false
		if len(f.choice.Answers) == 1 && f.choice.Answers[0] > text {
			inPlace, shifted = f.isAnswer(rec.Cells[f.choice.Answers[0]]), f.isAnswer(rec.Cells[f.choice.Answers[0]+extra])
		}
		if inPlace && !shifted {
			return rec, nil
		}
		// Where no label can tell, a space after each separator shows that the sentence goes on.
		runsOn := !f.table.Spaced && !slices.ContainsFunc(pieces[1:], func(piece string) bool { return !strings.HasPrefix(piece, " ") })
		join = len(f.choice.Inputs) == 1 && !inPlace && (shifted || runsOn && f.onlyText(text))
	}
	if !join {
		return rec, f.table.Errorf(rec.Line, "the row has %d cells and the header %d: put quotes around a text that holds %q, or pass --extra-cells join (they are part of the text) or --extra-cells ignore",
			len(rec.Cells), len(f.table.Header), f.table.Separator)
	}
	return rec.Join(text, extra, f.table.Separator), nil
}

func (f *RowFitter) isAnswer(cell string) bool {
	return f.labels[Fold(cell)] || f.choice.Kind == Objects && strings.HasPrefix(strings.TrimSpace(cell), "{")
}

// onlyText reports whether no later column holds sentences too.
func (f *RowFitter) onlyText(text int) bool {
	for _, rec := range f.table.Head[:min(len(f.table.Head), 50)] {
		if len(rec.Cells) == len(f.table.Header) && slices.ContainsFunc(rec.Cells[text+1:], func(cell string) bool { return strings.Contains(cell, " ") }) {
			return false
		}
	}
	return f.choice.Kind != Texts || len(f.choice.Answers) == 0
}
