// Package gateway stands between a program and its model server. It speaks OpenAI's chat API and Ollama's,
// and for each request either answers it or passes it on. Tuning a program and taking over an app's traffic both use it.
package gateway

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"strconv"
)

// StageHeader says what answered a request: a version's stage, or [StageUpstream].
const (
	StageHeader   = "X-Prompttune-Stage"
	StageUpstream = "upstream"
)

// ChatPath is the path of OpenAI's chat API.
const ChatPath = "/v1/chat/completions"

// MaxBody is the most bytes of a request or a response that the gateway reads. A larger one can still be passed on.
const MaxBody = 16 << 20

// A Handler is the gateway.
type Handler struct {
	// Answer returns the response to a call, or nil to have it passed on.
	Answer func(*Call) *Response
	// Upstream is where calls are passed on to. With none, Answer must answer them all.
	Upstream *Upstream
}

// A Call is a request that reached the gateway.
type Call struct {
	*http.Request
	// Body is that of a POST, unless it is TooLarge.
	Body     []byte
	TooLarge bool

	watchers []func(Response)
}

// Watch has f called with the upstream's response, if the call is passed on. That may be cut short, and is empty if it is too large.
func (c *Call) Watch(f func(Response)) { c.watchers = append(c.watchers, f) }

// A Response is a whole response to a call. That of a stream holds all its events.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Write sends the response.
func (r *Response) Write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.Header)
	w.Header().Set("Content-Length", strconv.Itoa(len(r.Body)))
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.Body) // the caller has gone
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := &Call{Request: r, TooLarge: r.ContentLength > MaxBody}
	if r.Method == http.MethodPost && !call.TooLarge {
		body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody+1))
		if err != nil {
			Errorf(r.URL.Path, http.StatusBadRequest, "", "the request's body cannot be read: %v", err).Write(w)
			return
		}
		if call.TooLarge = len(body) > MaxBody; call.TooLarge {
			r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
		} else {
			// With GetBody, a request is sent again if the upstream had closed the idle connection that it went out on.
			r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
			call.Body, r.Body, r.ContentLength, r.TransferEncoding = body, io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		}
	}
	if response := h.Answer(call); response != nil {
		response.Write(w)
		return
	}
	h.Upstream.pass(w, call)
}
