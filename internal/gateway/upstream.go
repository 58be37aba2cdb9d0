package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

// An Upstream is the server behind a gateway.
type Upstream struct {
	// Prepare, if set, changes the headers of each request that is sent to it.
	Prepare func(http.Header)

	base      *url.URL
	transport *http.Transport
}

// NewUpstream returns the server at an address such as https://example.com/v1, which is what its clients take as their base URL.
func NewUpstream(address string) (*Upstream, error) {
	if strings.ContainsAny(address, "@#") { // the address is shown, so it is not repeated here
		return nil, errors.New("the address cannot hold a password")
	}
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" {
		return nil, errors.New("give an address such as https://api.openai.com/v1 or http://localhost:11434/v1")
	}
	base.Path, base.RawPath = cmp.Or(strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions"), "/v1"), ""
	return &Upstream{base: base, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     30 * time.Second,
	}}, nil
}

// String returns the server's address, without any query, which may hold a key.
func (u *Upstream) String() string { return u.base.Scheme + "://" + u.base.Host + u.base.Path }

// Close closes the idle connections.
func (u *Upstream) Close() { u.transport.CloseIdleConnections() }

// direct points a request at the server. A path under /v1 goes under the base URL, and any other beside it.
func (u *Upstream) direct(out *http.Request) {
	to := *u.base
	if rest, ok := strings.CutPrefix(out.URL.EscapedPath(), "/v1/"); ok {
		to.RawPath = u.base.EscapedPath() + "/" + rest
	} else {
		to.RawPath = strings.TrimSuffix(u.base.EscapedPath(), "/v1") + out.URL.EscapedPath()
	}
	to.Path, _ = url.PathUnescape(to.RawPath) // both parts were escaped just now
	to.RawQuery = strings.Trim(u.base.RawQuery+"&"+out.URL.RawQuery, "&")
	out.URL, out.Host = &to, ""
	if u.Prepare != nil {
		u.Prepare(out.Header)
	}
}

var buffers bufferPool

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() []byte {
	if b, ok := p.pool.Get().(*[]byte); ok {
		return *b
	}
	return make([]byte, 16<<10)
}

func (p *bufferPool) Put(b []byte) { p.pool.Put(&b) }

// pass sends a call on, and its response back as it arrives.
func (u *Upstream) pass(w http.ResponseWriter, call *Call) {
	var seen Response
	var body capture
	defer func() { // also where the caller hangs up after a stream's last event
		if seen.Body = body.Bytes(); len(call.watchers) > 0 && seen.Status != 0 {
			_ = http.NewResponseController(w).Flush() // the caller need not wait for them
		}
		for _, watch := range call.watchers {
			watch(seen)
		}
	}()
	w.Header().Set(StageHeader, StageUpstream)
	proxy := httputil.ReverseProxy{
		Transport: u.transport, BufferPool: &buffers, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			if u.direct(r.Out); len(call.watchers) > 0 {
				r.Out.Header.Del("Accept-Encoding") // the transport then unpacks the response
			}
		},
		ModifyResponse: func(r *http.Response) error {
			r.Header.Del(StageHeader)
			if seen.Status, seen.Header = r.StatusCode, r.Header; len(call.watchers) > 0 && r.StatusCode != http.StatusSwitchingProtocols {
				body.ReadCloser, r.Body = r.Body, &body
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			Errorf(call.URL.Path, http.StatusBadGateway, "upstream_unreachable", "prompttune got no response from %s: %v", u, err).Write(w)
		},
	}
	proxy.ServeHTTP(w, call.Request)
}

// A capture keeps what is read through it, unless that is more than MaxBody.
type capture struct {
	io.ReadCloser
	kept bytes.Buffer
	size int
}

func (c *capture) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if c.size += n; c.size <= MaxBody {
		c.kept.Write(p[:n])
	} else {
		c.kept = bytes.Buffer{}
	}
	return n, err
}

func (c *capture) Bytes() []byte { return c.kept.Bytes() }

// Copy returns a function that sends a copy of a call to the server, and may be called after the call has been answered.
func (u *Upstream) Copy(call *Call) func(context.Context) (Response, error) {
	header, address, body := call.Header.Clone(), call.URL.RequestURI(), call.Body
	for _, name := range []string{"Accept-Encoding", "Connection", "Expect", "Keep-Alive", "Proxy-Authorization", "Te", "Upgrade"} {
		header.Del(name)
	}
	return func(ctx context.Context) (Response, error) {
		out, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return Response{}, err
		}
		out.Header = header
		u.direct(out)
		got, err := u.transport.RoundTrip(out)
		if err != nil {
			return Response{}, err
		}
		defer got.Body.Close()
		data, err := io.ReadAll(io.LimitReader(got.Body, MaxBody))
		return Response{got.StatusCode, got.Header, data}, err
	}
}
