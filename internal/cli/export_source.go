package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/prompttune/prompttune/internal/app/versions"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/text/textfile"
)

const formatSource = "source"

// exportSource gives a version's own files: on standard output, or in a folder.
func exportSource(ctx context.Context, c *console, o exportOptions) error {
	got, err := versions.Sources(ctx, c.app(), o.ref, o.model, o.folder, o.force)
	if err != nil {
		return err
	}
	for _, part := range got.Lost {
		c.warnf("the file cannot carry %s", part)
	}
	if len(got.Lost) > 0 {
		c.remarkf("The version's score was measured with all of that, and does not hold for the file alone; tune --write tunes only what the file can hold.")
	}
	type shown struct {
		Name string `json:"name"`
		Text string `json:"text"`
	}
	var files []shown
	var all, screen strings.Builder
	for _, f := range got.Files {
		if source.LacksSecret(f.Data) {
			c.warnf("%s has %s in place of a key or password, since a catalog keeps none: put yours back", f.Name, source.LeftOut)
		}
		text := textfile.Text(f.Data)
		if files = append(files, shown{f.Name, text}); len(got.Files) > 1 {
			fmt.Fprintf(&all, "==> %s <==\n%s\n", f.Name, strings.TrimSuffix(text, "\n"))
		} else {
			all.WriteString(text)
		}
	}
	switch {
	case o.folder != "" && len(got.Written) == 0:
		screen.WriteString(sentencef("Nothing was written: the folder already has the files of %s.", o.ref))
	case o.folder != "":
		for _, name := range got.Written {
			screen.WriteString(sentencef("Wrote %s.", filepath.Join(o.folder, filepath.FromSlash(name))))
		}
	case term.IsTerminal(c.stdout):
		screen.WriteString(term.Safe(strings.ReplaceAll(all.String(), "\r\n", "\n")))
	case len(got.Files) == 1:
		screen.Write(got.Files[0].Data)
	default:
		screen.WriteString(all.String())
	}
	if len(got.Files) > 1 && o.folder == "" {
		c.remarkf("%s has %d files; --out FOLDER writes each under its name.", o.ref, len(got.Files))
	}
	return c.present(map[string]any{"format": formatSource, "text": all.String(), "files": files, "lost": append([]string{}, got.Lost...)}, screen.String())
}
