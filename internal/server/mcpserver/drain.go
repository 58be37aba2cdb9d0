package mcpserver

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainTime limits the wait, since a client that has left may never read the answers.
const drainTime = 30 * time.Second

// draining answers the calls that it has read before the session ends, so that
// requests can be piped in. The SDK drops them when the input ends.
type draining struct{ mcp.Transport }

func (t draining) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	return &drainingConn{Connection: conn, closed: make(chan struct{})}, err
}

type drainingConn struct {
	mcp.Connection
	inHand sync.Map // a channel for each call's ID, closed once it is answered

	closed  chan struct{}
	closing sync.Once
}

func (c *drainingConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	// A subscription is answered only when the session ends.
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() && req.Method != "subscriptions/listen" {
		c.inHand.LoadOrStore(req.ID, make(chan struct{}))
	}
	if err != nil {
		c.drain(ctx)
	}
	return msg, err
}

func (c *drainingConn) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	for _, answered := range c.inHand.Range {
		select {
		case <-answered.(chan struct{}):
		case <-c.closed:
		case <-ctx.Done():
		}
	}
}

func (c *drainingConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	err := c.Connection.Write(ctx, msg)
	if resp, ok := msg.(*jsonrpc.Response); ok {
		if answered, ok := c.inHand.LoadAndDelete(resp.ID); ok {
			close(answered.(chan struct{}))
		}
	}
	return err
}

func (c *drainingConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Connection.Close()
}
