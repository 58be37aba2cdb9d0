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

type addOptions struct {
	versions.Edit
	file   string
	format formatFlags
}

func newAddCmd(c *console) *cobra.Command {
	var o addOptions
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Store a prompt as a new version",
		Long: "Store a prompt as a new version. Its placeholders, such as {content} or {{ question }},\n" +
			"name its inputs. A text with none is the system message, and the input follows.\n" +
			"A file may also hold chat messages: JSON, YAML, .prompty, .prompt, a Modelfile or Langfuse's JSON.",
		Example: "  prompttune add tickets --model smollm2:360m --prompt-file prompt.txt\n" +
			"  prompttune add tickets --from tickets@3 --prompt \"Sort the ticket.\" --message shorter",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Name = args[0]
			return runAdd(cmd.Context(), c, o)
		},
	}
	bindCatalogModel(cmd, c, &o.Model)
	cmd.Flag("model").Usage = "the `model` that the prompt is for (default: the name's only one)"
	flags := cmd.Flags()
	flags.StringVar(&o.Text, "prompt", "", "the prompt's `text`")
	flags.StringVar(&o.file, "prompt-file", "", "`file` with the prompt's text or chat messages, or - for standard input")
	flags.StringVarP(&o.Message, "message", "m", "", "`text` that says what changed")
	flags.StringVar(&o.From, "from", "", "stored `version` whose labels, fields, examples and options are kept, and text if none is given")
	flags.StringSliceVar(&o.Inputs, "inputs", nil, "`names` of the inputs, each a {placeholder} (default: from the placeholders)")
	o.format.bind(cmd)
	cmd.MarkFlagsMutuallyExclusive("prompt", "prompt-file")
	cmd.MarkFlagsMutuallyExclusive("inputs", "from")
	completeFlags(cmd, c.completeAnyRef, "from")
	return cmd
}

func runAdd(ctx context.Context, c *console, o addOptions) error {
	if err := readOwnPrompt(ctx, c, "--prompt-file", o.file, &o.Files); err != nil {
		return err
	}
	if strings.TrimSpace(o.Text) == "" && (o.From == "" && o.file == "" || o.Text != "") {
		return usagef("the prompt is empty: give its text with --prompt or --prompt-file")
	}
	var err error
	if o.Format, err = o.format.read(ctx, c); err != nil {
		return err
	}
	get := c.app().Version
	if o.Spelling = "--%s"; o.From != "" { // it may be stored for another model
		get = c.app().VersionPreferring
	}
	v, warnings, err := o.Version(ctx, get)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		c.warnf("%s", warning)
	}
	if found := v.Prompt.Inputs; len(found) > 0 && len(o.Inputs) == 0 && o.From == "" {
		c.remarkf("Its placeholders name these inputs: %s.", strings.Join(found, ", "))
	}
	return c.app().WithCatalog(ctx, app.AddToCatalog, func(cat *catalog.Catalog) error {
		stored, added, err := o.Store(ctx, cat, v, c.warnf)
		if err != nil {
			return err
		}
		screen := sentencef("Added %s for %s.", stored.ID().Ref(), stored.Model)
		if !added {
			screen = sentencef("Nothing was added: %s for %s, the newest version, is already this prompt.", stored.ID().Ref(), stored.Model)
		} else if stored.Examples() > 0 {
			c.remarkf("%s", catalogview.HoldsExamples(stored.ID().Ref(), stored.Examples()))
		}
		return c.present(struct {
			catalog.ID
			Added bool `json:"added"`
		}{stored.ID(), added}, screen)
	})
}
