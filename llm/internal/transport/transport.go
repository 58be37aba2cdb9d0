// Package transport exchanges JSON with a model server. It retries the failures
// that may be temporary.
package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/llm"
)

const (
	// minTries are made even when they take longer than the retry time.
	minTries = 3
	// maxBody bounds a response. It holds about 8,000 tokens with 20 alternatives each.
	maxBody = 16 << 20
	// maxErrorBody bounds the response to a request that failed.
	maxErrorBody = 64 << 10
	// maxRetryAfter is the longest pause that a server may ask for.
	maxRetryAfter = 10 * time.Minute
)

// A Client talks to one server. It is safe for concurrent use.
type Client struct {
	// AlsoRetry, if set before the first request, picks more failures to retry.
	AlsoRetry func(StatusError) bool

	base   *url.URL
	server llm.Server

	reached atomic.Bool // the server has been heard from
	loaded  atomic.Bool // a model has answered
	noted   sync.Map
	// turn is held shared by each try, and alone by one that needs the server's whole context.
	turn sync.RWMutex
}

// New returns a client for the server at base.
func New(base *url.URL, server llm.Server) (*Client, error) {
	server.Key = strings.TrimSpace(server.Key)
	if strings.ContainsFunc(server.Key, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, errors.New("the API key holds a control character")
	}
	server.Timeout = cmp.Or(server.Timeout, llm.DefaultTimeout)
	server.RetryTime = cmp.Or(server.RetryTime, llm.DefaultRetryTime)
	// A redirect would turn a POST into a GET, and could take the key to another server.
	client := *cmp.Or(server.HTTPClient, defaultClient())
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	server.HTTPClient = &client
	return &Client{base: base, server: server}, nil
}

// ForAnotherModel returns a client for the same server, whose model has yet to load.
func (c *Client) ForAnotherModel() *Client {
	other := &Client{base: c.base, server: c.server}
	other.reached.Store(c.reached.Load())
	return other
}

// defaultClient keeps a connection for each of many workers, where the standard
// one keeps two.
var defaultClient = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 256,
			IdleConnTimeout:     90 * time.Second,
		},
	}
})

// URL returns the server's address.
func (c *Client) URL() string { return c.base.String() }

// Address returns the server's address in one spelling for all that mean it.
func (c *Client) Address() string {
	u := *c.base
	name := strings.ToLower(u.Hostname())
	if name == "localhost" || name == "::1" {
		name = "127.0.0.1"
	}
	u.Host = net.JoinHostPort(name, cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
	return u.String()
}

// Locate adds the server to what is known of a model that has no digest of its weights.
func (c *Client) Locate(info llm.Info) llm.Info {
	info.Address = c.Address()
	info.ServerID = cmp.Or(strings.TrimSpace(c.server.ID), fmt.Sprintf("%.6x", sha256.Sum256([]byte(info.Address))))
	return info
}

// Note tells the user, once, of something that the server or the model cannot do.
func (c *Client) Note(text string) {
	if _, told := c.noted.LoadOrStore(text, true); !told && c.server.OnNote != nil {
		c.server.OnNote(text)
	}
}

// A Reader takes in the body of a successful response. Its error is a temporary
// failure, unless it is a [StatusError] that says otherwise.
type Reader func(body []byte) error

// Describe asks for metadata: by GET, or by POST if there is a body.
func (c *Client) Describe(ctx context.Context, path string, body []byte, read Reader) error {
	const limit = 20 * time.Second // no model has to load or compute
	return c.retry(ctx, func() error { return c.send(ctx, limit, path, body, read) })
}

// Generate posts a request that a model answers, and returns how long its last try took.
func (c *Client) Generate(ctx context.Context, path string, body []byte, read Reader) (took time.Duration, err error) {
	next := c.server.Timeout
	grace := time.Duration(0)
	if !c.loaded.Load() {
		grace = max(2*next, 30*time.Second)
	}
	turn := c.turn.RLocker()
	err = c.retry(ctx, func() error {
		turn.Lock()
		defer turn.Unlock()
		start := time.Now()
		err := c.send(ctx, next+grace, path, body, read)
		switch took = time.Since(start); {
		case err == nil:
			c.loaded.Store(true)
		case errors.As(err, new(timeoutError)):
			// A call that was only slow would never end under the same limit.
			next, grace = 2*next, 0
		case Status(err).contextFull():
			c.Note("the server's context is too small for the requests that it runs at once, so some are sent again one at a time; give the server a larger context, or send fewer at once")
			turn = &c.turn
		}
		return err
	})
	return took, err
}

type fewTriesKey struct{}

// WithFewTries returns a context under which a request gets only the least number of tries.
func WithFewTries(ctx context.Context) context.Context {
	return context.WithValue(ctx, fewTriesKey{}, true)
}

type batchKey struct{}

// ForBatch returns a context under which a request that the server refuses gets only the least
// number of tries, because its caller can go on with smaller ones.
func ForBatch(ctx context.Context) context.Context {
	return context.WithValue(ctx, batchKey{}, true)
}

// fewTries reports whether a fault is not worth the whole retry time.
func fewTries(ctx context.Context, err error) bool {
	return ctx.Value(fewTriesKey{}) != nil || ctx.Value(batchKey{}) != nil && Status(err).Code != 0 ||
		errors.Is(err, ErrOtherModel) || errors.Is(err, ErrUnknownEnd)
}

// retry calls try until it succeeds, fails for good, or has failed for the retry time.
func (c *Client) retry(ctx context.Context, try func() error) error {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: c.server.RetryTime / 400, MaxInterval: c.server.RetryTime / 8,
		Multiplier: 2, RandomizationFactor: 0.3,
	}
	tries, deadline := 0, time.Time{}
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := try()
		switch tries++; {
		case err == nil:
			return nil, nil
		case ctx.Err() != nil:
			return nil, backoff.Permanent(ctx.Err())
		case !c.reached.Load() && unreachable(err):
			return nil, backoff.Permanent(fmt.Errorf("%w at %s (%w)", llm.ErrNoServer, c.URL(), err))
		case c.permanent(err) || c.server.RetryTime < 0:
			return nil, backoff.Permanent(fmt.Errorf("%s: %w", c.URL(), err))
		case tries == 1:
			deadline = time.Now().Add(c.server.RetryTime)
		case tries >= minTries && (time.Now().After(deadline) || fewTries(ctx, err)):
			return nil, backoff.Permanent(fmt.Errorf("%s still fails after %d tries: %w", c.URL(), tries, gaveUpError{err}))
		}
		if pause := Status(err).RetryAfter; pause > 0 {
			return nil, errkind.Errorf(&backoff.RetryAfterError{Duration: pause}, "%s: %w", c.URL(), err)
		}
		return nil, fmt.Errorf("%s: %w", c.URL(), err)
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(c.server.OnRetry))
	return err
}

// send makes one try.
func (c *Client) send(ctx context.Context, limit time.Duration, path string, body []byte, read Reader) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	data, err := c.exchange(ctx, path, body)
	switch {
	case err == nil:
		err = read(data)
	case ctx.Err() != nil:
		return timeoutError(limit)
	}
	var status *StatusError
	if errors.As(err, &status) {
		status.Message = c.clean(status.Message)
	}
	return err
}

func (c *Client) exchange(ctx context.Context, path string, body []byte) ([]byte, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "prompttune")
	if c.server.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.server.Key)
	}
	resp, err := c.server.HTTPClient.Do(req)
	if err != nil {
		return nil, networkError{err}
	}
	defer resp.Body.Close()
	c.reached.Store(true)
	if resp.StatusCode != http.StatusOK {
		data, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status says enough
		return nil, statusError(resp, data)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, networkError{err}
	case len(data) > maxBody:
		return nil, errTooLarge
	}
	return data, nil
}

// clean makes a server's message fit to show and to store: one short line, without the key.
func (c *Client) clean(message string) string {
	if c.server.Key != "" {
		message = strings.ReplaceAll(message, c.server.Key, "[key]")
	}
	const limit = 600
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > limit {
		return strings.ToValidUTF8(message[:limit], "") + "…"
	}
	return message
}
