package workbench

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/table/adapter"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// A Role is what a column is used as. The zero value is a column that is not used.
type Role string

// The roles of a column that is used.
const (
	Input  Role = "input"
	Answer Role = "answer"
)

// A Column is one of an upload's.
type Column struct {
	Title string
	// Samples are its first few values.
	Samples []string
	Role    Role
}

// A Checked is an upload as tune would read it.
type Checked struct {
	// Columns is empty if the file cannot be read as a table.
	Columns []Column
	// Data has no Set if there is a Problem, which other options or more labels may settle.
	data.Data
	Problem error
	// Given counts the rows that were labelled or corrected here.
	Given int
}

// Check is [app.App.Check] for an upload, and a prompt of that name.
func (w *Workbench) Check(ctx context.Context, u Upload, name string) (c Checked, err error) {
	entries, err := w.entries(ctx, u)
	if err != nil {
		return c, err
	}
	c.Given = countLabelled(entries)
	err = w.withData(u, entries, func(file data.Source, opts dataset.Options) (err error) {
		c.Data, err = data.Check(ctx, w.app, data.CheckRequest{Data: file, Options: opts, Name: name})
		return err
	})
	if err != nil && !app.IsBadInput(err) {
		return c, err
	} else if err != nil {
		c.Data, c.Problem = data.Data{}, err
	}
	err = w.withTable(u, adapter.ForAnswers, func(t *sheet.Table, roles columns.Roles) error {
		c.Columns = listColumns(t)
		req := u.request(roles)
		choice, err := columns.Choose(t, req)
		if err != nil || u.NoAnswers {
			choice, _ = columns.ChooseInputs(t, req) // Problem says what is wrong
		}
		for i := range c.Columns {
			switch title := c.Columns[i].Title; {
			case c.Set != nil && slices.Contains(c.Set.InputColumns, title), c.Set == nil && slices.Contains(choice.Inputs, i):
				c.Columns[i].Role = Input
			case c.Set != nil && slices.Contains(c.Set.AnswerColumns, title), c.Set == nil && slices.Contains(choice.Answers, i):
				c.Columns[i].Role = Answer
			}
		}
		return nil
	})
	if app.IsBadInput(err) {
		c.Problem, err = cmp.Or(c.Problem, err), nil
	}
	return c, err
}

func (u Upload) request(roles columns.Roles) columns.Request {
	o := u.Options
	return columns.Request{Content: o.ContentColumns, Label: o.LabelColumn, Reference: o.ReferenceColumn, Fields: o.Fields, Roles: roles}
}

func (w *Workbench) withTable(u Upload, purpose adapter.Use, use func(*sheet.Table, columns.Roles) error) error {
	return w.withOriginal(u, func(file *os.File) error {
		o := u.Options
		table, roles, err := adapter.Read(io.NewSectionReader(file, 0, u.Size), u.Name, sheet.Options{
			Sheet: o.Sheet, Separator: o.Separator, Encoding: o.Encoding, Quotes: o.Quotes, HeaderLine: o.HeaderLine, NoHeader: o.NoHeader, Known: u.request(nil).Known,
		}, u.request(nil), purpose)
		if err != nil {
			return err
		}
		return use(table, roles)
	})
}

func listColumns(t *sheet.Table) []Column {
	const samples = 3
	list := make([]Column, len(t.Header))
	for i := range list {
		list[i].Title = columns.Title(t, i)
		for _, rec := range t.Head {
			if cell := strings.TrimSpace(rec.Cells[i]); cell != "" && len(list[i].Samples) < samples && !slices.Contains(list[i].Samples, cell) {
				list[i].Samples = append(list[i].Samples, cell)
			}
		}
	}
	return list
}

// SetLayout takes the options that say how a file is cut into cells. The choice of columns starts anew.
func (w *Workbench) SetLayout(ctx context.Context, u Upload, o dataset.Options) error {
	u.Options, u.NoAnswers = layoutOf(o), false
	return w.readAnew(ctx, u)
}

// readAnew saves a change in how an upload is read, unless that could part its rows from labels given here.
func (w *Workbench) readAnew(ctx context.Context, u Upload) error {
	entries, err := w.entries(ctx, u)
	if err != nil {
		return err
	} else if countLabelled(entries) > 0 {
		return errkind.Errorf(ErrConflict, "rows of %s were labelled here, so its columns stay as they are: to change them, download it with its labels and upload that", u.Name)
	}
	return w.save(ctx, u)
}

func layoutOf(o dataset.Options) dataset.Options {
	return dataset.Options{
		Sheet: o.Sheet, Separator: o.Separator, Encoding: o.Encoding, Quotes: o.Quotes, HeaderLine: o.HeaderLine, NoHeader: o.NoHeader, ExtraCells: o.ExtraCells,
	}
}

// SetColumns gives each column its role, in the file's order. An empty task is worked out from the answers.
func (w *Workbench) SetColumns(ctx context.Context, u Upload, task string, roles []Role) error {
	err := w.withTable(u, adapter.ForAnswers, func(t *sheet.Table, _ columns.Roles) error {
		if len(roles) != len(t.Header) {
			return invalidf("%s now has other columns than the page showed: load the page again", u.Name)
		}
		o := layoutOf(u.Options)
		o.Task = task
		var answers []string
		marks := true
		for i, role := range roles {
			switch role {
			case Input:
				o.ContentColumns = append(o.ContentColumns, columnName(t, i))
			case Answer:
				answers, marks = append(answers, columnName(t, i)), marks && holdsMarks(t, i)
			}
		}
		switch {
		case len(o.ContentColumns) == 0:
			return invalidf("no column is an input: choose the one that holds the texts")
		case task == dataset.Judged && len(answers) > 1:
			return invalidf("free text has one answer column, and %d are chosen", len(answers))
		case task == dataset.Judged:
			o.ReferenceColumn = strings.Join(answers, "")
		case len(answers) > 1 && (task == dataset.Extraction || task == "" && !marks):
			o.Fields = answers
		default:
			o.LabelColumn = strings.Join(answers, ",")
		}
		u.Options, u.NoAnswers = o, len(answers) == 0
		return nil
	})
	if err != nil {
		return err
	}
	return w.readAnew(ctx, u)
}

// columnName returns a column's title or, where that would be ambiguous, its number.
func columnName(t *sheet.Table, i int) string {
	title := columns.Title(t, i)
	for j := range t.Header {
		if j != i && columns.Title(t, j) == title || strings.Contains(title, ",") {
			return strconv.Itoa(i + 1)
		}
	}
	return title
}

func holdsMarks(t *sheet.Table, column int) bool {
	return !slices.ContainsFunc(t.Head, func(rec sheet.Record) bool {
		_, ok := columns.Mark(rec.Cells[column])
		return !ok
	})
}
