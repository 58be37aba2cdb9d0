package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/cli/screen"
	"github.com/prompttune/prompttune/internal/server/web"
	"github.com/spf13/cobra"
)

type runsOptions struct {
	rows  int
	html  string
	force bool
}

func newRunsCmd(c *console) *cobra.Command {
	var o runsOptions
	cmd := &cobra.Command{
		Use:   "runs [RUN]",
		Short: "List past runs, or show one run's steps, cost and wrong rows",
		Long: `List runs, newest first, or show one. RUN is its ID, or a name for that name's newest run.

Wrong rows come with their files and lines, the most confident answers
first: where a model is sure and disagrees, the label is often the mistake.`,
		Example:           "  prompttune runs\n  prompttune runs tickets --rows 50\n  prompttune runs k3x9dfb --html run.html",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: c.completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case o.rows < 0:
				return usagef("--rows cannot be negative")
			case len(args) == 1:
				return showRun(cmd.Context(), c, args[0], o)
			case o.html != "":
				return usagef("--html writes one run's page: name the run")
			}
			return listRuns(cmd.Context(), c)
		},
	}
	cmd.Flags().IntVar(&o.rows, "rows", 20, "largest `number` of wrong rows to show; --json has them all")
	cmd.Flags().StringVar(&o.html, "html", "", "write the run's web page as one `file`")
	bindForce(cmd, &o.force)
	cmd.AddCommand(newRunsDeleteCmd(c))
	return cmd
}

func listRuns(ctx context.Context, c *console) error {
	all, err := runs.List(ctx, c.app())
	if err != nil {
		return err
	}
	return c.report(map[string]any{"runs": all}, func(p *screen.Printer) {
		if len(all) == 0 {
			c.remarkf("There are no runs yet. Start one with prompttune tune, or prompttune demo.")
		} else {
			p.Runs(all)
		}
	})
}

func showRun(ctx context.Context, c *console, id string, o runsOptions) error {
	switch run, err := runs.Find(ctx, c.app(), id); {
	case err != nil:
		return withRunsHint(c, err)
	case o.html != "":
		return writeRunPage(ctx, c, run, o.html, o.force)
	case run.Kind == runlog.KindRefine:
		return c.report(run.RefineResult, func(p *screen.Printer) {
			p.RefineRun(run.Run, run.RefineResult.Result)
			hintAtResume(c, p, run.Run)
		})
	default:
		return c.report(tune.NewRecord(run.Tuning, run.TuneSettings), func(p *screen.Printer) {
			p.Run(run, o.rows)
			if hints := hintFurther(c, run.Tuning, run.TuneSettings); hints != nil {
				p.Hints(hints)
			}
			hintAtResume(c, p, run.Run)
		})
	}
}

func withRunsHint(c *console, err error) error {
	if errors.Is(err, runlog.ErrNotFound) {
		return fmt.Errorf("%w: list them with %s", err, c.commandLine("runs"))
	}
	return err
}

// hintAtResume says how to go on with a run that has not come to its end.
func hintAtResume(c *console, printer *screen.Printer, run runlog.Run) {
	switch resume := c.commandLine("resume", run.ID); {
	case run.State == runlog.Waiting, run.State == runlog.Stopped && run.Kind == runlog.KindRefine:
		printer.Hints([]screen.Hint{{Purpose: "guide it", Command: resume + ` --feedback "..."`}, {Purpose: "settle", Command: resume + " --accept"}})
	case run.State == runlog.Interrupted, run.State == runlog.Failed:
		printer.Hints([]screen.Hint{{Purpose: "go on", Command: resume}})
	}
}

func writeRunPage(ctx context.Context, c *console, t runs.Stored, path string, force bool) error {
	if t.Kind != runlog.KindTune {
		return usagef("only a run of tune has a page, and %s is a run of %s", t.ID, t.Kind)
	}
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".html" && ext != ".htm" {
		return usagef("--html %s: name a file that ends in .html", path)
	}
	var page bytes.Buffer
	if err := web.WriteRun(&page, t); err != nil {
		return err
	}
	out := app.OutFile{Path: path, Command: "runs --html", Force: force}
	if err := c.app().WriteOut(ctx, out, func() error { return os.WriteFile(path, page.Bytes(), 0o600) }); err != nil {
		return usagef("%w", err)
	}
	c.remarkf("Wrote %s. It holds the rows that the run was scored on.", path)
	return c.present(map[string]string{"run": t.ID, "html": path}, "")
}

// completeRun completes a run's ID as a command's only argument.
func (c *console) completeRun(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		all, _ := runs.List(cmd.Context(), c.app()) // a shell has no place for an error
		for _, run := range all {
			ids = append(ids, cobra.CompletionWithDesc(run.ID, run.Name+", "+string(run.State)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
