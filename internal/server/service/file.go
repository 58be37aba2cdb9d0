package service

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
)

// A file is a database that is opened when it is first needed, and again if its
// path comes to name another file, as it does after a "git pull".
type file[T io.Closer] struct {
	path string
	open func(context.Context, string) (T, error)

	mu sync.Mutex
	// handles ends with the current one. Those before it may still be in use.
	handles []T
	opened  os.FileInfo
}

func (f *file[T]) get(ctx context.Context) (T, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if info, _ := os.Stat(f.path); !os.SameFile(info, f.opened) { // open reports a file that is not there
		handle, err := f.open(ctx, f.path)
		if err != nil {
			return handle, err
		}
		f.handles, f.opened = append(f.handles, handle), info
	}
	return f.handles[len(f.handles)-1], nil
}

// use reads from the file, which it opens if need be.
func use[T io.Closer, R any](ctx context.Context, f *file[T], read func(T) (R, error)) (result R, err error) {
	handle, err := f.get(ctx)
	if err != nil {
		return result, err
	}
	return read(handle)
}

func (f *file[T]) close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, handle := range f.handles {
		err = errors.Join(err, handle.Close())
	}
	f.handles, f.opened = nil, nil
	return err
}
