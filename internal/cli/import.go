package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/versions/aimu"
	"github.com/prompttune/prompttune/internal/app/versions/archive"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/spf13/cobra"
)

func newImportCmd(c *console) *cobra.Command {
	var o catalog.ImportOptions
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Merge an export, another catalog or a catalog of aimu's into this one",
		Long: "Merge an export, another catalog or a catalog of the Python package aimu into this one: all of it, or nothing.\n" +
			"Versions that are here already are passed over, and one whose number is taken gets the next.\n" +
			"FILE is left as it is; - reads an export from standard input.",
		Example: "  prompttune import prompts.json --dry-run\n  prompttune import aimu.db --map-model l=llama3.2:3b",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return runImport(cmd.Context(), c, args[0], o) },
	}
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "say what would change, and change nothing")
	cmd.Flags().StringToStringVar(&o.Models, "map-model", nil, "store the versions of one model under another, as `OLD=NEW`; repeatable")
	cmd.Flag("map-model").DefValue = ""
	return cmd
}

func runImport(ctx context.Context, c *console, path string, o catalog.ImportOptions) error {
	snapshot, warnings, err := readSnapshot(ctx, c, path, o.Models)
	if err != nil {
		return err
	}
	for from := range o.Models {
		if !slices.ContainsFunc(snapshot.Versions, func(v catalog.Version) bool { return modelname.Key(v.Model) == modelname.Key(from) }) {
			return usagef("--map-model: %s has no version for the model %q", path, from)
		}
	}
	report, err := importSnapshot(ctx, c, snapshot, o)
	if errors.Is(err, catalog.ErrInvalid) {
		return fmt.Errorf("nothing was imported from %s: %w", path, err)
	} else if err != nil {
		return err
	}
	for _, warning := range warnings {
		c.warnf("%s", warning)
	}
	return c.present(struct {
		catalog.ImportReport
		DryRun   bool     `json:"dry_run"`
		Warnings []string `json:"warnings"`
	}{report, o.DryRun, append([]string{}, warnings...)}, c.catalogView().Import(report, o.DryRun))
}

// importSnapshot creates no catalog for a dry run: an empty one elsewhere stands in.
func importSnapshot(ctx context.Context, c *console, s catalog.Snapshot, o catalog.ImportOptions) (report catalog.ImportReport, err error) {
	mode := app.AddToCatalog
	if o.DryRun {
		mode = app.ChangeCatalog
	}
	cat, err := c.app().OpenCatalog(ctx, mode)
	if o.DryRun && errors.Is(err, catalog.ErrNoCatalog) {
		var dir string
		if dir, err = os.MkdirTemp("", "prompttune-"); err == nil {
			defer os.RemoveAll(dir)
			cat, err = catalog.Open(ctx, filepath.Join(dir, "empty.db"))
		}
	}
	if err != nil {
		return report, err
	}
	defer cat.Close()
	return cat.Import(ctx, s, o)
}

// readSnapshot tells the kind of a file from its bytes.
func readSnapshot(ctx context.Context, c *console, path string, mapped map[string]string) (s catalog.Snapshot, warnings []string, err error) {
	const maxImport = 1 << 30
	data, err := readFileOrStdin(ctx, c, path, maxImport)
	switch {
	case err != nil:
		return s, nil, err
	case !bytes.HasPrefix(data, []byte("SQLite format 3\x00")):
		s, err = archive.Unmarshal(data)
	case path == "-":
		err = errors.New("a database cannot come from standard input: name its file")
	case aimu.IsCatalog(ctx, path):
		s, warnings, err = aimu.Read(ctx, path)
		warnings = append(warnings, aimu.ModelWarnings(s, mapped)...)
	default:
		var other *catalog.Catalog
		if other, err = catalog.OpenReadOnly(ctx, path); err == nil {
			defer other.Close()
			s, err = other.Export(ctx)
		}
	}
	if err != nil {
		return s, nil, usagef("nothing was imported from %s: %w", path, err)
	}
	return s, warnings, nil
}
