// Package mcptools offers an MCP server's tools to the generator of package refine.
package mcptools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prompttune/prompttune/internal/app/spec/scorerspec"
	"github.com/prompttune/prompttune/internal/stderrtail"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner/refine"
)

// Options say how to run a server.
type Options struct {
	// Dir is the server's working directory.
	Dir string
	// Timeout limits the server's start, and each tool call.
	Timeout time.Duration
	// Version is the client's, which the server is told.
	Version string
}

// A Server is a running MCP server.
type Server struct {
	Tools   []refine.Tool
	session *mcp.ClientSession
	timeout time.Duration
}

// Start runs a command line, without a shell, as a server on its standard input
// and output, and lists its tools. The caller closes the server.
func Start(ctx context.Context, command string, opts Options) (*Server, error) {
	argv, err := scorerspec.SplitCommand(command)
	if err != nil {
		return nil, err
	}
	var stderr stderrtail.Writer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = opts.Dir, &stderr, time.Second
	server, err := connect(ctx, &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Second}, opts)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, stderr.Suffix())
	}
	return server, nil
}

func connect(ctx context.Context, transport mcp.Transport, opts Options) (*Server, error) {
	ctx, cancel := context.WithTimeout(ctx, opts.Timeout)
	defer cancel()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "prompttune", Version: opts.Version}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, fmt.Errorf("no MCP server answered: %w", err)
	}
	s := &Server{session: session, timeout: opts.Timeout}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("the server's tools cannot be listed: %w", err)
		}
		s.Tools = append(s.Tools, refine.Tool{
			Tool: llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: json.RawMessage(value.JSON(tool.InputSchema))},
			Call: func(ctx context.Context, arguments json.RawMessage) (string, error) {
				return s.call(ctx, tool.Name, arguments)
			},
		})
	}
	if len(s.Tools) == 0 {
		s.Close()
		return nil, errors.New("the server has no tools")
	}
	return s, nil
}

func (s *Server) call(ctx context.Context, name string, arguments json.RawMessage) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("the tool gave no result in %v", s.timeout)
	case err != nil:
		return "", err
	case result.IsError:
		return "", errors.New(cmp.Or(text(result), "the tool failed"))
	}
	return text(result), nil
}

// text returns what a model that reads only text can use of a result.
func text(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		part := "(content that is not text)"
		switch content := content.(type) {
		case *mcp.TextContent:
			part = content.Text
		case *mcp.ResourceLink:
			part = content.URI
		case *mcp.EmbeddedResource:
			if content.Resource != nil {
				part = cmp.Or(content.Resource.Text, part)
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		return value.JSON(result.StructuredContent)
	}
	return strings.Join(parts, "\n")
}

// Close stops the server.
func (s *Server) Close() error { return s.session.Close() }
