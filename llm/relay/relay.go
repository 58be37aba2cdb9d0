// Package relay sends another program's requests to a model server just as they are, with the
// patience of this module's own clients. It is here for the command's use, and is not promised to stay.
package relay

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// A Client sends requests to one server. It is safe for concurrent use.
type Client struct{ client *transport.Client }

// New returns a client whose paths count from base. The server's Host is not used.
func New(base string, server llm.Server) (*Client, error) {
	address, err := url.Parse(base)
	if err != nil {
		return nil, err
	}
	client, err := transport.New(address, server)
	return &Client{client}, err
}

// A Refusal is a server's answer that this one request cannot be met, as when it is too long.
type Refusal struct {
	Status        int
	Code, Message string
}

func (r *Refusal) Error() string { return r.Message }

// Post sends a request until read accepts the body of a response, and returns how long the last try took.
// An error is a [*Refusal], or else means that the server is broken.
func (c *Client) Post(ctx context.Context, path string, body []byte, read func(body []byte) error) (time.Duration, error) {
	took, err := c.client.Generate(ctx, path, body, read)
	if e := transport.Status(err); e.Invalid() || e.TooLong() || e.Filtered() || e.Garbled() || e.Unparsed() || e.Code == http.StatusNotImplemented {
		return took, &Refusal{e.Code, e.Kind, e.Message}
	}
	return took, err
}
