package labelling

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/table/adapter"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// Write writes the file with some answers: as [File.Patch] does if it can, and else as [File.Rewrite] does.
// It refuses to write a plain table that would pass for a copy of a file with more in it.
func (f *File) Write(path string, answers Answers, keep ...string) error {
	if err := f.Patch(path, answers, keep...); !errors.Is(err, sheet.ErrNotInPlace) {
		return err
	}
	if f.nested && strings.EqualFold(filepath.Ext(path), filepath.Ext(f.Name)) && !strings.EqualFold(filepath.Ext(path), ".csv") {
		return sheet.Errorf("%s (%s) has no single place for some of the labels, and a copy as a plain table would lose its layout: to get such a table, give --out a name that ends in .csv", f.Name, f.Format)
	}
	return f.Rewrite(path, answers, keep...)
}

// Rewrite writes the file's rows with some answers as a new table, in the format that path names.
func (f *File) Rewrite(path string, answers Answers, keep ...string) error {
	header, at := f.layout(answers)
	w, err := f.table.CreateLike(path, header, keep...)
	if err != nil {
		return err
	}
	defer w.Discard()
	for rec, err := range f.fitter.Records {
		if err == nil {
			err = w.Edit(rec, len(header), f.edits(rec, at, answers))
		}
		if err != nil {
			return err
		}
	}
	return w.Commit()
}

// Patch writes a copy of the file in which only the cells of some answers differ, or fails with [sheet.ErrNotInPlace].
// Of a text's unlabelled copies, one gets the answer, since the others would add nothing to learn or to test.
func (f *File) Patch(path string, answers Answers, keep ...string) error {
	header, at := f.layout(answers)
	if !f.addsColumns(header) {
		header = header[:len(f.table.Header)]
	}
	return f.table.Patch(path, header, func(yield func(sheet.Change, error) bool) {
		for rec, err := range f.fitter.Records {
			change := sheet.Change{Record: rec}
			if err == nil {
				change = adapter.AddingReply(sheet.Change{Record: rec, To: f.edits(rec, at, answers)}, header)
			}
			if !yield(change, err) {
				return
			}
		}
	}, keep...)
}

func (f *File) addsColumns(header []string) bool { return len(header) > f.width }

// Reread returns the options that read what [File.Patch] wrote, given those that read the file.
// With new columns, a file has a header and a separator even if it had none.
func (f *File) Reread(opts dataset.Options, answers Answers) dataset.Options {
	if header, _ := f.layout(answers); f.addsColumns(header) {
		if opts.NoHeader = false; f.table.Separator == "" {
			opts.Separator, opts.Quotes = "", ""
		}
	}
	return opts
}

// layout returns the header that the answers need, and the places of their columns in it.
func (f *File) layout(answers Answers) (header []string, at columns.Picks) {
	header = append(slices.Clone(f.table.Header), make([]string, f.width-len(f.table.Header))...)
	if strings.Join(header, "") == "" {
		header = sheet.Unique(header)
	}
	place := func(at int, name string) int {
		if at < 0 {
			at, header = len(header), append(header, name)
		}
		return at
	}
	at = f.picks
	at.Label = place(f.labelAt(), f.LabelColumn)
	if at.Pick >= 0 || slices.ContainsFunc(slices.Collect(maps.Values(answers)), func(a Answer) bool { return a.Pick != "" }) {
		stem := strings.TrimSpace(header[at.Label])
		if stem == "" {
			stem, header[at.Label] = "label", "label"
		}
		at.Pick, at.Suggestion = place(at.Pick, stem+columns.PickSuffix), place(at.Suggestion, stem+columns.SuggestionSuffix)
	}
	return header, at
}

// edits returns those of a record's cells that change, by column.
func (f *File) edits(rec sheet.Record, at columns.Picks, answers Answers) map[int]any {
	key := f.row(rec).Key
	answer, ok := answers[key]
	holds, labelled := f.lines[key] == rec.Line, f.held[rec.Line] != nil
	if !ok || !holds && !labelled {
		return nil
	}
	edits := map[int]any{}
	if !sameLabels(answer.Labels, f.Answers[key].Labels) && !sameLabels(answer.Labels, f.held[rec.Line]) {
		edits[at.Label] = f.styled(answer.Labels, cellAt(rec, f.labelAt()))
		if by := columns.Index(f.table, columns.ByModel); cellAt(rec, by) != "" {
			edits[by] = map[bool]string{true: columns.Corrected}[labelled]
		}
	}
	if at.Pick < 0 || !holds {
		return edits
	}
	if answer.Pick != f.picks.Of(rec) {
		edits[at.Pick] = answer.Pick
	}
	if answer.Labels != nil {
		answer.Suggestion = nil
	}
	if !sameLabels(answer.Suggestion, f.suggestionIn(cellAt(rec, f.picks.Suggestion))) {
		edits[at.Suggestion] = f.cell(answer.Suggestion)
	}
	return edits
}

// HasPicks reports whether the file says how its rows were picked.
func (f *File) HasPicks() bool { return f.picks.Pick >= 0 }
