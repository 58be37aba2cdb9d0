package workbench

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/table/adapter"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/value"
)

// An Entry is what a person said of a row. Entries lie over an upload, and never change it.
type Entry struct {
	Key    string `json:"key"`
	Person string `json:"person"`
	// Labels are nil for a row that was skipped, and empty where none of several applies.
	Labels []string `json:"labels"`
	// Pick says how the row was picked. A correction has none.
	Pick string `json:"pick,omitempty"`
}

// Skipped reports that the person gave no answer.
func (e Entry) Skipped() bool { return e.Labels == nil }

// entries returns an upload's, oldest first.
func (w *Workbench) entries(ctx context.Context, u Upload) ([]Entry, error) {
	return load[Entry](ctx, w, `SELECT value FROM entries WHERE upload = ? ORDER BY number`, u.ID)
}

func (w *Workbench) addEntry(ctx context.Context, u Upload, e Entry) error {
	return w.exec(ctx, `INSERT OR REPLACE INTO entries (upload, key, person, value) VALUES (?, ?, ?, ?)`, u.ID, e.Key, e.Person, value.JSON(e))
}

// overlay returns a file's answers as the entries leave them. A skip takes no label away.
func overlay(own labelling.Answers, entries []Entry) labelling.Answers {
	answers := labelling.Answers{}
	maps.Copy(answers, own)
	for _, e := range entries {
		answer := answers[e.Key]
		if answer.Pick = cmp.Or(answer.Pick, e.Pick); e.Labels != nil {
			answer.Labels = e.Labels
		}
		answers[e.Key] = answer
	}
	return answers
}

// countLabelled returns the number of rows that entries give labels to.
func countLabelled(entries []Entry) int {
	labelled, _ := overlay(nil, entries).Count()
	return labelled
}

// withLabels calls use with an upload as it is read for labelling.
func (w *Workbench) withLabels(u Upload, use func(*labelling.File) error) error {
	opts := u.Options
	err := w.withTable(u, adapter.ForAnswers, func(t *sheet.Table, roles columns.Roles) error {
		// The labels go where tune would look for them, even if that column is full.
		switch choice, err := columns.Choose(t, u.request(roles)); {
		case u.NoAnswers:
			names := sheet.Unique(append(t.Header[:len(t.Header):len(t.Header)], "label"))
			opts.LabelColumn = names[len(names)-1]
		case err == nil && opts.LabelColumn == "" && choice.Kind == columns.Labels && len(choice.Answers) == 1:
			opts.LabelColumn = columnName(t, choice.Answers[0])
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.withOriginal(u, func(file *os.File) error {
		f, err := labelling.Open(io.NewSectionReader(file, 0, u.Size), u.Name, opts)
		if err != nil {
			return err
		}
		return use(f)
	})
}

// A labelledCopy is an upload with the entries' labels in it.
type labelledCopy struct {
	*os.File
	name string
	// options read it as the upload is read.
	options dataset.Options
}

// withCopy calls use with a copy in which only the labels differ or, where its format does not allow that, with a plain table.
func (w *Workbench) withCopy(u Upload, entries []Entry, use func(labelledCopy) error) error {
	dir, err := os.MkdirTemp(w.folder(u), "copy")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return w.withLabels(u, func(f *labelling.File) (err error) {
		answers, extension := overlay(f.Answers, entries), filepath.Ext(u.Name)
		c := labelledCopy{name: strings.TrimSuffix(u.Name, extension) + "-labelled" + extension, options: layoutOf(u.Options)}
		path := filepath.Join(dir, "labelled"+extension)
		if err = f.Patch(path, answers); errors.Is(err, sheet.ErrNotInPlace) {
			c.name, c.options, path = u.derivedName("labelled"), dataset.Options{}, filepath.Join(dir, "labelled"+u.extension())
			if c.options.Separator = map[string]string{".csv": ",", ".tsv": "tab"}[u.extension()]; c.options.Separator != "" {
				c.options.Quotes, c.options.HeaderLine = "csv", 1
			}
			err = f.Rewrite(path, answers)
		} else {
			c.options = f.Reread(c.options, answers)
		}
		if err != nil {
			return err
		}
		c.options.Task, c.options.ContentColumns, c.options.LabelColumn = u.Options.Task, u.Options.ContentColumns, cmp.Or(u.Options.LabelColumn, f.LabelColumn)
		if len(c.options.ContentColumns) == 0 {
			c.options.ContentColumns = f.InputColumns
		}
		if f.Several {
			c.options.Task = dataset.Multilabel
		}
		if c.File, err = os.Open(path); err != nil {
			return err
		}
		defer c.Close()
		_ = os.RemoveAll(dir) // where an open file can be removed, not even a killed process leaves it behind
		return use(c)
	})
}

// Download calls send with a copy of an upload that has all the labels given and corrected, and a name for it.
func (w *Workbench) Download(ctx context.Context, u Upload, send func(name string, content io.ReadSeeker)) error {
	entries, err := w.entries(ctx, u)
	if err != nil {
		return err
	}
	return w.withCopy(u, entries, func(c labelledCopy) error {
		send(c.name, c.File)
		return nil
	})
}

// withData calls use with the rows to tune on, and the options that read them.
func (w *Workbench) withData(u Upload, entries []Entry, use func(data.Source, dataset.Options) error) error {
	if countLabelled(entries) == 0 {
		if u.NoAnswers && u.Options.Task != dataset.Judged {
			return invalidf("no column of %s is its answer: choose one, or label some rows", u.Name)
		}
		return w.withOriginal(u, func(file *os.File) error { return use(data.Source{Name: u.Name, Reader: file}, u.Options) })
	}
	return w.withCopy(u, entries, func(c labelledCopy) error { return use(data.Source{Name: c.name, Reader: c.File}, c.options) })
}
