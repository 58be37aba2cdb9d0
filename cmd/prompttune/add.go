package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/catalogview"
	"github.com/prompttune/prompttune/internal/modelname"
	"github.com/prompttune/prompttune/internal/textfile"
	"github.com/prompttune/prompttune/prompt"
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
	flags.StringVar(&o.from, "from", "", "stored `version` whose labels, fields, examples and options are kept, and text if none is given")
	flags.StringSliceVar(&o.inputs, "inputs", nil, "`names` of the inputs, each a {placeholder} (default content)")
	cmd.MarkFlagsMutuallyExclusive("prompt", "prompt-file")
	cmd.MarkFlagsMutuallyExclusive("inputs", "from")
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
	for i, input := range o.inputs {
		if input == "" || strings.ContainsAny(input, "{}") || slices.Contains(o.inputs[:i], input) {
			return v, usagef("--inputs takes distinct names without braces, as in subject,body")
		}
	}
	text, err := a.textToAdd(ctx, o)
	switch {
	case err != nil:
		return v, err
	case o.from != "":
		return a.derivedVersion(ctx, o, text)
	}
	newest, err := a.getVersion(ctx, o.name, o.model)
	switch first := errors.Is(err, catalog.ErrNotFound) || errors.Is(err, catalog.ErrNoCatalog); {
	case first && strings.TrimSpace(o.model) == "":
		return v, usagef("%s is a new name: say which model it is for with --model", o.name)
	case err != nil && !first:
		return v, err
	case len(newest.Prompt.Labels)+len(newest.Prompt.Fields)+newest.Examples() > 0:
		a.warnf("the new version is the text alone: --from %s would keep that version's labels, fields and examples", newest.ID().Ref())
	}
	return catalog.Version{
		Name: o.name, Model: cmp.Or(o.model, newest.Model), Parent: newest.ID(), Message: o.message,
		Prompt: prompt.Prompt{Text: text, Inputs: o.inputs},
	}, nil
}

// derivedVersion returns the version that --from names, with another text, name or model.
func (a *app) derivedVersion(ctx context.Context, o addOptions, text string) (catalog.Version, error) {
	base, err := a.versionFor(ctx, o.from, "", o.model)
	if err != nil {
		return catalog.Version{}, err
	}
	v := catalog.Version{Name: o.name, Model: cmp.Or(o.model, base.Model), Parent: base.ID(), Message: o.message, Task: base.Task, Prompt: base.Prompt}
	v.Prompt.Text = cmp.Or(text, base.Prompt.Text)
	_, _, calibrated := v.Prompt.FittedOn()
	if calibrated && (v.Prompt.Text != base.Prompt.Text || modelname.Key(v.Model) != modelname.Key(base.Model)) {
		a.warnf("the calibration of %s holds only for its own text and model, and is left out: tune --from %s fits a new one", o.from, o.name)
		v.Prompt = v.Prompt.Uncalibrated()
	}
	return v, nil
}

// textToAdd returns "" only if --from is to give the text.
func (a *app) textToAdd(ctx context.Context, o addOptions) (string, error) {
	const maxPromptFile = 16 << 20
	text := o.text
	if o.file != "" {
		data, err := a.readFileOrStdin(ctx, o.file, maxPromptFile)
		if err != nil {
			return "", err
		}
		if text, err = textfile.Decode(data); err != nil {
			return "", usagef("cannot take a prompt from %s: %w", o.file, err)
		}
		text = strings.TrimSpace(text)
	}
	if strings.TrimSpace(text) == "" && (o.from == "" || o.text+o.file != "") {
		return "", usagef("the prompt is empty: give its text with --prompt or --prompt-file")
	}
	return text, nil
}
