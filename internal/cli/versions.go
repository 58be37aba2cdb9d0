package cli

import (
	"cmp"
	"context"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/versions/diff"
	"github.com/spf13/cobra"
)

func newShowCmd(c *console) *cobra.Command {
	var model string
	var full bool
	cmd := &cobra.Command{
		Use:               "show REF",
		Short:             "Show one version: its text, examples, scores and origin",
		Long:              "Show one version. REF is NAME@NUMBER, NAME@TAG, or NAME for the newest that was added or that a run ended with.",
		Example:           "  prompttune show tickets@production",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeAnyRef,
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := c.app().Version(cmd.Context(), args[0], model)
			if err == nil && full {
				v, err = runs.WithRequest(cmd.Context(), c.app(), v)
			}
			if err != nil {
				return err
			}
			return c.present(v, c.catalogView().Version(v, full))
		},
	}
	bindCatalogModel(cmd, c, &model)
	cmd.Flags().BoolVar(&full, "full", false, "show every example and metric, the weights and hashes, and the request to the mutator")
	return cmd
}

func newHistoryCmd(c *console) *cobra.Command {
	var model string
	var limit uint
	cmd := &cobra.Command{
		Use:               "history NAME",
		Short:             "List a prompt's versions, newest first",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runHistory(cmd.Context(), c, refName(args[0]), model, limit)
		},
	}
	bindCatalogModel(cmd, c, &model)
	cmd.Flag("model").Usage = "list only the versions for this `model`"
	cmd.Flags().UintVar(&limit, "limit", 0, "list at most this `number` of versions (default: all)")
	return cmd
}

func runHistory(ctx context.Context, c *console, name, model string, limit uint) error {
	return c.app().WithCatalog(ctx, app.ReadCatalog, func(cat *catalog.Catalog) error {
		summaries, err := cat.History(ctx, name, model)
		if err != nil {
			return err
		}
		if limit > 0 {
			summaries = summaries[:min(limit, uint(len(summaries)))]
		}
		if !c.json {
			return c.present(nil, c.catalogView().History(summaries))
		}
		versions := make([]catalog.Version, len(summaries))
		for i, s := range summaries {
			if versions[i], err = cat.Get(ctx, s.Ref(), s.Model); err != nil {
				return err
			}
		}
		return c.writeJSON(map[string]any{"name": name, "versions": versions})
	})
}

type diffOptions struct {
	model, toModel string
	full           bool
}

func newDiffCmd(c *console) *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff REF [REF]",
		Short: "Show what changed between two versions",
		Long: "Show the words, examples, options, calibration and metrics that changed between two versions.\n" +
			"One REF is compared with its parent, or with --to-model with the same REF for that model.",
		Example:           "  prompttune diff tickets@production tickets\n  prompttune diff tickets --model smollm2:360m --to-model llama3.2",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: c.completeAnyRef,
		RunE:              func(cmd *cobra.Command, args []string) error { return runDiff(cmd.Context(), c, args, o) },
	}
	bindCatalogModel(cmd, c, &o.model)
	cmd.Flags().StringVar(&o.toModel, "to-model", "", "the second version's `model` (default: --model)")
	cmd.Flags().BoolVar(&o.full, "full", false, "show every example and metric")
	completeFlags(cmd, c.completeModel, "to-model")
	return cmd
}

func runDiff(ctx context.Context, c *console, refs []string, o diffOptions) error {
	return c.app().WithCatalog(ctx, app.ReadCatalog, func(cat *catalog.Catalog) error {
		to, err := cat.Get(ctx, refs[len(refs)-1], cmp.Or(o.toModel, o.model))
		if err != nil {
			return err
		}
		ref, model := refs[0], o.model
		if len(refs) == 1 && o.toModel == "" {
			if to.Parent.Number == 0 {
				return usagef("%s was not made from another version: name a second one to compare it with", to.ID().Ref())
			}
			ref, model = to.Parent.Ref(), to.Parent.Model
		}
		from, err := cat.Get(ctx, ref, model)
		if err != nil {
			return err
		}
		d := diff.Versions(from, to)
		return c.present(d, c.catalogView().Diff(d, o.full))
	})
}
