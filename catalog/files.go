package catalog

import (
	"bytes"
	"context"
	"database/sql"
	"io/fs"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/internal/sqlitedb"
)

// A File is one of the user's own files that a version came from, with the version's texts in it.
type File struct {
	// Name is a relative path with slashes, which does not lead out of its folder.
	Name string
	// Kind says what the file holds, such as "prompt".
	Kind string
	Data []byte
}

// Files returns the files of a version, in the order in which they were stored. Many versions have none.
func (c *Catalog) Files(ctx context.Context, id ID) (files []File, err error) {
	err = c.db.Read(ctx, func(tx *sql.Tx) error {
		l, number, err := locate(ctx, tx, refs.Ref{Name: id.Name, Number: id.Number}, id.Model)
		if err == nil {
			files, err = filesOf(ctx, tx, ID{l.name, l.model, number})
		}
		return err
	})
	return files, err
}

func filesOf(ctx context.Context, tx *sql.Tx, id ID) ([]File, error) {
	if format, err := storedFormat(ctx, tx); err != nil || format < 4 { // it has none
		return nil, err
	}
	files, err := sqlitedb.All(ctx, tx, func(rows *sql.Rows, f *File) error { return rows.Scan(&f.Name, &f.Kind, &f.Data) },
		`SELECT f.name, f.kind, f.data FROM prompts p JOIN versions v ON v.prompt_id = p.id JOIN files f ON f.version_id = v.id
		WHERE p.name = ? AND p.model_key = ? AND v.number = ? ORDER BY f.position`, id.Name, modelname.Key(id.Model), id.Number)
	if len(files) == 0 {
		return nil, err
	}
	return files, err
}

func checkFiles(v Version) error {
	for i, f := range v.Files {
		if !fs.ValidPath(f.Name) || f.Name == "." || strings.Contains(f.Name, `\`) || !refs.Printable(f.Name) {
			return errorf(ErrInvalid, "%s has a file named %q: a name is a relative path such as prompts/triage.txt", v.Name, f.Name)
		}
		if slices.ContainsFunc(v.Files[:i], func(other File) bool { return other.Name == f.Name }) {
			return errorf(ErrInvalid, "%s has two files named %q", v.Name, f.Name)
		}
	}
	return nil
}

// hasOtherFiles reports whether the stored version with v's number has files, and v has different ones.
func (l line) hasOtherFiles(ctx context.Context, tx *sql.Tx, v Version) (bool, error) {
	stored, err := filesOf(ctx, tx, ID{l.name, l.model, v.Number})
	same := func(a, b File) bool { return a.Kind == b.Kind && bytes.Equal(a.Data, b.Data) }
	return len(stored) > 0 && len(v.Files) > 0 && !slices.EqualFunc(stored, v.Files, same), err
}

// addFiles stores v's files, unless the version with its number has some.
func (l line) addFiles(ctx context.Context, tx *sql.Tx, v Version) error {
	if stored, err := filesOf(ctx, tx, ID{l.name, l.model, v.Number}); err != nil || len(stored) > 0 {
		return err
	}
	for i, f := range v.Files {
		if _, err := tx.ExecContext(ctx, `INSERT INTO files VALUES (`+versionID+`, ?3, ?4, ?5, coalesce(?6, x''))`, l.id, v.Number, i, f.Name, f.Kind, f.Data); err != nil {
			return err
		}
	}
	return nil
}

// NamesWith returns the names that have a version with one of some files: its very bytes, or its name, since it may have been edited.
func (c *Catalog) NamesWith(ctx context.Context, files []File) (names []string, err error) {
	err = c.db.Read(ctx, func(tx *sql.Tx) error {
		if format, err := storedFormat(ctx, tx); err != nil || format < 4 {
			return err
		}
		for _, f := range files {
			found, err := sqlitedb.Column[string](ctx, tx, `SELECT DISTINCT p.name FROM prompts p JOIN versions v ON v.prompt_id = p.id
				JOIN files f ON f.version_id = v.id WHERE f.data = ? OR f.name = ?`, f.Data, f.Name)
			if err != nil {
				return err
			}
			names = append(names, found...)
		}
		return nil
	})
	return names, err
}
