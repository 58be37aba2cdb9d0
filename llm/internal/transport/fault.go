package transport

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// unreachable reports whether no connection could be made.
func unreachable(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "dial" || op.Op == "proxyconnect") ||
		errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(*tls.CertificateVerificationError))
}

// Temporary failures of a response whose status was 200.
var (
	ErrNotReply   = errors.New("the response is not a model's reply")
	ErrUnfinished = errors.New("the reply stopped before its end")
)

// Faults of such a response that get only a few tries, because waiting seldom helps.
var (
	ErrOtherModel = errors.New("the wrong model answers")
	ErrUnknownEnd = errors.New("the reply did not end normally")
)

var errTooLarge = fmt.Errorf("the response is larger than the limit of %d MB", maxBody>>20)

// A gaveUpError is a temporary failure that went on through all retries.
type gaveUpError struct{ error }

func (e gaveUpError) Unwrap() error { return e.error }

// Cause returns the last fault behind an error of a [Client], without the address and the count of tries.
func Cause(err error) error { return cmp.Or(errors.Unwrap(err), err) }

// timeoutError holds the limit that a try ran into.
type timeoutError time.Duration

func (e timeoutError) Error() string { return fmt.Sprintf("no answer within %s", time.Duration(e)) }

// networkError says what went wrong without repeating the address.
type networkError struct{ err error }

func (e networkError) Unwrap() error { return e.err }

func (e networkError) Error() string {
	if errors.Is(e.err, io.EOF) || errors.Is(e.err, io.ErrUnexpectedEOF) {
		return "the connection was dropped"
	}
	if op, ok := errors.AsType[*net.OpError](e.err); ok {
		return strings.TrimPrefix(op.Err.Error(), "connect: ")
	}
	if wrapper, ok := errors.AsType[*url.Error](e.err); ok {
		return wrapper.Err.Error()
	}
	return e.err.Error()
}
