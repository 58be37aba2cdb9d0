package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrChanged reports a file that is no longer as it was read.
var ErrChanged = errors.New("has changed since it was read")

// CheckWritable reports a file that [Files.Replace] could not replace.
func (files Files) CheckWritable() error {
	for _, f := range files {
		if f.Path == "" {
			return fmt.Errorf("%s is not a file on the disk", f.Name)
		}
		staged, _, err := f.stage(nil)
		if err != nil {
			return err
		}
		_ = os.Remove(staged)
	}
	return nil
}

// Replace gives each file on the disk the bytes of the one at its place in edited, and returns the names of those that
// differed. A file whose Data is nil is made new. If any file has changed since it was read, none is written: that is [ErrChanged].
// Each is replaced in one step. It keeps its mode, and a link to it stays a link.
func (files Files) Replace(edited Files) (written []string, err error) {
	type move struct{ name, from, to string }
	var moves []move
	for i, f := range files {
		if bytes.Equal(f.Data, edited[i].Data) {
			continue
		}
		staged, target, err := f.stage(edited[i].Data)
		if err != nil {
			return nil, err
		}
		defer os.Remove(staged)
		moves = append(moves, move{f.Name, staged, target})
	}
	for i, f := range files {
		now, err := os.ReadFile(f.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if !bytes.Equal(now, f.Data) && !bytes.Equal(now, edited[i].Data) {
			return nil, fmt.Errorf("%s %w", f.Name, ErrChanged)
		}
	}
	for _, m := range moves {
		if err := os.Rename(m.from, m.to); err != nil {
			return written, err
		}
		written = append(written, m.name)
	}
	return written, nil
}

// stage writes data to a new file beside the one that f's path leads to.
func (f File) stage(data []byte) (staged, target string, err error) {
	defer func() {
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("%s cannot be written: %w", f.Name, failed.Err)
		}
	}()
	mode := fs.FileMode(0o644)
	target, err = filepath.EvalSymlinks(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && f.Data != nil:
		return "", "", fmt.Errorf("%s %w", f.Name, ErrChanged)
	case errors.Is(err, fs.ErrNotExist):
		target, err = f.Path, os.MkdirAll(filepath.Dir(f.Path), 0o755)
	case err == nil:
		var info fs.FileInfo
		if info, err = os.Stat(target); err == nil {
			if mode = info.Mode().Perm(); mode&0o200 == 0 {
				return "", "", fmt.Errorf("%s is read-only", f.Name)
			}
		}
	}
	if err != nil {
		return "", "", err
	}
	file, err := os.CreateTemp(filepath.Dir(target), ".prompttune-*")
	if err != nil {
		return "", "", err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return "", "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), target, nil
}
