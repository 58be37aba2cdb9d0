package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/say"
	"github.com/prompttune/prompttune/internal/term"
	"github.com/prompttune/prompttune/prompt"
	"github.com/spf13/cobra"
)

func init() { badInput = append(badInput, dataset.ErrData) }

// stdinName is what messages call the data file "-".
const stdinName = "standard input"

// dataFlags say how a data file is read. Before reading, a command may set
// Template (the starting prompt's text) and ContextSize.
type dataFlags struct{ dataset.Options }

// bind adds the flags of a command that reads labelled data.
func (f *dataFlags) bind(cmd *cobra.Command) {
	f.bindLayout(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.Task, "task", "", "classification, multiclass, extraction or judged (default: from the data)")
	flags.StringVar(&f.LabelColumn, "label-column", "", "`column` of labels or JSON answers, by name or number")
	flags.StringVar(&f.ReferenceColumn, "reference-column", "", "`column` of reference texts, for a judged task")
	flags.StringSliceVar(&f.Classes, "classes", nil, "the `labels`, with commas between; rows with others are left out")
	flags.StringSliceVar(&f.Fields, "fields", nil, "the `names` to extract, with commas between: columns, or members of the JSON answers")
	flags.StringVar(&f.Positive, "positive", "", "the `label` of two that precision and recall are about")
	tasks := []string{dataset.Classification, dataset.Multiclass, dataset.Extraction, dataset.Judged}
	_ = cmd.RegisterFlagCompletionFunc("task", cobra.FixedCompletions(tasks, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// bindLayout adds the flags of a command that reads texts without answers.
func (f *dataFlags) bindLayout(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.ContentColumns, "content-column", nil, "input `column`, by name or number; repeat it for several")
	flags.StringVar(&f.Sheet, "sheet", "", "`name` of the workbook's sheet")
	flags.StringVar(&f.Separator, "separator", "", "`character` between cells, tab, or none (default: from the data)")
	flags.StringVar(&f.Encoding, "encoding", "", "`name` of the file's encoding, such as windows-1251 (default: from the data)")
	flags.StringVar(&f.Quotes, "quotes", "", "`csv`, or plain if quotes are ordinary text (default: from the data)")
	flags.IntVar(&f.HeaderLine, "header-line", 0, "`line` of the header (default: from the data)")
	flags.BoolVar(&f.NoHeader, "no-header", false, "read the first line as a row")
	flags.StringVar(&f.ExtraCells, "extra-cells", "", "`join` the cells beyond the header to the text, or ignore them (default: from the data)")
	cmd.MarkFlagsMutuallyExclusive("header-line", "no-header")
}

// forPrompt returns the flags for rows that an existing prompt is to answer.
// Whatever the prompt leaves open is taken from the data.
func (f dataFlags) forPrompt(p prompt.Prompt) dataFlags {
	f.Template = p.Text
	f.Like = dataset.Shape{Inputs: p.Inputs, Labels: p.LabelNames(), Positive: p.Positive, Fields: p.FieldNames()}
	switch {
	case len(p.Fields) > 0:
		f.Like.Task = dataset.Extraction
	case p.Positive != "":
		f.Like.Task = dataset.Classification
	case len(p.Labels) > 0:
		f.Like.Task = dataset.Multiclass
	}
	if f.Like.Task != "" {
		f.Like.Inputs = p.InputNames()
	}
	if f.ContextSize == 0 {
		f.ContextSize = p.Options.ContextSize
	}
	return f
}

// readData reads a labelled file, or standard input if path is "-".
func (a *app) readData(ctx context.Context, path string, f dataFlags) (*dataset.Set, error) {
	return interruptible(ctx, func() (*dataset.Set, error) {
		if path == "-" {
			return dataset.Read(a.stdin, stdinName, f.Options)
		}
		return dataset.Load(path, f.Options)
	})
}

// readTest reads the file of --test in the shape of the training set. It returns nil if path is empty.
func (a *app) readTest(ctx context.Context, path string, f dataFlags, train *dataset.Set) (*dataset.Set, error) {
	if path == "" {
		return nil, nil
	}
	f.Like = train.Shape
	return a.readData(ctx, path, f)
}

// needClasses refuses labelled rows that leave nothing to tell apart.
func needClasses(set *dataset.Set) error {
	present := slices.DeleteFunc(slices.Clone(set.Labels), func(label string) bool { return set.Counts[label] == 0 })
	if len(present) == 1 {
		return usagef("%s has only one class, %q: add rows of another, or name another column with --label-column", set.Name, present[0])
	}
	return nil
}

// splitData is a file's rows as tune divides them.
type splitData struct {
	set   *dataset.Set
	test  *dataset.Set // nil without --test
	split dataset.Split
	// warnings are those of both files and of the split.
	warnings []string
}

func newSplitData(set *dataset.Set, opts dataset.SplitOptions) (splitData, error) {
	split, notes, err := set.Split(opts)
	d := splitData{set: set, test: opts.Test, split: split, warnings: append([]string{}, set.Warnings...)}
	if opts.Test != nil {
		for _, warning := range opts.Test.Warnings {
			d.warnings = append(d.warnings, "in "+opts.Test.Name+": "+warning)
		}
	}
	d.warnings = append(d.warnings, notes...)
	return d, err
}

// describeData writes what was read and how it is split to w, and the warnings to stderr.
func (a *app) describeData(w io.Writer, d splitData) {
	describeSet(w, d.set)
	parts := fmt.Sprintf("%d to learn from, %d to validate, %d to test", len(d.split.Learn), len(d.split.Validation), len(d.split.Test))
	switch {
	case d.test != nil:
		parts += " from " + d.test.Name
	case len(d.split.Validation)+len(d.split.Test) == 0:
		parts = fmt.Sprintf("all %d to learn from, none held out", len(d.split.Learn))
	}
	describeLine(w, "Split", parts)
	for _, warning := range d.warnings {
		a.warnf("%s", warning)
	}
}

func describeSet(w io.Writer, set *dataset.Set) {
	rows := say.Count(set.Len()+set.LeftOut, "row")
	if set.LeftOut > 0 {
		rows += fmt.Sprintf(", %d of them left out", set.LeftOut)
	}
	describeLine(w, "Data", fmt.Sprintf("%s: %s (%s)", set.Name, rows, set.Format))
	describeInputs(w, set.InputColumns, set.Inputs)
	task := set.Task + ", with no reference"
	if len(set.AnswerColumns) > 0 {
		task = fmt.Sprintf(`%s, answers in "%s"`, set.Task, strings.Join(set.AnswerColumns, `", "`))
	}
	if set.Positive != "" {
		task += fmt.Sprintf("; the positive label is %q", set.Positive)
	}
	describeLine(w, "Task", task)
	describeCounts(w, "Labels", set.Labels, set.Counts)
	describeCounts(w, "Fields", set.Fields, set.Counts)
}

func describeInputs(w io.Writer, columns, names []string) {
	inputs := make([]string, len(names))
	for i, name := range names {
		inputs[i] = fmt.Sprintf("%q as {%s}", columns[i], name)
	}
	describeLine(w, "Input", strings.Join(inputs, ", "))
}

// describeCounts lists names with their numbers of rows, or sums them up if they are many.
func describeCounts(w io.Writer, heading string, names []string, counts map[string]int) {
	var items []string
	var sizes []int
	for _, name := range names {
		items, sizes = append(items, fmt.Sprintf("%s %d", term.Line(name, 40), counts[name])), append(sizes, counts[name])
	}
	if len(names) > manyLabels {
		describeLine(w, heading, fmt.Sprintf("%d, with %d to %d rows each", len(names), slices.Min(sizes), slices.Max(sizes)))
	} else if len(names) > 0 {
		describeLine(w, heading, strings.Join(items, ", "))
	}
}

const manyLabels = 12

func describeLine(w io.Writer, heading, text string) {
	fmt.Fprintf(w, "%-7s %s\n", heading, term.Line(text, 1000))
}
