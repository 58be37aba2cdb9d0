package main

import (
	"context"

	"github.com/prompttune/prompttune/catalog"
	"github.com/spf13/cobra"
)

func init() { register(newHistoryCmd) }

func newHistoryCmd(a *app) *cobra.Command {
	var model string
	var limit uint
	cmd := &cobra.Command{
		Use:               "history NAME",
		Short:             "List a prompt's versions, newest first",
		GroupID:           groupCatalog,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runHistory(cmd.Context(), refName(args[0]), model, limit)
		},
	}
	a.bindCatalogModel(cmd, &model)
	cmd.Flag("model").Usage = "list only the versions for this `model`"
	cmd.Flags().UintVar(&limit, "limit", 0, "list at most this `number` of versions (default: all)")
	return cmd
}

func (a *app) runHistory(ctx context.Context, name, model string, limit uint) error {
	return a.withCatalog(ctx, catalogRead, func(cat *catalog.Catalog) error {
		summaries, err := cat.History(ctx, name, model)
		if err != nil {
			return err
		}
		if limit > 0 {
			summaries = summaries[:min(limit, uint(len(summaries)))]
		}
		if !a.json {
			return a.present(nil, a.catalogView().History(summaries))
		}
		versions := make([]catalog.Version, len(summaries))
		for i, s := range summaries {
			if versions[i], err = cat.Get(ctx, s.Ref(), s.Model); err != nil {
				return err
			}
		}
		return a.writeJSON(map[string]any{"name": name, "versions": versions})
	})
}
