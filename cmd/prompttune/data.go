package main

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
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

// forVersion is forPrompt, and also knows a version that was tuned to write free text.
func (f dataFlags) forVersion(v catalog.Version) dataFlags {
	if f = f.forPrompt(v.Prompt); f.Like.Task == "" && v.Task == dataset.Judged {
		f.Like.Task, f.Like.Inputs = v.Task, v.Prompt.InputNames()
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
