package web

import (
	"context"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/llm"
)

func TestForeignHostsAreRefused(t *testing.T) {
	open, locked := newSite(t, Access{}), newSite(t, Access{Token: "secret", Hosts: []string{"box.example"}})
	for host, want := range map[string][2]int{
		"localhost:8765":         {200, 200},
		"LOCALHOST.":             {200, 200},
		"[::1]:8765":             {200, 200},
		"192.0.2.7:8765":         {403, 200},
		"Box.example:8765":       {403, 200},
		"other.example":          {403, 403},
		"localhost.example":      {403, 403},
		"127.0.0.1.example:8765": {403, 403},
	} {
		open.want(want[0], "GET", "/api/v1/prompts", "", "Host", host)
		locked.want(want[1], "GET", "/", "", "Host", host, "Authorization", "Bearer secret")
	}
}

func TestTokenGuardsEveryRoute(t *testing.T) {
	s := newSite(t, Access{Token: "secret"})
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, route := range routes {
		if route.path == healthPath || route.path == staticPath {
			continue
		}
		for _, wrong := range []string{"", "Bearer", "Bearer secre", "secret", basic("secret:")} {
			s.want(401, route.method, strings.TrimSuffix(route.path, "{$}"), "", "Authorization", wrong)
		}
	}
	s.want(200, "GET", "/", "", "Authorization", "bearer secret")
	s.want(200, "GET", "/", "", "Authorization", basic("anyone:secret"))
}

func TestCrossSiteWritesAreRefused(t *testing.T) {
	s := newSite(t, Access{})
	s.add(tickets()...)
	for _, route := range routes {
		if route.method != "GET" {
			for _, header := range [][]string{{"Origin", "http://other.example"}, {"Origin", "null"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}} {
				s.want(403, route.method, route.path, "ref=tickets@1&model=small:1b&tag=production", header...)
			}
		}
	}
	wantText(t, s.get("/prompts/tickets@production?model=small:1b"), "tickets @2")
	s.want(200, "POST", "/tags", "ref=tickets@1&model=small:1b&tag=production", "Origin", s.URL)
}

func TestLargeBodiesAreRefused(t *testing.T) {
	s := newSite(t, Access{})
	for _, route := range routes {
		if route.method != "GET" {
			wantText(t, s.want(413, route.method, route.path, strings.Repeat("a", maxBody+1)), "limit of 1 MiB")
		}
	}
}

func TestOnlyEmbeddedAssetsAreServed(t *testing.T) {
	s := newSite(t, Access{})
	s.get("/static/style.css")
	s.want(404, "GET", "/static/..%2Ftemplates%2Frun.html", "")
}

func TestListeningBeyondLoopbackNeedsAToken(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := Listen(address, Access{}); !errors.Is(err, ErrExposed) {
			t.Errorf("Listen(%q) gave %v", address, err)
		}
	}
}

// closeWatcher reports that a server has stopped listening.
type closeWatcher struct {
	net.Listener
	closed func()
}

func (l closeWatcher) Close() error { l.closed(); return l.Listener.Close() }

func TestShutdownFinishesTheAnswerInHand(t *testing.T) {
	serving, stop := context.WithCancel(t.Context())
	listening, closed := context.WithCancel(t.Context())
	svc := newService(t, func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		stop()
		<-listening.Done()
		return llm.Reply{Text: "bug"}, ctx.Err()
	})
	site{TB: t, svc: svc}.add(tickets()[0])
	listener, err := Listen("127.0.0.1:0", Access{})
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- Serve(serving, closeWatcher{listener, closed}, svc, Access{}) }()

	resp, err := http.Post(URL(listener)+"/api/v1/prompts/tickets/run", "application/json", strings.NewReader(`{"input": {"content": "x"}}`))
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	if err := <-ended; err != nil || resp.StatusCode != http.StatusOK {
		t.Errorf("status %d, and Serve returned %v", resp.StatusCode, err)
	}
}

func TestALocalTokenGuardsAllButAnswering(t *testing.T) {
	s := newSite(t, Access{Token: "made", Local: true})
	s.add(tickets()...)
	for _, route := range routes {
		if !slices.Contains([]string{healthPath, staticPath, runPath, batchPath}, route.path) {
			s.want(401, route.method, strings.TrimSuffix(route.path, "{$}")+"?token=wrong", "")
		}
	}
	s.want(200, "POST", "/api/v1/prompts/tickets@production/run", `{"input": {"content": "bug"}}`)
	s.want(403, "GET", "/?token=made", "", "Host", "192.0.2.7")
	wantText(t, s.want(401, "GET", "/", ""), "open the link")

	opened := s.do("GET", "/runs?token=made", "")
	cookie, _, _ := strings.Cut(opened.header.Get("Set-Cookie"), ";")
	if opened.status != 200 || strings.Contains(opened.body+cookie, "made") {
		t.Errorf("the link gives %d, and the cookie %q", opened.status, cookie)
	}
	s.want(200, "GET", "/api/v1/prompts", "", "Cookie", cookie)
	s.want(401, "GET", "/api/v1/prompts", "", "Cookie", cookie+"0")
}
