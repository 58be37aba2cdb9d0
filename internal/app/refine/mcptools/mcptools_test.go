package mcptools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestResults(t *testing.T) {
	type query struct {
		Want string `json:"want"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "get"}, func(ctx context.Context, _ *mcp.CallToolRequest, q query) (*mcp.CallToolResult, any, error) {
		switch q.Want {
		case "error":
			return nil, nil, errors.New("sold out")
		case "nothing":
			<-ctx.Done()
		case "object":
			return nil, map[string]int{"price": 5}, nil
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "a cup"}, &mcp.ImageContent{Data: []byte{1}}}}, nil, nil
	})
	ours, theirs := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), theirs, nil); err != nil {
		t.Fatal(err)
	}
	s, err := connect(t.Context(), ours, Options{Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if schema := string(s.Tools[0].Parameters); !strings.Contains(schema, `"want"`) {
		t.Errorf("the schema is %s", schema)
	}
	for _, tt := range [][2]string{
		{"mixed", "a cup\n(content that is not text)|<nil>"},
		{"object", `{"price":5}|<nil>`},
		{"error", "|sold out"},
		{"nothing", "|the tool gave no result in 20ms"},
	} {
		if tt[0] == "nothing" {
			s.timeout = 20 * time.Millisecond
		}
		text, err := s.Tools[0].Call(t.Context(), json.RawMessage(`{"want": "`+tt[0]+`"}`))
		if got := fmt.Sprintf("%s|%v", text, err); got != tt[1] {
			t.Errorf("%s gave %q, want %q", tt[0], got, tt[1])
		}
	}
}
