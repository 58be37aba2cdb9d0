// Package data reads a job's rows to suit its prompt, and keeps the rows that a prompt has used out of its test.
package data

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/prompt"
)

// A Source is a data file: the one at the path Name, or if Reader is set, that stream.
type Source struct {
	Name   string    `json:"name"`
	Reader io.Reader `json:"-"`
}

// Open returns the file's bytes.
func (s Source) Open(ctx context.Context) (*sheet.Source, error) {
	return app.Interruptible(ctx, func() (*sheet.Source, error) {
		if s.Reader != nil {
			return sheet.Spool(s.Reader, s.Name)
		}
		return sheet.Open(s.Name)
	})
}

// Read returns the file's labelled rows.
func (s Source) Read(ctx context.Context, opts dataset.Options) (*dataset.Set, error) {
	return app.Interruptible(ctx, func() (*dataset.Set, error) {
		if s.Reader != nil {
			return dataset.Read(s.Reader, s.Name, opts)
		}
		return dataset.Load(s.Name, opts)
	})
}

// Path returns the file that an output must not replace. Standard input may be one.
func (s Source) Path() string {
	if file, ok := s.Reader.(*os.File); ok {
		return file.Name()
	}
	return s.Name
}

// DefaultName returns the name for a prompt tuned on the source: the file's
// stem, or its folder's name if the stem is just "train".
func (s Source) DefaultName() string {
	name := strings.TrimSuffix(filepath.Base(s.Name), filepath.Ext(s.Name))
	if abs, err := filepath.Abs(s.Name); err == nil && strings.EqualFold(name, "train") {
		name = filepath.Base(filepath.Dir(abs))
	}
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("_-.", r)
	})
	if name = strings.Trim(strings.Join(words, "-"), "-."); s.Reader != nil || refs.CheckName(name) != nil {
		return "prompt"
	}
	return name
}

// Data is a labelled file as it was read. It is an event.
type Data struct {
	Set *dataset.Set
	// Test is nil unless the test rows have a file of their own, and Split where rows are only scored.
	Test  *dataset.Set
	Split *dataset.Split
	// Warnings are those of both files and of the split.
	Warnings []string
}

// A CheckRequest asks how tune would read and split a file.
type CheckRequest struct {
	Data, Test Source
	Options    dataset.Options
	// Name is the prompt's, whose earlier runs bear on the split.
	Name string
	Seed uint64
}

// Check reads and splits a file as tune does. It calls no model.
func Check(ctx context.Context, a app.App, req CheckRequest) (Data, error) {
	if req.Options.ContextSize < 0 {
		return Data{}, app.Invalidf("--context-size cannot be negative")
	}
	set, err := req.Data.Read(ctx, req.Options)
	if err != nil {
		return Data{}, err
	}
	used, err := FindUsedRows(ctx, a, cmp.Or(req.Name, req.Data.DefaultName()))
	if err != nil {
		set.Warnings = append(set.Warnings, "the split leaves out of account what cannot be read of earlier runs: "+err.Error())
	}
	d, err := Split(ctx, set, req.Test, req.Options, used.SplitOptions(req.Seed))
	if err != nil && d.Split != nil { // what stops tune is a finding here
		d.Warnings, err = append(d.Warnings, "the files overlap: "+err.Error()), nil
	}
	return d, err
}

// Split reads the test file, if one is named, and splits the rows. The split is set even if the files overlap.
func Split(ctx context.Context, set *dataset.Set, test Source, read dataset.Options, opts dataset.SplitOptions) (d Data, err error) {
	d = Data{Set: set, Warnings: append([]string{}, set.Warnings...)}
	if read.Like, read.UsualColumns = set.Shape, set.InputColumns; test.Name != "" {
		if d.Test, err = test.Read(ctx, read); err != nil {
			return d, err
		}
		for _, warning := range d.Test.Warnings {
			d.Warnings = append(d.Warnings, "in "+d.Test.Name+": "+warning)
		}
	}
	opts.Test = d.Test
	split, notes, err := set.Split(opts)
	d.Split, d.Warnings = &split, append(d.Warnings, notes...)
	return d, err
}

// ShapeOf returns the shape of the rows that a version answers. What it leaves open is taken from the data.
func ShapeOf(v catalog.Version) dataset.Shape {
	p := v.Prompt
	shape := dataset.Shape{Inputs: p.InputNames(), Labels: p.LabelNames(), Positive: p.Positive, Fields: p.FieldNames(), Traffic: p.Traffic}
	switch {
	case p.Shape() == prompt.FieldValues:
		shape.Task, shape.Types = dataset.Extraction, map[string]string{}
		for _, field := range p.Fields {
			shape.Types[field.Name] = field.Type
		}
	case p.Shape() == prompt.ToolCalls:
		shape.Task, shape.Tools = dataset.Tools, p.Tools
	case p.Shape() == prompt.SeveralLabels:
		shape.Task = dataset.Multilabel
	case p.Graded:
		shape.Task, shape.Continuous = dataset.Graded, p.Continuous
	case p.Positive != "":
		shape.Task = dataset.Classification
	case p.Shape() == prompt.OneLabel:
		shape.Task = dataset.Multiclass
	case v.Task == dataset.Judged:
		shape.Task = v.Task
	default:
		shape.Inputs = p.Inputs
	}
	return shape
}

// ReadFor completes the options for rows that a prompt is to answer, and if scored is set, a scorer to rate.
func ReadFor(opts dataset.Options, p prompt.Prompt, like dataset.Shape, scored bool) dataset.Options {
	opts.Template, opts.ContextSize, opts.Like = ownprompt.Template(p), p.Options.ContextSize, like
	if len(p.Tools) > 0 {
		opts.Tools = p.Tools
	} else if scored && like.Task == "" {
		opts.Task = cmp.Or(opts.Task, dataset.Judged)
	}
	return opts
}

// NeedClasses refuses labelled rows that leave nothing to tell apart.
func NeedClasses(set *dataset.Set) error {
	present := slices.DeleteFunc(slices.Clone(set.Labels), func(label string) bool { return set.Counts[label] == 0 })
	if len(present) == 1 {
		return app.Invalidf("%s has only one class, %q: add rows of another, or name another column with --label-column", set.Name, present[0])
	}
	return nil
}

// ExampleRows returns the rows that a prompt holds as examples. They have been
// learned from, even where no run log says so.
func ExampleRows(p prompt.Prompt) []dataset.Row {
	examples := p.AllExamples()
	rows := make([]dataset.Row, len(examples))
	for i, example := range examples {
		if rows[i] = (dataset.Row{Input: example.Input, Conversation: example.Conversation, Want: example.Fields}); example.Answer != "" {
			rows[i].Want = map[string]string{dataset.Answer: example.Answer}
		}
	}
	return rows
}

// WithInputs gives a prompt that names no inputs those of its data.
func WithInputs(p prompt.Prompt, inputs []string) prompt.Prompt {
	if len(p.Inputs) == 0 && !slices.Equal(inputs, p.InputNames()) {
		p.Inputs = inputs
	}
	return p
}

// NoteAdded says what a bare text is given before it is scored on rows of some shape.
func NoteAdded(a app.App, subject string, shape dataset.Shape, when string) {
	if shape.Task == dataset.Judged || shape.Task == dataset.Tools {
		return
	}
	added := "labels"
	if len(shape.Fields) > 0 {
		added = "fields"
	}
	a.Notef("note: %s is a bare text, so a list of the %s and a schema are added to it %s; --as-is adds nothing", subject, added, when)
}

// CheckFilled refuses a placeholder that no input of the rows fills. In a file with only a system message, it must
// name its column, since there it is as likely to be a date or a language as the place for the row.
func CheckFilled(p prompt.Prompt, files source.Files, set *dataset.Set) error {
	onlySystem := slices.ContainsFunc(files.OfKind(source.KindPrompt), func(f source.File) bool { return ownprompt.IsOnlySystem(f.Name, f.Data) })
	for _, name := range ownprompt.Inputs(p) {
		switch {
		case onlySystem && slices.Equal(set.Inputs, []string{name}) && len(set.InputColumns) == 1 && columns.Fold(set.InputColumns[0]) != columns.Fold(name):
			return app.Invalidf("the system message's {%s} names no column of %s: add such a column, or write its value in its place; if the row belongs there, write {%s}", name, set.Name, prompt.Content)
		case slices.Contains(set.Inputs, name) || slices.Contains(p.Inputs, name):
		case slices.ContainsFunc(set.AnswerColumns, func(title string) bool { return columns.Fold(title) == columns.Fold(name) }):
			return app.Invalidf("the prompt's {%s} names the answer column of %s, which the model is never shown: take its braces off, or if another column holds the answers, name that with --label-column", name, set.Name)
		default:
			return app.Invalidf("the prompt's {%s} cannot be filled in, since the inputs of %s are only %q: add a column called %[1]s, name it with --content-column, or take the braces off", name, set.Name, set.InputColumns)
		}
	}
	return nil
}
