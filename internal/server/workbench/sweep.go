package workbench

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/prompttune/prompttune/internal/filelock"
)

// arrivingLock is held in an upload's folder until the index lists the upload.
const arrivingLock = "arriving.lock"

// Sweep removes what arrived of uploads that a killed server never finished.
func (w *Workbench) Sweep(ctx context.Context) error {
	entries, err := os.ReadDir(w.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// The locks come first: an upload that loses its lock after this is listed below.
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() || !isID(e.Name()) || filelock.Held(filepath.Join(w.dir, e.Name(), arrivingLock))
	})
	uploads, err := w.Uploads(ctx)
	for _, e := range entries {
		if err == nil && !slices.ContainsFunc(uploads, func(u Upload) bool { return u.ID == e.Name() }) {
			err = os.RemoveAll(filepath.Join(w.dir, e.Name()))
		}
	}
	return err
}
