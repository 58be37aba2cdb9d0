package web

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/prompt"
)

// send writes a response. A successful get has an ETag, and must be checked
// against it at each use, since a tag can move at any time.
func send(w http.ResponseWriter, r *http.Request, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	if status != http.StatusOK || r.Method == http.MethodPost {
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_, _ = w.Write(body) // fails only if the client has gone
		return
	}
	w.Header().Set("Cache-Control", "private, no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.16x"`, sha256.Sum256(body)))
	r.Header.Del("Range")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

const htmlType = "text/html; charset=utf-8"

func show(w http.ResponseWriter, r *http.Request, status int, p page) error {
	p.Writable = r.Context().Value(readOnlyKey{}) == false
	p.Traffic = r.Context().Value(trafficKey{}) == true
	html, err := p.render()
	if err == nil {
		send(w, r, status, htmlType, html)
	}
	return err
}

// staticTypes stands in for the system's table of types, which on Windows can be wrong.
var staticTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

func (s *server) static(w http.ResponseWriter, r *http.Request) error {
	name := "static/" + r.PathValue("file")
	body, err := files.ReadFile(name)
	if err != nil {
		return nothingAt(r)
	}
	send(w, r, http.StatusOK, staticTypes[path.Ext(name)], body)
	return nil
}

// statusError is an error that chooses its status.
type statusError struct {
	status int
	error
}

func statusf(status int, format string, args ...any) error {
	return statusError{status, fmt.Errorf(format, args...)}
}

func nothingAt(r *http.Request) error {
	return statusf(http.StatusNotFound, "there is nothing at %s", r.URL.Path)
}

// badBody explains why a request's body could not be read as the kind wanted.
func badBody(err error, wanted string) error {
	if errors.As(err, new(*http.MaxBytesError)) {
		return statusf(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d MiB", maxBody>>20)
	}
	return statusf(http.StatusBadRequest, "the body must be %s: %w", wanted, err)
}

// statuses has the first match count.
var statuses = []struct {
	err    error
	status int
}{
	{service.ErrBusy, http.StatusTooManyRequests},
	{service.ErrTimeout, http.StatusGatewayTimeout},
	{service.ErrModel, http.StatusBadGateway},
	{service.ErrReadOnly, http.StatusForbidden},
	{catalog.ErrReadOnly, http.StatusForbidden},
	{catalog.ErrNotFound, http.StatusNotFound},
	{catalog.ErrNoCatalog, http.StatusNotFound},
	{catalog.ErrAmbiguous, http.StatusBadRequest},
	{catalog.ErrInvalid, http.StatusBadRequest},
	{runlog.ErrNotFound, http.StatusNotFound},
	{prompt.ErrProgram, http.StatusBadRequest},
	{prompt.ErrInput, http.StatusBadRequest},
	{prompt.ErrUnusable, http.StatusUnprocessableEntity},
}

func statusOf(err error) int {
	if chosen, ok := errors.AsType[statusError](err); ok {
		return chosen.status
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			return known.status
		}
	}
	return http.StatusInternalServerError
}

// fail reports an error: as JSON to a caller of the API, and as a page to a reader.
func fail(w http.ResponseWriter, r *http.Request, err error) {
	status, message := statusOf(err), err.Error()
	if errors.Is(err, catalog.ErrAmbiguous) {
		message += " with ?model="
	}
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	if isEndpoint(r) {
		gateway.Errorf(r.URL.Path, status, "", "%s", message).Write(w)
		return
	} else if strings.HasPrefix(r.URL.Path, "/api/") {
		err = sendJSON(w, r, status, map[string]string{"error": message})
	} else {
		title := http.StatusText(status)
		err = show(w, r, status, page{Title: title, Template: "error.html", Data: struct{ Title, Message string }{title, message}})
	}
	if err != nil {
		http.Error(w, message, status)
	}
}
