package web

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/server/endpoint"
	"github.com/prompttune/prompttune/internal/server/service"
)

const (
	endpointPath = "/v1/"
	// tokenHeader carries the server's token where Authorization has the app's key for the upstream.
	tokenHeader  = "X-Prompttune-Token"
	cookiePrefix = "prompttune-"
)

func isEndpoint(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, endpointPath) }

// serveEndpoint adds OpenAI's API.
func (s *server) serveEndpoint(mux *http.ServeMux) {
	s.endpoint = endpoint.New(endpoint.Host{Service: s.Service, Answer: s.runCounted, StatusOf: statusOf})
	s.metrics.registry.MustRegister(s.endpoint)
	mux.HandleFunc(endpointPath, func(w http.ResponseWriter, r *http.Request) {
		if s.Traffic.Upstream != nil { // an upload or a stream takes as long as the app and the upstream like
			control := http.NewResponseController(w)
			_, _ = control.SetReadDeadline(time.Now().Add(time.Hour)), control.SetWriteDeadline(time.Time{}) // they fail where there is no deadline
		}
		s.dropOwnSecrets(r)
		s.endpoint.ServeHTTP(w, r)
	})
}

// dropOwnSecrets takes this server's token off a request that may go upstream.
func (s *server) dropOwnSecrets(r *http.Request) {
	if r.Header.Del(tokenHeader); s.Token != "" && same(authorization(r), s.Token) {
		r.Header.Del("Authorization")
	}
	isOwn := func(c *http.Cookie) bool { return strings.HasPrefix(c.Name, cookiePrefix) }
	if cookies := r.Cookies(); slices.ContainsFunc(cookies, isOwn) {
		r.Header.Del("Cookie")
		for _, cookie := range slices.DeleteFunc(cookies, isOwn) {
			r.AddCookie(cookie)
		}
	}
}

type trafficKey struct{}

// withTraffic tells the pages' frame whether there is traffic to link to.
func (s *server) withTraffic(r *http.Request) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), trafficKey{}, s.Traffic.Upstream != nil))
}

func (s *server) trafficPage(w http.ResponseWriter, r *http.Request) error {
	view := struct {
		service.Traffic
		endpoint.Report
		BaseURL string
	}{s.Traffic, s.endpoint.Report(), "http://" + r.Host + "/v1"}
	return show(w, r, http.StatusOK, page{Title: "Traffic", Section: "traffic", Template: "traffic.html", Data: view, Live: s.Traffic.Upstream != nil})
}
