// Package web serves the catalog and the run log as pages and as a JSON API.
// Pages are rendered on the server from embedded files, and load nothing from elsewhere.
package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prompttune/prompttune/internal/server/endpoint"
	"github.com/prompttune/prompttune/internal/server/service"
)

type server struct {
	*service.Service
	Access
	metrics  *metrics
	endpoint *endpoint.Endpoint
	// tagging is held from the check that a page was up to date until its change of a tag is made.
	tagging sync.Mutex
}

// A route's handler leaves it to the server to report an error.
type route struct {
	method, path string
	handle       func(*server, http.ResponseWriter, *http.Request) error
}

const (
	runPath    = "/api/v1/prompts/{ref}/run"
	batchPath  = "/api/v1/prompts/{ref}/batch"
	staticPath = "/static/{file}"
)

var routes = append([]route{
	{"GET", "/api/v1/openapi.yaml", (*server).apiDescription},
	{"GET", "/api/v1/prompts", (*server).apiList},
	{"GET", "/api/v1/prompts/{ref}", (*server).apiGet},
	{"GET", "/api/v1/prompts/{name}/history", (*server).apiHistory},
	{"POST", runPath, (*server).apiRun},
	{"POST", batchPath, (*server).apiBatch},

	{"GET", healthPath, (*server).health},
	{"GET", "/metrics", (*server).metricsPage},

	{"GET", "/{$}", (*server).catalogPage},
	{"GET", "/prompts/{ref}", (*server).promptPage},
	{"POST", "/tags", (*server).changeTag},
	{"GET", "/diff", (*server).diffPage},
	{"GET", "/try", (*server).tryPage},
	{"POST", "/try", (*server).tryPage},
	{"GET", "/traffic", (*server).trafficPage},
	{"GET", "/runs", (*server).runsPage},
	{"GET", "/runs/{id}", (*server).runPage},
	{"GET", "/runs/{id}/rows/{set}", (*server).rowsPage},
	{"GET", "/runs/{id}/file", (*server).runFile},
	{"GET", staticPath, (*server).static},
}, workbenchRoutes...)

// Handler returns the pages and the API, behind their guards.
func Handler(svc *service.Service, access Access) http.Handler {
	s, mux := &server{Service: svc, Access: access, metrics: newMetrics()}, http.NewServeMux()
	s.serveEndpoint(mux)
	methods := map[string][]string{}
	for _, route := range routes {
		methods[route.path] = append(methods[route.path], route.method)
		mux.HandleFunc(route.method+" "+route.path, func(w http.ResponseWriter, r *http.Request) {
			if err := route.handle(s, w, r); err != nil {
				fail(w, r, err)
			}
		})
	}
	// The mux would refuse all else itself, but in plain text.
	for path, allowed := range methods {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			fail(w, r, statusf(http.StatusMethodNotAllowed, "%s takes %s, not %s", r.URL.Path, strings.Join(allowed, " or "), r.Method))
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { fail(w, r, nothingAt(r)) })
	return s.guard(mux)
}

// ErrExposed reports an address that other machines could reach, for a server that is not [Access.Shared].
var ErrExposed = errors.New("other machines could reach it")

// Listen listens on a TCP address. Unless the server is shared, it must be a loopback address.
func Listen(address string, access Access) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if !access.Shared() && !resolved.IP.IsLoopback() {
		return nil, ErrExposed
	}
	return net.Listen("tcp", resolved.String())
}

// URL returns the address at which this machine reaches a listener.
func URL(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", address.Port)
	}
	return "http://" + address.String()
}

// Serve answers requests until ctx ends, and then gives those in hand a little time to finish.
func Serve(ctx context.Context, listener net.Listener, svc *service.Service, access Access) error {
	const grace = 5 * time.Second
	server := &http.Server{
		Handler:           Handler(svc, access),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      svc.Servers.Timeout + time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	_ = server.Shutdown(finishing) // Close ends whatever is left
	return nil
}
