package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
)

var rerecord = flag.Bool("record", false, "write docs/commands.md anew")

// recorded returns a file of the repository, after replacing it with current under -record.
func recorded(t *testing.T, path, current string) string {
	t.Helper()
	if *rerecord {
		if err := os.WriteFile("../../"+path, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func wholeRoot() *cobra.Command {
	root := newRoot(newConsole(nil, nil, nil, func(string) string { return "" }))
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	return root
}

func TestCommandsPage(t *testing.T) {
	page := commandsPage(wholeRoot())
	if diff := cmp.Diff(recorded(t, "docs/commands.md", page), page); diff != "" {
		t.Errorf("docs/commands.md is stale: run scripts/record (-page +program):\n%s", diff)
	}
}

func commandsPage(root *cobra.Command) string {
	var b strings.Builder
	b.WriteString("# Commands\n\n<!-- Written from the program's help by scripts/record. -->\n\n| Command | Does |\n|---|---|\n")
	var listed []*cobra.Command
	for _, group := range append(root.Groups(), &cobra.Group{}) {
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && cmd.IsAvailableCommand() {
				fmt.Fprintf(&b, "| [`%s`](#%[1]s) | %s |\n", cmd.Name(), cmd.Short)
				listed = append(listed, cmd)
			}
		}
	}
	fmt.Fprintf(&b, "\nA flag that takes one value is refused if it is given two different ones. Every command takes these flags:\n\n```text\n%s```\n", root.PersistentFlags().FlagUsages())
	fmt.Fprintf(&b, exitTable, exitFailure, exitUsage, exitGate, exitWaiting, exitInterrupted)
	for _, cmd := range listed {
		writeCommand(&b, cmd, "##")
	}
	return b.String()
}

const exitTable = `
| Exit code | Meaning |
|---|---|
| 0 | done |
| %d | failure |
| %d | bad usage or bad input |
| %d | a gate failed, or a draft was not accepted |
| %d | waiting for a person's feedback |
| %d | interrupted; progress is saved |
`

// writeCommand writes a command's help. It stands in a code block, where its layout and its brackets survive.
func writeCommand(b *strings.Builder, cmd *cobra.Command, heading string) {
	fmt.Fprintf(b, "\n%s %s\n\n%s.\n\n```text\n%s\n", heading, strings.TrimPrefix(cmd.CommandPath(), "prompttune "), cmd.Short, cmd.UseLine())
	ownFlags, _, _ := strings.Cut(flagHelp(cmd, true), groupGeneral+":")
	if cmd.Flag("config") != nil {
		ownFlags += "It also takes --config FILE: see reference/task-files.md."
	}
	for _, part := range []string{cmd.Long, ownFlags} {
		if part != "" {
			fmt.Fprintf(b, "\n%s\n", strings.TrimRight(part, "\n"))
		}
	}
	if cmd.Example != "" {
		fmt.Fprintf(b, "\nExamples:\n%s\n", cmd.Example)
	}
	b.WriteString("```\n")
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			writeCommand(b, sub, heading+"#")
		}
	}
}
