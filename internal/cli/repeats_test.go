package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Every flag of every command either keeps both of two values, or is refused.
func TestNoRepeatedFlagIsDropped(t *testing.T) {
	values := map[string][2]string{"bool": {"true", "false"}, "boolfunc": {"true", "false"}, "duration": {"1s", "2s"}, "stringToString": {"a=1", "a=2"}}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.InitDefaultHelpFlag()
		refuseRepeats(cmd)
		cmd.InheritedFlags() // adds them to its flags
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			pair, ok := values[flag.Value.Type()]
			if !ok {
				pair = [2]string{"1", "2"}
			}
			if flag.Name == "gate" {
				pair = [2]string{"f1>=0.1", "f1>=0.2"}
			}
			if flag.Name == "help" { // --help-all sets it too
				return
			}
			args := []string{"--" + flag.Name + "=" + pair[0], "--" + flag.Name + "=" + pair[1]}
			err := cmd.ParseFlags(args)
			if err != nil && !strings.Contains(err.Error(), "takes one value") {
				t.Fatal(err)
			}
			if kept := flag.Value.String(); err == nil && (!strings.Contains(kept, pair[0]) || !strings.Contains(kept, pair[1])) {
				t.Errorf("%s %s keeps only %s", cmd.CommandPath(), args, kept)
			}
		})
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(wholeRoot())
}

func TestARepeatedFlagIsBadUsage(t *testing.T) {
	for line, want := range map[string]string{
		"--catalog a.db list --catalog=b.db": `--catalog takes one value, and was given both "a.db" and "b.db"`,
		"add n -m one --message two":         "--message takes one value",
		"show n --model m --model m":         "there is no catalog at",
	} {
		c, stderr := appWithEnv(nil)
		c.stdout = io.Discard
		if code := execute(t.Context(), c, strings.Fields(line)); code != exitUsage || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: exit code %d: %s", line, code, stderr)
		}
	}
}
