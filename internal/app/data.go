package app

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
	"github.com/prompttune/prompttune/internal/app/ownprompt"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/prompt"
)

// A Source is a data file: the one at the path Name, or if Reader is set, that stream.
type Source struct {
	Name   string
	Reader io.Reader
}

func (s Source) open(ctx context.Context) (*sheet.Source, error) {
	return Interruptible(ctx, func() (*sheet.Source, error) {
		if s.Reader != nil {
			return sheet.Spool(s.Reader, s.Name)
		}
		return sheet.Open(s.Name)
	})
}

func (s Source) read(ctx context.Context, opts dataset.Options) (*dataset.Set, error) {
	return Interruptible(ctx, func() (*dataset.Set, error) {
		if s.Reader != nil {
			return dataset.Read(s.Reader, s.Name, opts)
		}
		return dataset.Load(s.Name, opts)
	})
}

// path returns the file that an output must not replace. Standard input may be one.
func (s Source) path() string {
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

// Data is a labelled file as it was read.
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

// Check reads and splits a file as [App.Tune] does. It calls no model.
func (a App) Check(ctx context.Context, req CheckRequest) (Data, error) {
	if req.Options.ContextSize < 0 {
		return Data{}, invalidf("--context-size cannot be negative")
	}
	set, err := req.Data.read(ctx, req.Options)
	if err != nil {
		return Data{}, err
	}
	used, err := a.findUsedRows(ctx, cmp.Or(req.Name, req.Data.DefaultName()))
	if err != nil {
		set.Warnings = append(set.Warnings, "the split leaves out of account what cannot be read of earlier runs: "+err.Error())
	}
	d, err := splitData(ctx, set, req.Test, req.Options, used.splitOptions(req.Seed))
	if err != nil && d.Split != nil { // what stops tune is a finding here
		d.Warnings, err = append(d.Warnings, "the files overlap: "+err.Error()), nil
	}
	return d, err
}

// splitData reads the test file, if one is named, and splits the rows. The split is set even if the files overlap.
func splitData(ctx context.Context, set *dataset.Set, test Source, read dataset.Options, opts dataset.SplitOptions) (d Data, err error) {
	d = Data{Set: set, Warnings: append([]string{}, set.Warnings...)}
	if read.Like, read.UsualColumns = set.Shape, set.InputColumns; test.Name != "" {
		if d.Test, err = test.read(ctx, read); err != nil {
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

// shapeOf returns the shape of the rows that a version answers. What it leaves open is taken from the data.
func shapeOf(v catalog.Version) dataset.Shape {
	p := v.Prompt
	shape := dataset.Shape{Inputs: p.InputNames(), Labels: p.LabelNames(), Positive: p.Positive, Fields: p.FieldNames()}
	switch {
	case p.Shape() == prompt.FieldValues:
		shape.Task, shape.Types = dataset.Extraction, map[string]string{}
		for _, field := range p.Fields {
			shape.Types[field.Name] = field.Type
		}
	case p.Shape() == prompt.SeveralLabels:
		shape.Task = dataset.Multilabel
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

// readFor completes the options for rows that a prompt is to answer, and a scorer perhaps to rate.
func readFor(opts dataset.Options, p prompt.Prompt, like dataset.Shape, s Scoring) dataset.Options {
	opts.Template, opts.ContextSize, opts.Like = ownprompt.Template(p), p.Options.ContextSize, like
	if s.given() && like.Task == "" {
		opts.Task = cmp.Or(opts.Task, dataset.Judged)
	}
	return opts
}

// needClasses refuses labelled rows that leave nothing to tell apart.
func needClasses(set *dataset.Set) error {
	present := slices.DeleteFunc(slices.Clone(set.Labels), func(label string) bool { return set.Counts[label] == 0 })
	if len(present) == 1 {
		return invalidf("%s has only one class, %q: add rows of another, or name another column with --label-column", set.Name, present[0])
	}
	return nil
}

// exampleRows returns the rows that a prompt holds as examples. They have been
// learned from, even where no run log says so.
func exampleRows(p prompt.Prompt) []dataset.Row {
	examples := p.AllExamples()
	rows := make([]dataset.Row, len(examples))
	for i, example := range examples {
		if rows[i] = (dataset.Row{Input: example.Input, Want: example.Fields}); example.Answer != "" {
			rows[i].Want = map[string]string{dataset.Answer: example.Answer}
		}
	}
	return rows
}

// withInputs gives a prompt that names no inputs those of its data.
func withInputs(p prompt.Prompt, inputs []string) prompt.Prompt {
	if len(p.Inputs) == 0 && !slices.Equal(inputs, p.InputNames()) {
		p.Inputs = inputs
	}
	return p
}
