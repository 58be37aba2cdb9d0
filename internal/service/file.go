package service

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"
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

	reading sync.RWMutex
	lastGap time.Time // guarded by mu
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

// use reads from the file, and leaves gaps between reads for other processes to write in.
func use[T io.Closer, R any](ctx context.Context, f *file[T], read func(T) (R, error)) (result R, err error) {
	handle, err := f.get(ctx)
	if err != nil {
		return result, err
	}
	defer f.beginRead()()
	return read(handle)
}

// beginRead now and then waits for all reads to end before it starts one more.
// SQLite's connections in one process share one read lock, and join it without
// yielding to a waiting writer: reads that always overlap would never free it.
func (f *file[T]) beginRead() (end func()) {
	const betweenGaps = 100 * time.Millisecond
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.lastGap) > betweenGaps {
		f.reading.Lock()
		f.lastGap = time.Now()
		f.reading.Unlock()
	}
	f.reading.RLock()
	return f.reading.RUnlock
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
