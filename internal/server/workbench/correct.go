package workbench

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// Corrections are the labels that were corrected in a run's data.
type Corrections struct {
	// Upload holds that data. It is zero for a run that has no upload and no correction.
	Upload Upload
	// Labels holds each corrected row's, by [labelling.Key].
	Labels map[string][]string
}

// CorrectionsOf returns those of a run.
func (w *Workbench) CorrectionsOf(ctx context.Context, run string) (c Corrections, err error) {
	found, err := load[Upload](ctx, w, `SELECT value FROM uploads
		WHERE value ->> 'run' = ?1 OR id IN (SELECT upload FROM jobs WHERE value ->> 'run' = ?1) ORDER BY rowid DESC`, run)
	if len(found) == 0 {
		return c, err
	}
	c = Corrections{found[0], map[string][]string{}}
	entries, err := w.entries(ctx, c.Upload)
	for _, e := range entries {
		if e.Pick == "" {
			c.Labels[e.Key] = e.Labels
		}
	}
	return c, err
}

// Correct gives other labels to a row of a run. Where the run has no upload that can take them, its own rows
// are copied into a new one: the file that it was started on is neither read nor written.
func (w *Workbench) Correct(ctx context.Context, id, key string, labels []string) error {
	w.correcting.Lock()
	defer w.correcting.Unlock()
	run, err := runs.Find(ctx, w.app, id)
	if err != nil {
		return err
	} else if len(run.Labels) == 0 {
		return invalidf("run %s has no labels to correct", run.ID)
	}
	c, err := w.CorrectionsOf(ctx, run.ID)
	if err != nil {
		return err
	}
	if c.Upload.ID != "" {
		if done, err := w.correct(ctx, c.Upload, key, labels); done || c.Upload.Run == run.ID || !app.IsBadInput(err) {
			return err
		}
	}
	u, err := w.copyRows(ctx, run.Tuning, key)
	if err == nil {
		_, err = w.correct(ctx, u, key, labels)
	}
	return err
}

// correct reports whether the upload has the row, with a label.
func (w *Workbench) correct(ctx context.Context, u Upload, key string, labels []string) (found bool, err error) {
	entries, err := w.entries(ctx, u)
	if err != nil {
		return false, err
	}
	err = w.withLabels(u, func(f *labelling.File) error {
		answers := overlay(f.Answers, entries)
		if found = answers[key].Labels != nil; !found {
			return invalidf("%s has no such labelled row", u.Name)
		}
		if labels, err = spell(f, labels, answers); err != nil {
			return err
		}
		uncorrected := overlay(f.Answers, slices.DeleteFunc(entries, func(e Entry) bool { return e.Pick == "" }))[key].Labels
		if slices.Equal(slices.Sorted(slices.Values(labels)), slices.Sorted(slices.Values(uncorrected))) {
			return w.exec(ctx, `DELETE FROM entries WHERE upload = ? AND key = ? AND person = ''`, u.ID, key)
		}
		return w.addEntry(ctx, u, Entry{Key: key, Labels: labels})
	})
	return found, err
}

// copyRows makes an upload of the rows that a run holds, if one of them has the key.
func (w *Workbench) copyRows(ctx context.Context, t runlog.Tuning, key string) (Upload, error) {
	log, err := runlog.OpenReadOnly(ctx, w.app.RunLogPath())
	if err != nil {
		return Upload{}, err
	}
	defer log.Close()
	split, err := log.Rows(ctx, t.ID)
	if err != nil {
		return Upload{}, err
	}
	rows := slices.Concat(split.Learn, split.Validation, split.Extra, split.Test)
	if !slices.ContainsFunc(rows, func(row dataset.Row) bool { return labelling.Key(row.Input) == key }) {
		return Upload{}, errkind.Errorf(ErrNotFound, "run %s has no such row", t.ID)
	}
	var files []string // of each row, where there are two
	byLine := func(a, b dataset.Row) int { return a.Line - b.Line }
	if data := len(rows) - len(split.Test); t.TwoFiles() {
		slices.SortStableFunc(rows[:data], byLine)
		slices.SortStableFunc(rows[data:], byLine)
		files = append(slices.Repeat([]string{report.File(t, t.Origins.Search)}, data), slices.Repeat([]string{report.File(t, t.Origins.Test)}, len(split.Test))...)
	} else {
		slices.SortStableFunc(rows, byLine)
	}

	dir, err := os.MkdirTemp("", "prompttune-")
	if err != nil {
		return Upload{}, err
	}
	defer os.RemoveAll(dir)
	u, path := Upload{Run: t.ID}, filepath.Join(dir, "rows.csv")
	u.Name = shownName(strings.TrimSuffix(t.Source, filepath.Ext(t.Source)) + "-" + t.ID + ".csv")
	if u.Options, err = writeRows(path, rows, files); err != nil {
		return Upload{}, err
	}
	if t.Task == dataset.Multilabel {
		u.Options.Task = t.Task
	}
	file, err := os.Open(path)
	if err != nil {
		return Upload{}, err
	}
	defer file.Close()
	return w.add(ctx, u, file)
}

// writeRows writes labelled rows as CSV, with the file of each unless files is nil, and returns the options that read them again.
func writeRows(path string, rows []dataset.Row, files []string) (dataset.Options, error) {
	inputs := slices.Sorted(maps.Keys(rows[0].Input))
	header := sheet.Unique(append(slices.Clone(inputs), "label", "line"))
	label := header[len(inputs)]
	opts := dataset.Options{ContentColumns: inputs, LabelColumn: label, Separator: ",", Quotes: "csv", HeaderLine: 1}
	picked := slices.ContainsFunc(rows, func(row dataset.Row) bool { return row.Chosen })
	if picked {
		header = append(header, label+columns.PickSuffix, label+columns.SuggestionSuffix)
	}
	byModel := dataset.LabelledBy(rows) != ""
	if byModel {
		header = append(header, columns.ByModel)
	}
	if files != nil {
		header = sheet.Unique(append(header, "file"))
	}
	out, err := sheet.Create(path, header)
	if err != nil {
		return opts, err
	}
	defer out.Discard()
	for i, row := range rows {
		var cells []any
		for _, name := range inputs {
			cells = append(cells, row.Input[name])
		}
		if cells = append(cells, row.Want[dataset.Answer], row.Line); picked {
			cells = append(cells, map[bool]string{false: labelling.Random}[row.Chosen], nil)
		}
		if byModel {
			cells = append(cells, row.By)
		}
		if files != nil {
			cells = append(cells, files[i])
		}
		if err := out.Write(cells...); err != nil {
			return opts, err
		}
	}
	return opts, out.Commit()
}
