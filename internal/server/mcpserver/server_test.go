package mcpserver

import (
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// connect serves a catalog that holds one prompt, which asks for its two fields in turn.
func connect(t *testing.T, readOnly bool) *mcp.ClientSession {
	svc := service.New(service.Config{App: app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}})
	p := prompt.Prompt{Text: "Extract.", Fields: []prompt.Field{{Name: "city"}, {Name: "date"}}, Enforce: true, PerField: true}
	if _, _, err := svc.Add(t.Context(), catalog.Version{Name: "trips", Model: "m", Prompt: p}); err != nil {
		t.Fatal(err)
	}
	svc.ReadOnly = readOnly
	return serve(t, svc)
}

func serve(t *testing.T, svc *service.Service) *mcp.ClientSession {
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	ended := make(chan error, 1)
	go func() { ended <- Serve(t.Context(), svc, "test", fromClient, toClient) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close(); <-ended; svc.Close() })
	return session
}

func store(t *testing.T, session *mcp.ClientSession, arguments map[string]any) string {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "store_prompt_version", Arguments: arguments})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func TestStore(t *testing.T) {
	session := connect(t, false)
	for _, test := range []struct {
		arguments map[string]any
		want      string
	}{
		{map[string]any{"name": "a@b", "model": "m", "text": "x"}, "has an @"},
		{map[string]any{"name": "trips", "text": " "}, "the text is empty"},
		{map[string]any{"name": "new", "text": "x"}, "which model"},
		{map[string]any{"name": "trips", "text": "x", "inputs": []string{"a", "a"}}, "distinct names"},
		{map[string]any{"name": "trips", "text": "x", "from": "trips@9"}, "no version 9"},
		{map[string]any{"name": "trips", "text": "x", "from": "trips"}, `"version":2`},
		{map[string]any{"name": "trips", "text": "x", "from": "trips"}, `"added":false`},
		{map[string]any{"name": "trips", "text": "y"}, "the text alone"},
	} {
		if got := store(t, session, test.arguments); !strings.Contains(got, test.want) {
			t.Errorf("%v gave %s, want %s", test.arguments, got, test.want)
		}
	}
}

func TestReadOnlyHasNoToolThatStores(t *testing.T) {
	if got := store(t, connect(t, true), map[string]any{"name": "trips", "text": "x"}); !strings.Contains(got, "unknown tool") {
		t.Error(got)
	}
}

func TestAPromptOfSeveralRequestsIsOneConversation(t *testing.T) {
	session := connect(t, true)
	got, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "trips", Arguments: prompt.Values{"content": "Oslo on Monday"}})
	for _, want := range []string{"city", "date", "Oslo on Monday", "run_prompt"} {
		if !strings.Contains(value.JSON(got), want) {
			t.Errorf("no %s in %s (error %v)", want, value.JSON(got), err)
		}
	}
	if _, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "trips"}); err == nil || !strings.Contains(err.Error(), `"content"`) {
		t.Errorf("with no argument, the error is %v", err)
	}
}

func TestRunSendsAConversationAsTurns(t *testing.T) {
	model, servers := llmtest.New(t, llmtest.Say("Friday"), "m"), spec.DefaultModels
	servers.Task.Host = model.URL
	session := serve(t, service.New(service.Config{App: app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}, Servers: servers}))
	store(t, session, map[string]any{"name": "help", "model": "m", "text": "Be brief."})
	turns := `[{"role":"user","content":"Where is it?"},{"role":"assistant","content":"On its way."},{"role":"user","content":"Until when?"}]`
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "run_prompt", Arguments: json.RawMessage(`{"ref":"help","messages":` + turns + `}`)})
	if err != nil || result.IsError || !strings.Contains(value.JSON(result), "Friday") {
		t.Fatalf("got %s, %v", value.JSON(result), err)
	}
	if sent, want := value.JSON(model.Calls()[0].Request.Messages), `[{"role":"system","content":"Be brief."},`+turns[1:]; sent != want {
		t.Errorf("sent %s, want %s", sent, want)
	}
}

func TestCallsPipedInAreAnsweredAfterTheInputEnds(t *testing.T) {
	svc := service.New(service.Config{App: app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}})
	defer svc.Close()
	const calls = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"store_prompt_version","arguments":{"name":"n","model":"m","text":"x"}}}
`
	var out strings.Builder
	if err := Serve(t.Context(), svc, "test", strings.NewReader(calls), &out); err != nil || !strings.Contains(out.String(), `\"added\":true`) {
		t.Errorf("got %v and:\n%s", err, &out)
	}
}

func TestAMalformedLineEndsTheSessionOnceEarlierCallsAreAnswered(t *testing.T) {
	svc := service.New(service.Config{App: app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}})
	defer svc.Close()
	for _, line := range []string{`{"jsonrpc":`, `[]`, `{"a":1}`, `"` + strings.Repeat("x", 2*maxMessage) + `"`} {
		var out strings.Builder
		err := Serve(t.Context(), svc, "test", strings.NewReader(`{"jsonrpc":"2.0","id":7,"method":"ping"}`+"\n"+line+"\n"), &out)
		if err == nil || !strings.Contains(err.Error(), "not a JSON-RPC message or is over 4 MiB") || !strings.Contains(out.String(), `"id":7`) {
			t.Errorf("%.20s gave %v and:\n%s", line, err, &out)
		}
	}
}
