// Package cli is the command line. Each command binds its flags to a request of
// package app, and shows the events and the result.
package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the process's command line, and exits. The release may be "".
func Main(release string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	c := newConsole(os.Stdin, os.Stdout, os.Stderr, os.Getenv)
	if info, ok := debug.ReadBuildInfo(); ok {
		release = cmp.Or(release, info.Main.Version)
	}
	c.release = cmp.Or(release, c.release)
	os.Exit(execute(ctx, c, os.Args[1:]))
}

func newRoot(c *console) *cobra.Command {
	root := &cobra.Command{
		Use:           "prompttune",
		Short:         "Tune a prompt against labelled data on a local model, and keep its versions",
		Example:       "  prompttune tune tickets.csv --model smollm2:360m\n  prompttune run tickets \"I was charged twice\"",
		SilenceErrors: true,
		SilenceUsage:  true,
		Version:       c.release,
	}
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.PersistentFlags().StringVar(&c.catalogFlag, "catalog", "", "catalog `file` (default $PROMPTTUNE_CATALOG, or prompts.db)")
	root.PersistentFlags().BoolVar(&c.json, "json", false, "write one JSON object to standard output")
	group := func(title string, constructors ...func(*console) *cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, constructor := range constructors {
			cmd := constructor(c)
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Tune and use prompts:", newCacheCmd, newCheckCmd, newDemoCmd, newEditCmd, newEvalCmd, newLabelCmd, newRefineCmd, newResumeCmd, newRunCmd, newRunsCmd, newTuneCmd)
	group("Browse and share the catalog:", newAddCmd, newDeleteCmd, newDiffCmd, newExportCmd, newHistoryCmd, newImportCmd, newListCmd,
		newModelsCmd, newRollbackCmd, newShowCmd, newTagCmd, newTagsCmd, newUntagCmd)
	group("Serve the catalog:", newMCPCmd, newServeCmd)
	groupFlagsInHelp(root)
	return root
}

// execute runs a command line, reports its error, and returns its exit code.
func execute(ctx context.Context, c *console, args []string) int {
	root := newRoot(c)
	root.SetArgs(args)
	started := false
	refuseRepeats(root)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if own, ok := errors.AsType[exitError](err); ok { // it needs none of the parser's words around it
			return own
		}
		return err
	})
	onStart(root, func() { started = true })
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	} else if !started {
		err = usagef("%w (see %s --help)", err, cmd.CommandPath())
	}
	code, message := exitCode(ctx, err), err.Error()
	if code == exitInterrupted && !errors.As(err, new(exitError)) {
		message = "interrupted"
	}
	c.remarkf("prompttune: %s", message)
	if c.json && !c.wroteJSON {
		_ = c.writeJSON(map[string]any{"error": message, "exit_code": code}) // stderr has it already
	}
	return code
}

// onStart has every command call f before it runs, so that errors from reading
// the command line can be told from the command's own.
func onStart(cmd *cobra.Command, f func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			f()
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		onStart(sub, f)
	}
}
