package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
)

// The tests of this package hold both clients to one contract.

type client interface {
	llm.Model
	llm.Provider
	Abilities() llm.Abilities
	Info(context.Context) (llm.Info, error)
}

type opener func(name string, server llm.Server) (client, error)

var clients = map[string]opener{
	"ollama": func(name string, server llm.Server) (client, error) { return ollama.New(name, server) },
	"openai": func(name string, server llm.Server) (client, error) { return openai.New(name, server) },
}

// A rig is a scripted server, a client of it, and what the client has told its user.
type rig struct {
	*testing.T
	*llmtest.Server
	open   opener
	config llm.Server
	model  client

	mu     sync.Mutex
	pauses []time.Duration
	notes  []string
}

func eachClient(t *testing.T, script llmtest.Script, test func(*rig)) {
	for name, open := range clients {
		t.Run(name, func(t *testing.T) {
			r := &rig{T: t, Server: llmtest.New(t, script), open: open}
			r.config = llm.Server{
				Host: r.URL, RetryTime: 100 * time.Millisecond,
				OnRetry: func(_ error, pause time.Duration) { r.mu.Lock(); r.pauses = append(r.pauses, pause); r.mu.Unlock() },
				OnNote:  func(note string) { r.mu.Lock(); r.notes = append(r.notes, note); r.mu.Unlock() },
			}
			r.connect(llmtest.DefaultModel)
			test(r)
		})
	}
}

// connect replaces the client, after a change to config.
func (r *rig) connect(name string) {
	var err error
	if r.model, err = r.open(name, r.config); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) generate(req llm.Request) llm.Reply {
	r.Helper()
	reply, err := r.model.Generate(r.Context(), req)
	if err != nil {
		r.Fatal(err)
	}
	return reply
}

func (r *rig) wantCalls(n int) {
	r.Helper()
	if got := len(r.Calls()); got != n {
		r.Errorf("the server got %d calls, want %d", got, n)
	}
}

func (r *rig) wantOneNote(part string) {
	r.Helper()
	if len(r.notes) != 1 || !strings.Contains(r.notes[0], part) {
		r.Errorf("notes = %q, want one about %q", r.notes, part)
	}
}

func question(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.RoleUser, Content: text}}, MaxTokens: 8}
}

func TestRequestAndReplyArriveWhole(t *testing.T) {
	call := llm.ToolCall{ID: "c1", Name: "lookup", Arguments: json.RawMessage(`{"z":1,"a":"x"}`)}
	req := llm.Request{
		Messages: []llm.Message{
			{Role: llm.RoleSystem, Content: "Sort <b>café</b> \"text\"\n"},
			{Role: llm.RoleUser, Content: ""},
			{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{call}},
			{Role: llm.RoleTool, Content: "42", ResultOf: &llm.ToolCall{ID: "c1"}},
		},
		Schema:    json.RawMessage(`{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"string"}}}`),
		Tools:     []llm.Tool{{Name: "lookup", Description: "Finds it.", Parameters: json.RawMessage(`{"type":"object","properties":{"z":{"type":"integer"}}}`)}},
		MaxTokens: 5, Temperature: 0.5, Seed: 7, TopLogprobs: 2,
	}
	want := llm.Reply{
		Text: `{"z"`, Finish: llm.Cut, ToolCalls: []llm.ToolCall{call}, PromptTokens: 30, ReplyTokens: 5,
		Tokens: []llm.Token{{Text: "{", Logprob: -0.5, Top: []llm.Token{{Text: "{", Logprob: -0.5}, {Text: "[", Logprob: -2}}}},
	}
	eachClient(t, func(llm.Request) llm.Reply { return want }, func(r *rig) {
		if diff := cmp.Diff(want, r.generate(req), cmpopts.IgnoreFields(llm.Reply{}, "Duration")); diff != "" {
			r.Errorf("reply (-want +got):\n%s", diff)
		}
		if diff := cmp.Diff(req, r.Calls()[0].Request, cmpopts.IgnoreFields(llm.Request{}, "ContextSize")); diff != "" {
			r.Errorf("request (-want +got):\n%s", diff)
		}
	})
}

func TestReplyIsAlwaysLimited(t *testing.T) {
	eachClient(t, llmtest.Say("a"), func(r *rig) {
		r.generate(llm.Request{Messages: question("q").Messages})
		if got := r.Calls()[0].Request.MaxTokens; got <= 0 {
			r.Errorf("the limit sent is %d", got)
		}
	})
}

func TestInfo(t *testing.T) {
	eachClient(t, llmtest.Say("a"), func(r *rig) {
		r.connect("TEST")
		before, err := r.model.Info(r.Context())
		if err != nil || before.Name != "test:latest" || before.Digest == "" || before.ContextSize != llmtest.ContextSize {
			r.Fatalf("Info = %+v, %v", before, err)
		}
		r.SetDigest("test", "another")
		if after, _ := r.model.Info(r.Context()); after.Digest == before.Digest {
			r.Error("the digest did not follow the model")
		}
		r.wantCalls(0)
	})
}

func TestUnknownModel(t *testing.T) {
	eachClient(t, llmtest.Say("a"), func(r *rig) {
		r.connect("other")
		if _, err := r.model.Info(r.Context()); !errors.Is(err, llm.ErrNoModel) || !strings.Contains(err.Error(), "it has test:latest") {
			r.Errorf("Info: %v", err)
		}
		before := len(r.Calls())
		if _, err := r.model.Generate(r.Context(), question("q")); !errors.Is(err, llm.ErrNoModel) {
			r.Errorf("Generate: %v", err)
		}
		r.wantCalls(before + 1)
	})
}

func TestNoServer(t *testing.T) {
	eachClient(t, llmtest.Say("a"), func(r *rig) {
		for _, host := range []string{r.URL + "/elsewhere", strings.Replace(r.URL, "http", "https", 1), r.URL} {
			if host == r.URL {
				r.Close()
			}
			r.config.Host = host
			r.connect("test")
			if _, err := r.model.Info(r.Context()); !errors.Is(err, llm.ErrNoServer) || len(r.pauses) > 0 {
				r.Errorf("%s: %v after %d retries", host, err, len(r.pauses))
			}
		}
	})
}

func TestKeyIsSentAndNeverShown(t *testing.T) {
	eachClient(t, llmtest.Say("a"), func(r *rig) {
		r.config.Key = "sk-secret\n"
		r.connect("test")
		r.Fail(llmtest.Status(401, "Incorrect API key provided: sk-secret"))
		_, err := r.model.Generate(r.Context(), question("q"))
		if !errors.Is(err, llm.ErrDenied) || strings.Contains(err.Error(), "secret") {
			r.Errorf("error: %v", err)
		}
		if got := r.Calls()[0].Header.Get("Authorization"); got != "Bearer sk-secret" {
			r.Errorf("Authorization: %q", got)
		}
	})
}

func TestIgnoredSchemaIsNoted(t *testing.T) {
	eachClient(t, llmtest.Say("It is billing."), func(r *rig) {
		req := question("q")
		req.Schema = json.RawMessage(`{"enum":["billing"]}`)
		r.generate(req)
		if got := r.generate(req).Text; got != "It is billing." {
			r.Errorf("text = %q", got)
		}
		r.wantOneNote("format")
	})
}

func BenchmarkGenerate(b *testing.B) {
	for name, open := range clients {
		b.Run(name, func(b *testing.B) {
			model, err := open(llmtest.DefaultModel, llm.Server{Host: llmtest.New(b, llmtest.Say("a")).URL})
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := model.Generate(b.Context(), question("q")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
