// Package source carries the user's own files through a job: from the disk, into each version with that version's texts in them, and back.
package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/prompttune/prompttune/catalog"
)

// KindPrompt is the kind of a file that holds a prompt's messages.
const KindPrompt = "prompt"

// A File is one of the user's files, as it was when a job began. Only the run log keeps it whole.
type File struct {
	// Name is as [catalog.File.Name].
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Path is absolute, or "" for a file that is not on the disk, such as standard input.
	Path string `json:"path,omitempty"`
	Data []byte `json:"data"`
}

// Files are all the files of one job, or of one version.
type Files []File

// Add returns the files and one more, which was read from path. That may be "-" for standard input.
// Its name is its path from the current folder if it lies below that, and else has no folder.
func (files Files) Add(kind, path string, data []byte) Files {
	f := File{Name: filepath.Base(path), Kind: kind, Data: data}
	if path == "-" {
		f.Name = kind
	} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		f.Path, _ = filepath.Abs(path) // without a current folder it stays ""
		here, _ := os.Getwd()
		if relative, err := filepath.Rel(here, f.Path); err == nil && filepath.IsLocal(relative) && filepath.Dir(here) != here {
			f.Name = filepath.ToSlash(relative)
		}
	}
	for n, name := 2, f.Name; slices.ContainsFunc(files, func(other File) bool { return other.Name == f.Name }); n++ {
		f.Name = fmt.Sprintf("%d/%s", n, name)
	}
	return append(slices.Clip(files), f)
}

// OfKind returns the files of one kind.
func (files Files) OfKind(kind string) Files {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.Kind != kind })
}

// Over returns the files, and those of earlier whose kind none of them has.
func (files Files) Over(earlier Files) Files {
	return slices.Concat(files, slices.DeleteFunc(slices.Clone(earlier), func(f File) bool {
		return slices.ContainsFunc(files, func(newer File) bool { return newer.Kind == f.Kind || newer.Name == f.Name })
	}))
}

// Stored returns the files as a catalog keeps them: with no path, and with no key or password.
func (files Files) Stored() (stored []catalog.File) {
	for _, f := range files {
		stored = append(stored, catalog.File{Name: f.Name, Kind: f.Kind, Data: withoutSecrets(f.Data)})
	}
	return stored
}

// FromStored returns a version's files, which are on no disk.
func FromStored(stored []catalog.File) (files Files) {
	for _, f := range stored {
		files = append(files, File{Name: f.Name, Kind: f.Kind, Data: f.Data})
	}
	return files
}
