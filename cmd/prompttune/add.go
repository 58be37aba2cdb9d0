package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/catalogview"
	"github.com/prompttune/prompttune/internal/textfile"
	"github.com/spf13/cobra"
)

func init() { register(newAddCmd) }

type addOptions struct {
	name, model, text, file, message, from string
	inputs                                 []string
}

func newAddCmd(a *app) *cobra.Command {
	var o addOptions
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Store a prompt as a new version",
		Long: "Store a prompt as a new version. {content} in its text stands for the input.\n" +
			"A text without it is the system message, and the input follows.",
		Example: "  prompttune add tickets --model smollm2:360m --prompt-file prompt.txt\n" +
			"  prompttune add tickets --from tickets@3 --prompt \"Sort the ticket.\" --message shorter",
		GroupID:           groupCatalog,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.name = args[0]
			return a.runAdd(cmd.Context(), o)
		},
	}
	a.bindCatalogModel(cmd, &o.model)
	cmd.Flag("model").Usage = "the `model` that the prompt is for (default: the name's only one)"
	flags := cmd.Flags()
	flags.StringVar(&o.text, "prompt", "", "the prompt's `text`")
	flags.StringVar(&o.file, "prompt-file", "", "`file` with the prompt's text, or - for standard input")
	flags.StringVarP(&o.message, "message", "m", "", "`text` that says what changed")
	flags.StringVar(&o.from, "from", "", "keep the labels, fields, examples and options of this `ref`")
	flags.StringSliceVar(&o.inputs, "inputs", nil, "`names` of the inputs, each a {placeholder} (default content)")
	cmd.MarkFlagsMutuallyExclusive("prompt", "prompt-file")
	cmd.MarkFlagsMutuallyExclusive("inputs", "from")
	cmd.MarkFlagsOneRequired("prompt", "prompt-file")
	_ = cmd.RegisterFlagCompletionFunc("from", a.completeAnyRef) // fails only for a flag that is not there
	return cmd
}

func (a *app) runAdd(ctx context.Context, o addOptions) error {
	v, err := a.versionToAdd(ctx, o)
	if err != nil {
		return err
	}
	return a.withCatalog(ctx, catalogWrite, func(cat *catalog.Catalog) error {
		stored, added, err := cat.Add(ctx, v)
		if err != nil {
			return err
		}
		screen := sentencef("Added %s for %s.", stored.ID().Ref(), stored.Model)
		if !added {
			screen = sentencef("Nothing was added: %s for %s, the newest version, is already this prompt.", stored.ID().Ref(), stored.Model)
		} else if stored.Examples() > 0 {
			a.remarkf("%s", catalogview.HoldsExamples(stored.ID().Ref(), stored.Examples()))
		}
		return a.present(struct {
			catalog.ID
			Added bool `json:"added"`
		}{stored.ID(), added}, screen)
	})
}

// versionToAdd checks the options, and leaves the catalog as it is.
func (a *app) versionToAdd(ctx context.Context, o addOptions) (v catalog.Version, err error) {
	if err := catalog.CheckName(o.name); err != nil {
		return v, err
	}
	text, err := a.textToAdd(o)
	if err != nil {
		return v, err
	}
	base, err := a.getVersion(ctx, cmp.Or(o.from, o.name), o.model)
	switch first := o.from == "" && (errors.Is(err, catalog.ErrNotFound) || errors.Is(err, catalog.ErrNoCatalog)); {
	case first && strings.TrimSpace(o.model) == "":
		return v, usagef("%s is a new name: say which model it is for with --model", o.name)
	case err != nil && !first:
		return v, err
	}
	v = catalog.Version{Name: o.name, Model: cmp.Or(base.Model, o.model), Parent: base.ID(), Message: o.message}
	v.Prompt.Inputs = o.inputs
	if o.from != "" {
		v.Prompt, v.Task = base.Prompt, base.Task
		if _, _, calibrated := base.Prompt.FittedOn(); calibrated && text != base.Prompt.Text {
			a.warnf("the calibration of %s was fitted on its own text, and is left out: tune --from %s fits a new one", o.from, o.name)
			v.Prompt = base.Prompt.Uncalibrated()
		}
	} else if len(base.Prompt.Labels)+len(base.Prompt.Fields)+base.Examples() > 0 {
		a.warnf("the new version is the text alone: --from %s would keep that version's labels, fields and examples", base.ID().Ref())
	}
	v.Prompt.Text = text
	return v, nil
}

func (a *app) textToAdd(o addOptions) (string, error) {
	text := o.text
	if o.file != "" {
		data, err := a.readFileOrStdin(o.file)
		if err != nil {
			return "", err
		}
		if text, err = textfile.Decode(data); err != nil {
			return "", usagef("cannot take a prompt from %s: %w", o.file, err)
		}
		text = strings.TrimSpace(text)
	}
	if strings.TrimSpace(text) == "" {
		return "", usagef("the prompt is empty: give its text with --prompt or --prompt-file")
	}
	return text, nil
}

// readFileOrStdin returns the bytes of a file, or of standard input for "-".
func (a *app) readFileOrStdin(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(a.stdin)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, usagef("cannot read %s: %w", path, errors.Unwrap(err))
	}
	return data, nil
}
