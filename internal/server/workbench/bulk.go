package workbench

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer"
	"github.com/prompttune/prompttune/internal/app/answer/bulk"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/table/adapter"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// A Bulk has a version answer every row of an upload.
type Bulk struct {
	Version catalog.ID `json:"version"`
	// Columns has a column for each of the version's inputs. With none, they are worked out.
	Columns []string `json:"columns,omitempty"`
}

// A BulkPreview says how an upload would be read for a version.
type BulkPreview struct {
	// Choices are the file's columns, by the names that [Bulk.Columns] takes.
	Choices []Column
	// File is nil if there is a Problem.
	File    *bulk.File
	Problem error
}

func (b Bulk) options(u Upload) dataset.Options {
	o := layoutOf(u.Options)
	o.ContentColumns = b.Columns
	return o
}

// PreviewBulk reads through an upload as the job would, and calls no model.
func (w *Workbench) PreviewBulk(ctx context.Context, u Upload, b Bulk) (p BulkPreview, err error) {
	v, err := w.app.Version(ctx, b.Version.Ref(), b.Version.Model)
	if err != nil {
		return p, err
	}
	err = w.withTable(u, adapter.ForInputs, func(t *sheet.Table, _ columns.Roles) error {
		p.Choices = listColumns(t)
		for i := range p.Choices {
			p.Choices[i].Title = columnName(t, i)
		}
		return nil
	})
	if err == nil {
		err = w.withOriginal(u, func(file *os.File) (err error) {
			opts := b.options(u)
			opts.UsualColumns = v.Columns()
			p.File, err = bulk.Open(io.NewSectionReader(file, 0, u.Size), u.Name, opts, v.Prompt)
			return err
		})
	}
	if app.IsBadInput(err) {
		p.Problem, err = err, nil
	}
	return p, err
}

// StartBulk queues the answering of an upload.
func (w *Workbench) StartBulk(ctx context.Context, u Upload, b Bulk) (Job, error) {
	return w.submit(ctx, Job{Title: "Answer " + u.Name + " with " + b.Version.Ref(), Upload: u.ID, Bulk: &b})
}

func (w *Workbench) jobFolder(job Job) string { return filepath.Join(w.dir, job.Upload, job.ID) }

func (w *Workbench) output(job Job, u Upload) string {
	return filepath.Join(w.jobFolder(job), "answers"+u.extension())
}

func (w *Workbench) answerAll(ctx context.Context, a app.App, job Job) (*answer.FileResult, error) {
	u, err := w.Upload(ctx, job.Upload)
	if err != nil {
		return nil, err
	}
	v, err := a.Version(ctx, job.Bulk.Version.Ref(), job.Bulk.Version.Model)
	if err == nil {
		err = os.MkdirAll(w.jobFolder(job), 0o700)
	}
	if err != nil {
		return nil, err
	}
	var result answer.FileResult
	err = w.withOriginal(u, func(file *os.File) (err error) {
		result, err = answer.File(ctx, a, answer.FileRequest{
			Version: v, Data: data.Source{Name: u.Name, Reader: file}, Options: job.Bulk.options(u), Out: w.output(job, u), Models: w.server,
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	result.Out = u.derivedName("answered")
	return &result, nil
}

// OpenAnswers opens the file that a Bulk wrote. The caller closes it.
func (w *Workbench) OpenAnswers(ctx context.Context, job Job) (*os.File, error) {
	if job.Answered == nil {
		return nil, errkind.Errorf(ErrNotFound, "the job has written no file")
	}
	u, err := w.Upload(ctx, job.Upload)
	if err != nil {
		return nil, err
	}
	return os.Open(w.output(job, u))
}
