package cli

import (
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/cli/screen"
	"github.com/spf13/cobra"
)

func newCheckCmd(c *console) *cobra.Command {
	var req data.CheckRequest
	var tools toolsFile
	cmd := &cobra.Command{
		Use:   "check DATA",
		Short: "Say how a data file is read, and what is wrong with it",
		Long: `Check reads a data file as tune does, and shows the columns, the task, the
labels, the split and anything that would mislead a score. It calls no model.
DATA is CSV, TSV, JSON Lines, JSON, .xlsx, Parquet or a labelling tool's export,
or - for standard input.`,
		Example: "  prompttune check tickets.csv\n  prompttune check tickets.xlsx --sheet March --label-column Team",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Options.Tools, err = tools.read(cmd.Context(), c); err != nil {
				return err
			}
			req.Data, req.Test = c.source(args[0]), c.source(req.Test.Name)
			d, err := data.Check(cmd.Context(), c.app(), req)
			if err != nil {
				return err
			}
			return c.report(newCheckJSON(d), func(p *screen.Printer) {
				p.Data(d)
				c.remarks.Warnings(d.Warnings)
				p.DataTables(d)
			})
		},
	}
	bindData(cmd, &req.Options)
	tools.bind(cmd)
	cmd.Flags().StringVar(&req.Name, "name", "", "the prompt's `name`, whose earlier runs bear on the split (default: from the file's name)")
	cmd.Flags().StringVar(&req.Test.Name, "test", "", "`file` of test rows, to check for overlap")
	cmd.Flags().Uint64Var(&req.Seed, "seed", 0, "seed of the split")
	cmd.Flags().IntVar(&req.Options.ContextSize, "context-size", 0, "context in `tokens` that rows must fit (default 4096)")
	return withTaskFile(c, cmd)
}

type checkJSON struct {
	Rows    int    `json:"rows"`
	LeftOut int    `json:"left_out"`
	Format  string `json:"format"`
	Task    string `json:"task"`
	// ContentColumn is the first of ContentColumns.
	ContentColumn  string            `json:"content_column"`
	ContentColumns []string          `json:"content_columns"`
	Inputs         []string          `json:"inputs"`
	LabelColumn    *string           `json:"label_column"`
	Labels         map[string]int    `json:"labels"`
	Positive       string            `json:"positive,omitempty"`
	Fields         []string          `json:"fields,omitempty"`
	Types          map[string]string `json:"types,omitempty"`
	Tools          map[string]int    `json:"tools,omitempty"`
	Split          map[string]int    `json:"split"`
	DataHash       string            `json:"data_hash"`
	Warnings       []string          `json:"warnings"`
}

func newCheckJSON(d data.Data) checkJSON {
	set := d.Set
	out := checkJSON{
		Rows: set.Len() + set.LeftOut, LeftOut: set.LeftOut, Format: set.Format, Task: set.Task,
		ContentColumn: set.InputColumns[0], ContentColumns: set.InputColumns, Inputs: set.Inputs,
		Labels: map[string]int{}, Positive: set.Positive, Fields: set.Fields, Types: set.Types, DataHash: set.Hash(), Warnings: d.Warnings,
		Split: map[string]int{"learn": len(d.Split.Learn), "validation": len(d.Split.Validation), "test": len(d.Split.Test)},
	}
	if len(d.Split.Extra) > 0 {
		out.Split["extra"] = len(d.Split.Extra)
	}
	if len(set.AnswerColumns) == 1 {
		out.LabelColumn = &set.AnswerColumns[0]
	}
	if len(set.Labels) > 0 {
		out.Labels = set.Counts
	}
	if set.Task == dataset.Tools {
		out.Tools = set.Counts
	}
	return out
}
