package versions

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/versions/source"
)

// An OwnFiles is a version as the user's own files.
type OwnFiles struct {
	Files source.Files
	// Lost names each part of the version that the files do not hold.
	Lost []string
	// Written names the files in the folder that were made or replaced.
	Written []string
}

// Sources returns a version's files, and writes them to a folder unless that is "". Without force,
// it replaces a file only if some version of the name has it, so that nothing is lost.
func Sources(ctx context.Context, a app.App, ref, model, folder string, force bool) (own OwnFiles, err error) {
	err = a.WithCatalog(ctx, app.ReadCatalog, func(cat *catalog.Catalog) error {
		v, err := cat.Get(ctx, ref, model)
		if err == nil {
			v.Files, err = cat.Files(ctx, v.ID())
		}
		if err != nil {
			return err
		} else if len(v.Files) == 0 {
			return app.Invalidf("%s did not come from a file of yours, so there is none to give back: use --format text", v.ID().Ref())
		}
		// An export may have been edited, so the texts are put in again.
		if own.Files, err = source.FromStored(v.Files).Holding(v.Prompt); err != nil {
			return app.Invalidf("%w", err)
		}
		own.Lost = source.Lacking(v.Prompt)
		there := slices.Clone(own.Files)
		for i, f := range own.Files {
			path := filepath.Join(folder, filepath.FromSlash(f.Name))
			if there[i].Path = path; folder == "" && !source.LacksSecret(f.Data) {
				continue
			}
			if there[i].Data, err = os.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) && folder != "" {
				return err
			}
			own.Files[i].Data = source.WithSecretsOf(f.Data, there[i].Data)
		}
		if folder == "" {
			return nil
		} else if !force {
			if err := checkStored(ctx, cat, v.ID(), there); err != nil {
				return err
			}
		}
		own.Written, err = there.Replace(own.Files)
		return err
	})
	return own, err
}

// checkStored reports a file whose bytes no version of a name has.
func checkStored(ctx context.Context, cat *catalog.Catalog, id catalog.ID, files source.Files) error {
	history, err := cat.History(ctx, id.Name, id.Model)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(f source.File) bool { return len(f.Data) == 0 })
	for _, v := range history {
		stored, err := cat.Files(ctx, v.ID)
		if err != nil {
			return err
		}
		files = slices.DeleteFunc(files, func(f source.File) bool {
			data := source.Files{f}.Stored()[0].Data
			return slices.ContainsFunc(stored, func(s catalog.File) bool { return bytes.Equal(s.Data, data) })
		})
	}
	if len(files) > 0 {
		return app.Invalidf("nothing was written, since %s has text that no version of %s has: name another folder, or add --force to replace it", files[0].Path, id.Name)
	}
	return nil
}
