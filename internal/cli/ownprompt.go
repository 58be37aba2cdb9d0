package cli

import (
	"cmp"
	"context"

	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/spf13/cobra"
)

// formatFlags say in what form a user's own prompt answers.
type formatFlags struct {
	schemaFile, answerField, labelsFile string
	tools                               toolsFile
}

func (f *formatFlags) bind(cmd *cobra.Command) {
	f.tools.bind(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.schemaFile, "schema", "", "`file` with your own JSON schema for the reply, which is then kept as it is")
	flags.StringVar(&f.answerField, "answer-field", "", "`name` of the member of a JSON reply that holds the answer")
	flags.StringVar(&f.labelsFile, "labels-file", "", "`file` of labels with their definitions: lines of \"name: definition\", CSV, JSON or YAML")
}

func (f *formatFlags) read(ctx context.Context, c *console) (format ownprompt.Format, err error) {
	var labels string
	format.AnswerField = f.answerField
	if format.Tools, err = f.tools.read(ctx, c); err != nil {
		return format, err
	}
	err = cmp.Or(readTextFile(ctx, c, "--schema", f.schemaFile, &format.Schema), readTextFile(ctx, c, "--labels-file", f.labelsFile, &labels))
	if err != nil || labels == "" {
		return format, err
	}
	if format.Labels, err = ownprompt.ReadLabels(f.labelsFile, labels); err != nil {
		return format, usagef("--labels-file %s: %w", f.labelsFile, err)
	}
	return format, nil
}
