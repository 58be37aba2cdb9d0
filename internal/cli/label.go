package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/label"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/cli/screen"
	"github.com/spf13/cobra"
)

func newLabelCmd(c *console) *cobra.Command {
	var req label.PickRequest
	var batch string
	cmd := &cobra.Command{
		Use:   "label DATA",
		Short: "Pick the rows most worth labelling, and merge the answers",
		Long: `With --next, label writes the rows of DATA that are most worth labelling: first
a typical row of each kind, later the least sure. Fill in their labels, or
write y to confirm a suggestion. With --merge, it writes DATA again with those
answers. A suggestion that nobody confirmed is never taken for a label.

A share of the picks is random. Only those can be test rows or set an error
limit, since chosen rows are no fair sample.`,
		Example: `  prompttune label tickets.csv --next 25 --out batch.csv
  prompttune label tickets.csv --merge batch.csv --out tickets-25.csv
  prompttune label tickets-25.csv --next 10 --from tickets --out batch.csv`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.Data = c.source(args[0]); req.Model != "" && req.From == "" {
				return usagef("--model picks one of the models of --from: add that, or name an embedding model with --embed-model")
			} else if !cmd.Flags().Changed("merge") {
				return pickRows(cmd.Context(), c, req)
			}
			return mergeLabels(cmd.Context(), c, label.MergeRequest{Data: req.Data, Batch: c.source(batch), Options: req.Options, Out: req.Out, Force: req.Force})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&req.Count, "next", 0, "`number` of rows to pick")
	flags.StringVar(&batch, "merge", "", "`file` that --next wrote, with its answers filled in")
	flags.StringVar(&req.Out, "out", "", "`file` to write: .csv, .tsv, .jsonl, .json or .xlsx")
	bindForce(cmd, &req.Force)
	flags.StringVar(&req.From, "from", "", "stored prompt (`ref`) that suggests answers and finds the least sure rows (default: a regression on the labels so far)")
	bindCatalogModel(cmd, c, &req.Model)
	flags.Float64Var(&req.RandomShare, "random", labelling.DefaultRandomShare, "`share` of the picks that are random")
	flags.StringVar(&req.Models.Embedder.Name, "embed-model", "", "embedding `model`, or none to go by words (default: one that the server has)")
	flags.StringVar(&req.Options.LabelColumn, "label-column", "", "`column` of labels, which is added if it is missing (default: from the data, or label)")
	flags.StringVar(&req.Options.Task, "task", "", "`multilabel` if a row may have several labels (default: from the data)")
	flags.StringSliceVar(&req.Options.Classes, "classes", nil, "the `labels`, with commas between; --merge refuses any other")
	bindLayout(cmd, &req.Options)
	bindVersionModels(cmd, &req.Models)
	cmd.MarkFlagsOneRequired("next", "merge")
	for _, flag := range []string{"next", "from", "random", "embed-model"} {
		cmd.MarkFlagsMutuallyExclusive("merge", flag)
	}
	_ = cmd.MarkFlagRequired("out") // fails only for a flag that is not there
	completeFlags(cmd, c.completeRef, "from")
	completeFlags(cmd, oneOf(dataset.Multiclass, dataset.Multilabel), "task")
	return withTaskFile(c, cmd)
}

func pickRows(ctx context.Context, c *console, req label.PickRequest) error {
	r, err := label.Pick(ctx, c.app(), req)
	if err != nil {
		return err
	}
	merged := "labelled-" + strconv.Itoa(r.Labelled+r.Rows) + filepath.Ext(r.Out)
	merge := slices.Concat([]string{"label", req.Data.Name, "--merge", r.Out, "--out", merged}, layoutFlags(req.Options))
	if req.Options.LabelColumn != "" {
		merge = append(merge, "--label-column", req.Options.LabelColumn)
	}
	if len(req.Options.ContentColumns) > 0 || req.From != "" {
		merge = append(merge, inputFlags(r.File)...)
	}
	if r.File.Several {
		merge = append(merge, "--task", dataset.Multilabel)
	}
	return c.report(r, func(p *screen.Printer) {
		p.Picked(r)
		p.Hints([]screen.Hint{{Purpose: "merge the answers", Command: c.commandLine(merge...)}})
	})
}

func mergeLabels(ctx context.Context, c *console, req label.MergeRequest) error {
	r, err := label.Merge(ctx, c.app(), req)
	if err != nil {
		return err
	}
	var inputs []string
	if len(req.Options.ContentColumns) > 0 {
		inputs = inputFlags(r.File)
	}
	hints := []screen.Hint{{Purpose: "tune on them", Command: c.commandLine(append([]string{"tune", r.Out}, inputs...)...)}}
	if r.Labelled < r.File.Total {
		next := append([]string{"label", r.Out, "--next", "10", "--out", req.Batch.Name}, inputs...)
		hints = append(hints, screen.Hint{Purpose: "label more", Command: c.commandLine(next...)})
	}
	return c.report(r, func(p *screen.Printer) {
		p.Merged(r)
		p.Hints(hints)
	})
}

func inputFlags(f *labelling.File) (flags []string) {
	for _, column := range f.InputColumns {
		flags = append(flags, "--content-column", column)
	}
	return flags
}

// layoutFlags returns the flags that read a file's cells as o does.
func layoutFlags(o dataset.Options) (flags []string) {
	for _, flag := range [][]string{
		{"--sheet", o.Sheet}, {"--separator", o.Separator}, {"--encoding", o.Encoding}, {"--quotes", o.Quotes}, {"--extra-cells", o.ExtraCells},
	} {
		if flag[1] != "" {
			flags = append(flags, flag...)
		}
	}
	if o.HeaderLine > 0 {
		flags = append(flags, "--header-line", strconv.Itoa(o.HeaderLine))
	} else if o.NoHeader {
		flags = append(flags, "--no-header")
	}
	return flags
}
