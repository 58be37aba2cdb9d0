// Package errkind makes errors whose kind is for [errors.Is], and not for their message.
package errkind

import "fmt"

type kindError struct{ kind, err error }

func (e kindError) Error() string   { return e.err.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.err} }

// Errorf is [fmt.Errorf] for an error that also matches kind.
func Errorf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Errorf(format, args...)}
}
