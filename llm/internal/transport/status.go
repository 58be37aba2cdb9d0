package transport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prompttune/prompttune/llm"
)

// A StatusError is a failure that the server reported.
type StatusError struct {
	Code int
	// Kind is the error's code or else its type, such as "context_length_exceeded",
	// and Param is the member of the request that it blames. Ollama gives neither.
	Kind, Param string
	Message     string
	RetryAfter  time.Duration
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("status %d %s", e.Code, http.StatusText(e.Code)))
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// Is matches [llm.ErrDenied] and [llm.ErrNoModel] to the statuses that mean them.
func (e *StatusError) Is(target error) bool {
	switch e.Code {
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == llm.ErrDenied && !e.Filtered()
	case http.StatusNotFound:
		return target == llm.ErrNoModel && (e.Kind == "model_not_found" || e.Says("model"))
	}
	return false
}

// Status returns what the server reported in err, or the zero value.
func Status(err error) StatusError {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return *status
	}
	return StatusError{}
}

// Says reports whether the message holds one of the lower-case phrases.
func (e StatusError) Says(phrases ...string) bool {
	message := strings.ToLower(e.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// Blames reports whether the error is about one of these members of the request:
// by its parameter if it names one, and else by its message.
func (e StatusError) Blames(members ...string) bool {
	if e.Param == "" {
		return e.Says(members...)
	}
	top, _, _ := strings.Cut(strings.ReplaceAll(e.Param, "[", "."), ".")
	return slices.Contains(members, top)
}

func statusError(resp *http.Response, body []byte) *StatusError {
	e := new(StatusError)
	e.read(body)
	e.Code, e.RetryAfter = resp.StatusCode, retryAfter(resp.Header.Get("Retry-After"))
	if to := resp.Header.Get("Location"); to != "" {
		e.Message = "the server has moved to " + to
	}
	if e.RetryAfter > maxRetryAfter {
		e.Message += fmt.Sprintf(" (it asks for a pause of %s)", e.RetryAfter.Round(time.Minute))
	}
	return e
}

// retryAfter reads a Retry-After header: seconds, or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}

// filtered is the Kind given to a refusal by a content filter that has no such code of its own.
const filtered = "content_filter"

// FilterProblem says of a row why it has no answer.
const FilterProblem = "the server's content filter refuses this input"

// FilterError returns the failure of a response whose status was 200, but which a content filter stopped.
func FilterError(message string) error {
	return &StatusError{Code: http.StatusBadRequest, Kind: filtered, Message: "the server's content filter refuses the request: " + message}
}

// read takes in an error's body. One server may wrap another's error, as an object
// or as a string, and then the inner one counts.
func (e *StatusError) read(body []byte) {
	var text string
	if json.Unmarshal(body, &text) == nil {
		if text != "" {
			e.read([]byte(text))
		}
		return
	}
	var object struct {
		Error, Message, Detail json.RawMessage
		Code, Type, Param      any
		SigninURL              string                                 `json:"signin_url"` // Ollama's cloud
		Metadata               struct{ Raw, Reasons json.RawMessage } // OpenRouter
	}
	text = strings.TrimSpace(string(body))
	if json.Unmarshal(body, &object) != nil {
		if !strings.HasPrefix(text, "<") { // a proxy's HTML page says no more than its status
			e.Message = text
		}
		return
	}
	e.Message = text
	code, _ := object.Code.(string)
	kind, _ := object.Type.(string)
	param, _ := object.Param.(string)
	e.Kind, e.Param = cmp.Or(code, kind, e.Kind), cmp.Or(param, e.Param)
	if status, _ := object.Code.(float64); status >= 400 && status < 600 {
		e.Code = int(status)
	}
	for _, member := range []json.RawMessage{object.Metadata.Raw, object.Error, object.Message, object.Detail} {
		if member != nil && string(member) != "null" {
			e.read(member)
			break
		}
	}
	if object.Metadata.Reasons != nil { // OpenRouter's moderation
		e.Kind = filtered
	}
	if object.SigninURL != "" {
		e.Message += " (sign in at " + object.SigninURL + ")"
	}
}

// Reported returns the failure in the "error" member of a response whose status was 200.
func Reported(member json.RawMessage) error {
	e := new(StatusError)
	if e.read(member); e.Message == "" {
		return nil
	}
	if e.Code == 0 {
		if e.Code = http.StatusBadRequest; e.Says(contextFullPhrase) || !e.TooLong() {
			e.Code = http.StatusInternalServerError
		}
	}
	return e
}
