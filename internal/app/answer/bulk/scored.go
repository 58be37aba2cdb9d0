package bulk

import (
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// Scored holds one model's outcomes on rows of a file.
type Scored struct {
	Model    string
	Outcomes []tuner.Outcome
}

// WriteScored writes each scored row as [File.Label] would, once for each model,
// and after it what was expected and what the model replied.
func (f *File) WriteScored(path string, keep []string, all []Scored) error {
	header := f.header()
	own := len(header)
	header = append(header, "line")
	for _, field := range f.prompt.FieldNames() {
		header = append(header, "expected_"+field)
	}
	if f.prompt.Shape() != prompt.FieldValues {
		header = append(header, "expected")
	}
	header = append(header, "score", "feedback", "model", "reply")
	copy(header[own:], sheet.Unique(header)[own:])

	w, err := f.table.CreateLike(path, header, keep...)
	if err != nil {
		return err
	}
	defer w.Discard()
	for _, scored := range all {
		if err := f.writeScored(w, scored); err != nil {
			return err
		}
	}
	return w.Commit()
}

// writeScored pairs the file's records with outcomes, which are in the same order but skip unlabelled rows.
func (f *File) writeScored(w *sheet.Writer, scored Scored) error {
	left := scored.Outcomes
	for rec, err := range f.fitter.Records {
		if err == nil && len(left) > 0 && left[0].Row.Line == rec.Line {
			o := left[0]
			err = w.Copy(rec, f.width, slices.Concat(answerCells(f.prompt, o.Answer), f.scoreCells(scored.Model, o))...)
			left = left[1:]
		}
		if err != nil {
			return err
		}
	}
	if len(left) > 0 {
		return f.table.Errorf(left[0].Row.Line, "the row was scored, but cannot be found again: give --header-line or --no-header")
	}
	return nil
}

func (f *File) scoreCells(model string, o tuner.Outcome) []any {
	cells := []any{o.Row.Line}
	for _, field := range f.prompt.Fields {
		cells = append(cells, FieldValue(field, o.Row.Want[field.Name]))
	}
	if f.prompt.Shape() != prompt.FieldValues {
		cells = append(cells, o.Row.Want[dataset.Answer])
	}
	var score any
	if !o.Unscored {
		score = o.Score
	}
	return append(cells, score, o.Feedback, model, o.Answer.Text)
}
