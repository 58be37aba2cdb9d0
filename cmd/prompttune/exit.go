package main

import (
	"context"
	"errors"
	"fmt"
)

// The exit codes.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitGate        = 3
	exitWaiting     = 4
	exitInterrupted = 130
)

// exitError is an error that chooses its exit code.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return e.err.Error() }
func (e exitError) Unwrap() error { return e.err }

// exitf returns an error that ends the process with code.
func exitf(code int, format string, args ...any) error {
	return exitError{code, fmt.Errorf(format, args...)}
}

// usagef returns an error for bad usage or bad input.
func usagef(format string, args ...any) error { return exitf(exitUsage, format, args...) }

// badInput lists the libraries' errors that mean bad usage or bad input. The
// file that wires a library adds that library's.
var badInput []error

// exit reports err, and returns the exit code for it.
func (a *app) exit(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	code := exitCode(ctx, err)
	message := err.Error()
	if code == exitInterrupted && !errors.As(err, new(exitError)) {
		message = "interrupted"
	}
	a.remarkf("prompttune: %s", message)
	if a.json && !a.wroteJSON {
		_ = a.writeJSON(map[string]any{"error": message, "exit_code": code}) // stderr has it already
	}
	return code
}

func exitCode(ctx context.Context, err error) int {
	var chosen exitError
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case errors.As(err, &chosen):
		return chosen.code
	}
	for _, kind := range badInput {
		if errors.Is(err, kind) {
			return exitUsage
		}
	}
	return exitFailure
}
