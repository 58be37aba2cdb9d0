package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/versions/export"
	"github.com/prompttune/prompttune/internal/cli/catalogview"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/spf13/cobra"
)

const formatCatalog = "catalog"

// versionFormats are the formats that take one version.
var versionFormats = map[string]func(catalog.Version) (export.Export, error){
	formatCatalog: func(v catalog.Version) (export.Export, error) {
		return export.Catalog(catalog.Snapshot{Versions: []catalog.Version{v}})
	},
	"text":      export.Text,
	"request":   export.Request,
	"modelfile": export.Modelfile,
}

type exportOptions struct {
	ref, model, format, folder string
	force                      bool
}

func newExportCmd(c *console) *cobra.Command {
	var o exportOptions
	cmd := &cobra.Command{
		Use:   "export [REF]",
		Short: "Write the catalog as text for git, or one version for another program",
		Long: `Write the whole catalog, or one version, to standard output. The formats are:

  catalog    readable JSON that diffs well, and that import reads back
  source     your own file or files, with the version's texts in them
  text       the prompt as one text to paste
  request    the request to Ollama with the input left open, and how to read the reply
  modelfile  a file for "ollama create"

Where a format cannot carry a part of the prompt, a warning says so.`,
		Example:           "  prompttune export > prompts.json\n  prompttune export tickets@production --format request > tickets.json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: c.completeAnyRef,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.ref, o.format = strings.Join(args, ""), strings.ToLower(o.format)
			switch {
			case o.format != formatSource && (o.folder != "" || o.force):
				return usagef("--out and --force are for --format source; the other formats go to standard output")
			case o.format == formatSource && o.ref != "":
				return exportSource(cmd.Context(), c, o)
			}
			return runExport(cmd.Context(), c, o.ref, o.model, o.format)
		},
	}
	bindCatalogModel(cmd, c, &o.model)
	cmd.Flags().StringVar(&o.format, "format", formatCatalog, "`name` of the format: catalog, source, text, request or modelfile")
	cmd.Flags().StringVar(&o.folder, "out", "", "with --format source, write the files into this `folder`, such as . for the current one")
	bindForce(cmd, &o.force)
	completeFlags(cmd, oneOf(formatCatalog, formatSource, "text", "request", "modelfile"), "format")
	return cmd
}

func runExport(ctx context.Context, c *console, ref, model, format string) error {
	e, err := makeExport(ctx, c, ref, model, format)
	if err != nil {
		return err
	}
	for _, part := range e.Lost {
		c.warnf("the %s format cannot carry %s", format, part)
	}
	if len(e.Lost) > 0 {
		advice := "--format request carries all of this prompt"
		if e.NotPlain {
			advice = "prompttune serve runs the whole prompt, and tune --plain finds one that needs none of this"
		}
		doubt := "The export may answer differently from the version that was scored"
		if e.NeverAsked {
			doubt = "The version never asks its model, so its score says nothing of this export"
		}
		c.remarkf("%s; %s.", doubt, advice)
	}
	if e.Examples > 0 {
		c.remarkf("%s", catalogview.HoldsExamples("The export of "+cmp.Or(ref, "the catalog"), e.Examples))
	}
	text := string(e.Data)
	if isJSON := format == formatCatalog || format == "request"; c.json && isJSON {
		return c.writeJSON(json.RawMessage(e.Data))
	}
	screen := text
	if term.IsTerminal(c.stdout) {
		screen = term.Safe(text)
	}
	return c.present(map[string]any{"format": format, "text": text, "lost": append([]string{}, e.Lost...)}, screen)
}

func makeExport(ctx context.Context, c *console, ref, model, format string) (e export.Export, err error) {
	exportVersion, known := versionFormats[format]
	switch {
	case !known && format != formatSource:
		return e, usagef("--format must be catalog, source, text, request or modelfile, not %q", format)
	case ref == "" && (format != formatCatalog || model != ""):
		return e, usagef("name the version to export, as in: prompttune export NAME@production --format %s", format)
	case ref == "":
		err = c.app().WithCatalog(ctx, app.ReadCatalog, func(cat *catalog.Catalog) error {
			snapshot, err := cat.Export(ctx)
			if err == nil {
				e, err = export.Catalog(snapshot)
			}
			return err
		})
		return e, err
	}
	v, err := c.app().Version(ctx, ref, model)
	if err != nil {
		return e, err
	}
	if v.Files, err = c.app().Files(ctx, v.ID()); err != nil {
		return e, err
	}
	if e, err = exportVersion(v); err != nil {
		return e, usagef("%w", err)
	}
	return e, nil
}
