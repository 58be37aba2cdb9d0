// Package filelock gives one process at a time a lock, which is a file that it
// holds open. The system frees it however the process ends.
package filelock

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld reports a lock that another holds.
var ErrHeld = errors.New("another process is driving it")

// Lock takes the lock at path, and returns a function that removes it. It waits
// half a second for a lock that is held, since [Held] takes it for an instant.
func Lock(path string) (unlock func() error, err error) {
	wait, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	for {
		file := flock.New(path, flock.SetPermissions(0o600))
		if _, err := file.TryLockContext(wait, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
			return nil, ErrHeld
		} else if err != nil {
			return nil, err
		}
		held, err := file.Stat()
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return sync.OnceValue(func() error { return remove(file) }), nil // a second call would remove the next holder's file
		}
		file.Close() // its last holder removed the file after we opened it
	}
}

// remove unlinks before it unlocks. Otherwise one process could lock the old file, and another a new one.
func remove(file *flock.Flock) error {
	if os.Remove(file.Path()) != nil {
		defer os.Remove(file.Path()) // Windows removes no file that is open
	}
	return file.Close()
}

// Held reports whether the lock at path is held.
func Held(path string) bool {
	file := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	free, err := file.TryRLock()
	return err == nil && !free
}
