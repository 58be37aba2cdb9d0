package cli

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
)

// TestShopServer is the MCP server that TestRefineWithTools starts. Its one
// argument is a file to which each call of its tool adds a byte.
func TestShopServer(t *testing.T) {
	if flag.NArg() != 1 {
		t.Skip("runs only as a child process")
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	for _, name := range []string{"price", "order"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in struct{ Item string }) (*mcp.CallToolResult, any, error) {
			tally, _ := os.ReadFile(flag.Arg(0)) // not there before the first call
			result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Item + ": $19"}}}
			return result, nil, os.WriteFile(flag.Arg(0), append(tally, '.'), 0o600)
		})
	}
	if err := server.Run(t.Context(), &mcp.StdioTransport{}); err != nil {
		t.Fatal(err)
	}
}

func TestRefineWithTools(t *testing.T) {
	server := llmtest.New(t, func(req llm.Request) llm.Reply {
		switch last := req.Messages[len(req.Messages)-1]; {
		case len(req.Messages) == 2:
			return llm.Reply{ToolCalls: []llm.ToolCall{{Name: "price", Arguments: json.RawMessage(`{"Item":"flask"}`)}}}
		case last.Role == llm.RoleTool:
			return llm.Reply{Text: "Our fine " + last.Content}
		}
		return llm.Reply{Text: req.Messages[3].Content}
	})
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	tally := filepath.Join(dir, "tally")
	env := map[string]string{"OLLAMA_HOST": server.URL, "PROMPTTUNE_CATALOG": filepath.Join(dir, "prompts.db"), "XDG_STATE_HOME": dir}
	run := func(wantCode int, wantDraft string, args ...string) {
		t.Helper()
		var stdout, stderr strings.Builder
		a := newConsole(nil, &stdout, &stderr, func(name string) string { return env[name] })
		if code := execute(t.Context(), a, args); code != wantCode || stdout.String() != wantDraft+"\n" {
			t.Fatalf("exit %d with %q, want %d with %q\n%s", code, &stdout, wantCode, wantDraft, &stderr)
		}
	}
	run(exitGate, "Our fine flask: $19", "refine", "Label the flask", "--model", "test", "--scorer", "max-words:2", "--max-iterations", "1",
		"--mcp", `"`+self+`" -test.run=TestShopServer "`+tally+`"`, "--tools", "price")
	run(0, "flask: $19", "resume", "refine", "--feedback", "Shorter.")

	if tools := server.Calls()[0].Request.Tools; len(tools) != 1 || tools[0].Name != "price" {
		t.Errorf("the model was offered %v, want price alone", tools)
	}
	if calls, _ := os.ReadFile(tally); len(calls) != 1 {
		t.Errorf("the tool ran %d times, want once in all", len(calls))
	}
}
