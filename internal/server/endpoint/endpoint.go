// Package endpoint serves OpenAI's chat API. A request that names a stored version is answered by it. One that fits a
// routed version is answered by that if it is sure. All else goes to the upstream as it came.
package endpoint

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/prompt"
)

// A Host is the server that an endpoint is part of.
type Host struct {
	*service.Service
	// Answer is as [service.Service.Run], and may count and log the answer.
	Answer func(context.Context, service.Runnable, prompt.Values) (service.Answer, error)
	// StatusOf returns the HTTP status of an error.
	StatusOf func(error) int
}

// An Endpoint is the handler for all paths under /v1.
type Endpoint struct {
	gateway.Handler
	host     Host
	versions *versionCache
	routes   []*route
	// checks holds one item for each answer that is being compared with the upstream's.
	checks chan struct{}
	// unrouted counts the chat requests that went upstream and fit no route.
	unrouted atomic.Int64
}

// New returns the endpoint that a service's settings for traffic ask for.
func New(host Host) *Endpoint {
	e := &Endpoint{host: host, versions: newVersionCache(host.Service), checks: make(chan struct{}, 64)}
	e.Handler = gateway.Handler{Answer: e.answer, Upstream: host.Traffic.Upstream}
	for _, ref := range host.Traffic.Routes {
		e.routes = append(e.routes, newRoute(ref))
	}
	return e
}

const modelsPath = "/v1/models"

func (e *Endpoint) answer(call *gateway.Call) *gateway.Response {
	path := call.URL.Path
	switch {
	case path == gateway.ChatPath && call.Method == http.MethodPost:
		return e.chat(call)
	case strings.HasPrefix(path, modelsPath+"/") && call.Method == http.MethodGet:
		name := strings.TrimPrefix(path, modelsPath+"/")
		if v, err := e.versions.get(name); err == nil {
			return gateway.JSON(http.StatusOK, modelEntry(name, v.created))
		} else if e.Upstream == nil {
			return e.refuse(name, err)
		}
	case e.Upstream != nil:
	case path == modelsPath && call.Method == http.MethodGet:
		return e.models(call.Context())
	case path == modelsPath || path == gateway.ChatPath:
		return gateway.Errorf(path, http.StatusMethodNotAllowed, "", "%s does not take %s", path, call.Method)
	default:
		return gateway.Errorf(path, http.StatusNotFound, "unknown_url", "prompttune answers only %s and %s; to pass all else on to another server, start it with --upstream", gateway.ChatPath, modelsPath)
	}
	return nil
}

func (e *Endpoint) chat(call *gateway.Call) *gateway.Response {
	req, err := gateway.ReadRequest(call.Body)
	switch {
	case err != nil && e.Upstream != nil:
		return nil
	case call.TooLarge:
		return gateway.Errorf(gateway.ChatPath, http.StatusRequestEntityTooLarge, "", "the request is larger than the limit of %d MiB", gateway.MaxBody>>20)
	case err != nil:
		return gateway.Errorf(gateway.ChatPath, http.StatusBadRequest, "", "%v", err)
	}
	v, err := e.versions.get(req.Model)
	if err == nil {
		return e.answerAs(call.Context(), v, req)
	} else if e.Upstream == nil || errors.Is(err, catalog.ErrAmbiguous) {
		return e.refuse(req.Model, err)
	}
	if recorder := e.host.Traffic.Recorder; recorder != nil {
		call.Watch(func(response gateway.Response) { recorder.Add(call.Header, call.Body, response) })
	}
	for _, r := range e.routes {
		if v, inputs, fits := e.fit(r, req); fits {
			return e.takeOver(r, v, inputs, call, req)
		}
	}
	e.unrouted.Add(1)
	return nil
}

// refuse explains why a request's model is no version.
func (e *Endpoint) refuse(model string, err error) *gateway.Response {
	switch {
	case model == "":
		return gateway.Errorf(gateway.ChatPath, http.StatusBadRequest, "", `the request needs a "model": the name of a stored prompt, such as tickets@production`)
	case errors.Is(err, catalog.ErrAmbiguous):
		return gateway.Errorf(gateway.ChatPath, http.StatusBadRequest, "", "%v, as in %s/MODEL", err, model)
	case isUnknown(err):
		return gateway.Errorf(gateway.ChatPath, http.StatusNotFound, "model_not_found", "the model %q is no stored version (%v): %s lists those", model, err, modelsPath)
	}
	return e.failure(err)
}

func (e *Endpoint) failure(err error) *gateway.Response {
	response := gateway.Errorf(gateway.ChatPath, e.host.StatusOf(err), "", "%v", err)
	if errors.Is(err, service.ErrBusy) {
		response.Header.Set("Retry-After", "1")
	}
	return response
}

func isUnknown(err error) bool {
	return errors.Is(err, catalog.ErrNotFound) || errors.Is(err, catalog.ErrNoCatalog) || errors.Is(err, catalog.ErrInvalid)
}
