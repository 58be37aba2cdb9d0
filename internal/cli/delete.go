package cli

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/spf13/cobra"
)

type deleteOptions struct {
	model           string
	all, yes, force bool
}

func newDeleteCmd(c *console) *cobra.Command {
	var o deleteOptions
	cmd := &cobra.Command{
		Use:               "delete NAME@NUMBER | NAME --all",
		Short:             "Delete a version, or all of a name's for one model",
		Long:              "Delete a version, or all of a name's for one model. Their numbers are not used again.\nWith the last version go the name's runs for that model, and the rows that they hold.",
		Example:           "  prompttune delete tickets@2\n  prompttune delete tickets --all --yes",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeAnyRef,
		RunE:              func(cmd *cobra.Command, args []string) error { return runDelete(cmd.Context(), c, args[0], o) },
	}
	bindCatalogModel(cmd, c, &o.model)
	cmd.Flags().BoolVar(&o.all, "all", false, "delete every version of the name")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not ask first")
	cmd.Flags().BoolVar(&o.force, "force", false, "delete tagged versions too, and remove their tags")
	return cmd
}

func runDelete(ctx context.Context, c *console, ref string, o deleteOptions) error {
	if name := refName(ref); o.all != (ref == name) {
		return usagef("name either one version, as in %s@3, or all, as in %s --all", name, name)
	}
	return c.app().WithCatalog(ctx, app.ChangeCatalog, func(cat *catalog.Catalog) error {
		v, err := cat.Get(ctx, ref, o.model)
		if err != nil {
			return err
		}
		versions, err := cat.History(ctx, v.Name, v.Model)
		if err != nil {
			return err
		}
		what, tags := v.ID().Ref()+" for "+v.Model, v.Tags
		if o.all {
			what, tags = fmt.Sprintf("%s of %s for %s", say.Count(len(versions), "version"), v.Name, v.Model), tagsOf(versions)
		}
		if len(tags) > 0 {
			if !o.force {
				if !o.all {
					ref = v.ID().Ref()
				}
				return usagef("%s is tagged %s, which apps may load, so nothing was deleted: move the tag, or add --force", ref, strings.Join(tags, ", "))
			}
			what += ", tagged " + strings.Join(tags, ", ")
		}
		var past []runlog.Run
		if o.all || len(versions) == 1 {
			if past, err = runs.Of(ctx, c.app(), v.Name, v.Model); err != nil {
				return err
			} else if len(past) > 0 {
				what += ", with its " + say.Count(len(past), "run")
			}
		}
		if err := confirmDelete(ctx, c, what, o.yes); err != nil {
			return err
		}
		if err := runs.Delete(ctx, c.app(), past...); err != nil { // first, so that the same command can try again
			return err
		}
		count := 1
		if o.all {
			count, err = cat.DeleteAll(ctx, v.Name, v.Model, o.force)
		} else {
			err = cat.Delete(ctx, v.ID(), o.force)
		}
		if err != nil {
			return err
		}
		return c.present(map[string]any{"name": v.Name, "model": v.Model, "deleted": count, "tags_removed": tags, "runs_deleted": len(past)}, sentencef("Deleted %s.", what))
	})
}

func tagsOf(versions []catalog.Summary) []string {
	tags := []string{}
	for _, s := range versions {
		tags = append(tags, s.Tags...)
	}
	return tags
}

func newRunsDeleteCmd(c *console) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "delete RUN",
		Short: "Delete a run, with the rows that it holds",
		Long: `Delete a run from the run log, with its rows, feedback and cached replies.
The versions that it stored stay in the catalog.`,
		Example:           "  prompttune runs delete k3x9dfb",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeRun,
		RunE:              func(cmd *cobra.Command, args []string) error { return deleteRun(cmd.Context(), c, args[0], yes) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first at a terminal")
	return cmd
}

func deleteRun(ctx context.Context, c *console, id string, yes bool) error {
	run, err := runs.Find(ctx, c.app(), id)
	if err != nil {
		return withRunsHint(c, err)
	}
	what := fmt.Sprintf("run %s of %s", run.ID, run.Name)
	if err := confirmDelete(ctx, c, what, yes || !term.IsTerminal(c.stdin)); err != nil {
		return err
	}
	if err := runs.Delete(ctx, c.app(), run.Run); err != nil {
		return err
	}
	return c.present(map[string]string{"deleted": run.ID}, sentencef("Deleted %s.", what))
}

func confirmDelete(ctx context.Context, c *console, what string, yes bool) error {
	if yes {
		return nil
	}
	if !term.IsTerminal(c.stdin) {
		return usagef("there is no terminal to ask at: add --yes to delete %s", what)
	}
	fmt.Fprintf(c.stderr, "Delete %s? [y/N] ", term.Safe(what))
	answer, _ := app.Interruptible(ctx, func() (string, error) { return bufio.NewReader(c.stdin).ReadString('\n') }) // no answer is no
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return exitf(exitFailure, "nothing was deleted")
	}
	return nil
}
