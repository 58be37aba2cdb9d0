package cli

import (
	"context"

	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// bindProgram adds the flags of a command that runs the user's own program.
func bindProgram(cmd *cobra.Command, p *spec.Program) {
	inGroup(cmd, groupJob, func(flags *pflag.FlagSet) {
		flags.StringVar(&p.Command, "program", "", "`command` that reads a row on standard input and prints its answer; repeat --prompt-file for each of its prompts")
		flags.DurationVar(&p.Timeout, "program-timeout", spec.DefaultProgramTimeout, "longest `time` that the program may take for a row, beside its waits for the model")
	})
}

// readPromptFiles adds the files of a repeatable flag to files: one with a prompt, or any number with a program's texts.
func readPromptFiles(ctx context.Context, c *console, flag string, paths []string, p spec.Program, files *source.Files) error {
	if len(paths) > 1 && !p.Given() {
		return usagef("%s is given %d times, and a prompt has one file: for the several prompts of a program, add --program COMMAND", flag, len(paths))
	}
	for _, path := range paths {
		if !p.Given() {
			return readOwnPrompt(ctx, c, flag, path, files)
		}
		data, err := readFileOrStdin(ctx, c, path, textLimit)
		if err == nil {
			_, err = decodeText(c, flag, path, data)
		}
		if err != nil {
			return err
		}
		*files = files.Add(source.KindText, path, data)
	}
	return nil
}
