package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
)

// readFileOrStdin returns the bytes of a file, or of standard input for "-". There may be at most limit.
func (a *app) readFileOrStdin(ctx context.Context, path string, limit int64) ([]byte, error) {
	data, err := interruptible(ctx, func() ([]byte, error) {
		if path == "-" {
			return io.ReadAll(io.LimitReader(a.stdin, limit+1))
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, limit+1))
	})
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, usagef("cannot read %s: %w", path, failed.Err)
	}
	if int64(len(data)) > limit {
		return nil, usagef("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return data, err
}

// interruptible returns what read does, or ctx's error as soon as it ends: Ctrl-C does not end a read.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}
