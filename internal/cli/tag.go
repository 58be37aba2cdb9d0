package cli

import (
	"context"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/versions"
	"github.com/prompttune/prompttune/internal/cli/catalogview"
	"github.com/spf13/cobra"
)

// A tagChange is the catalog's Tag, Untag or Rollback.
type tagChange func(cat *catalog.Catalog, ctx context.Context, ref, model, tag string) (catalog.TagMove, error)

func newTagCmd(c *console) *cobra.Command {
	var model string
	cmd := &cobra.Command{
		Use:               "tag REF TAG",
		Short:             "Point a tag, such as production, at a version",
		Long:              "Point a tag at a version. Each model has its own tags, and callers that name\nno model follow the tag's latest move on any.",
		Example:           "  prompttune tag tickets@4 production\n  prompttune tag tickets@2 production --model llama3.2",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: c.completeTag,
		RunE: func(cmd *cobra.Command, args []string) error {
			return changeTag(cmd.Context(), c, (*catalog.Catalog).Tag, args[0], model, args[1])
		},
	}
	bindCatalogModel(cmd, c, &model)
	return cmd
}

func newUntagCmd(c *console) *cobra.Command {
	return changesTag(c, (*catalog.Catalog).Untag, &cobra.Command{
		Use:     "untag NAME@TAG",
		Short:   "Remove a tag",
		Example: "  prompttune untag tickets@staging",
	})
}

func newRollbackCmd(c *console) *cobra.Command {
	return changesTag(c, (*catalog.Catalog).Rollback, &cobra.Command{
		Use:     "rollback NAME@TAG",
		Short:   "Move a tag back to where it last pointed",
		Long:    "Move a tag back to where it last pointed, or put back a removed one.\nEach further rollback goes one move further back.\nWithout --model, it undoes the tag's latest move on any model.",
		Example: "  prompttune rollback tickets@production",
	})
}

// changesTag completes a command whose argument is NAME@TAG, or NAME TAG.
func changesTag(c *console, change tagChange, cmd *cobra.Command) *cobra.Command {
	var model string
	cmd.Args, cmd.ValidArgsFunction = cobra.RangeArgs(1, 2), c.completeTag
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, tag, _ := strings.Cut(strings.Join(args, "@"), "@")
		if tag == "" {
			return usagef("say which tag, as in: prompttune %s %s@production", cmd.Name(), name)
		}
		return changeTag(cmd.Context(), c, change, name, model, tag)
	}
	bindCatalogModel(cmd, c, &model)
	return cmd
}

func changeTag(ctx context.Context, c *console, change tagChange, ref, model, tag string) error {
	return c.app().WithCatalog(ctx, app.ChangeCatalog, func(cat *catalog.Catalog) error {
		move, err := change(cat, ctx, ref, model, tag)
		if err != nil {
			return err
		}
		targets, err := versions.FindTagTargets(ctx, cat, move.Name, tag)
		if err != nil {
			return err
		}
		screen := sentencef("%s", catalogview.TagMove(move))
		if len(targets.ByModel) > 1 {
			screen += "\n" + c.catalogView().Callers(targets)
		}
		return c.present(struct {
			catalog.TagMove
			Default catalog.ID `json:"default,omitzero"`
		}{move, targets.Default}, screen)
	})
}

func newTagsCmd(c *console) *cobra.Command {
	var model string
	cmd := &cobra.Command{
		Use:               "tags NAME[@TAG]",
		Short:             "List the moves of a prompt's tags, newest first",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeAnyRef,
		RunE: func(cmd *cobra.Command, args []string) error {
			name, tag, _ := strings.Cut(args[0], "@")
			return runTags(cmd.Context(), c, name, model, tag)
		},
	}
	bindCatalogModel(cmd, c, &model)
	return cmd
}

func runTags(ctx context.Context, c *console, name, model, tag string) error {
	return c.app().WithCatalog(ctx, app.ReadCatalog, func(cat *catalog.Catalog) error {
		log, err := cat.TagLog(ctx, name, model, tag)
		if err != nil {
			return err
		}
		screen := c.catalogView().TagLog(log)
		if len(log) == 0 {
			screen = sentencef("%s has no tags yet. Make one with: prompttune tag %s production", name, name)
		}
		return c.present(map[string]any{"moves": log}, screen)
	})
}
