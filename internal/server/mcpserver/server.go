// Package mcpserver offers a catalog over the Model Context Protocol: as tools,
// and as prompts whose arguments are their inputs.
package mcpserver

import (
	"context"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prompttune/prompttune/internal/server/service"
)

// maxMessage is the most bytes that one message from the client may hold.
const maxMessage = 4 << 20

const instructions = `A catalog of tuned prompts, each with numbered versions for one or more local models.
A ref is NAME for the newest version, NAME@NUMBER or NAME@TAG. The scores of a version hold for run_prompt,
which runs all of it on its own model; its text alone, on another model, will score differently.`

// Serve answers one client until its input or ctx ends. If svc is read-only, no tool stores.
func Serve(ctx context.Context, svc *service.Service, release string, in io.Reader, out io.Writer) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "prompttune", Version: release}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Prompts: &mcp.PromptCapabilities{ListChanged: true}},
	})
	offered := &prompts{svc: svc, server: server}
	server.AddReceivingMiddleware(offered.keepCurrent)
	tools{svc, offered}.addTo(server)
	err := server.Run(ctx, draining{&mcp.IOTransport{Reader: io.NopCloser(in), Writer: leftOpen{out}, MaxLineLength: maxMessage}})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the session ended, because the client left, or sent a line that is not a JSON-RPC message or is over %d MiB: %w", maxMessage>>20, err)
	}
	return nil
}

// leftOpen is a writer that its owner closes.
type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }
