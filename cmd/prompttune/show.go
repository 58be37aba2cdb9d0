package main

import "github.com/spf13/cobra"

func init() { register(newShowCmd) }

func newShowCmd(a *app) *cobra.Command {
	var model string
	var full bool
	cmd := &cobra.Command{
		Use:               "show REF",
		Short:             "Show one version: its text, examples, scores and origin",
		Long:              "Show one version. REF is NAME for the newest, NAME@NUMBER or NAME@TAG.",
		Example:           "  prompttune show tickets@production",
		GroupID:           groupCatalog,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeAnyRef,
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := a.getVersion(cmd.Context(), args[0], model)
			if err != nil {
				return err
			}
			return a.present(v, a.catalogView().Version(v, full))
		},
	}
	a.bindCatalogModel(cmd, &model)
	cmd.Flags().BoolVar(&full, "full", false, "show every example and metric, and the request to the mutator")
	return cmd
}
