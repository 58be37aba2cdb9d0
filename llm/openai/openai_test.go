package openai_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/openai"
)

var request = llm.Request{
	Messages: []llm.Message{{Role: llm.RoleUser, Content: "Is Paris in France?"}},
	Schema:   json.RawMessage(`{"type":"boolean"}`), MaxTokens: 4, TopLogprobs: 20,
}

func Example() {
	server := llmtest.Start(llmtest.Say("true"), "qwen") // stands in for llama-server
	defer server.Close()

	model, err := openai.New("qwen", llm.Server{Host: server.URL + "/v1"})
	if err != nil {
		log.Fatal(err)
	}
	reply, err := model.Generate(context.Background(), llm.Request{
		Messages: []llm.Message{{Role: llm.RoleUser, Content: "Is Paris in France?"}},
	})
	fmt.Println(reply.Text, err)
	// Output: true <nil>
}

func connect(t *testing.T, name string, server llm.Server) *openai.Model {
	model, err := openai.New(name, server)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestRefusedMembersAreLeftOutOnce(t *testing.T) {
	refusals := map[string]string{
		"repeat_penalty":       "Unrecognized request argument supplied: repeat_penalty",
		"chat_template_kwargs": "Unknown parameter: 'chat_template_kwargs'.",
		"reasoning_effort":     "Reasoning is mandatory for this model",
		"response_format":      "This response_format type is unavailable now",
		"max_tokens":           "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
	}
	server := llmtest.New(t, llmtest.Say("true"))
	server.FailWhen(func(_ int, call llmtest.Call) llmtest.Fault {
		for member, message := range refusals {
			if strings.Contains(string(call.Body), `"`+member+`"`) {
				return llmtest.Status(400, message)
			}
		}
		return nil
	})
	model := connect(t, "test", llm.Server{Host: server.URL})
	for range 2 {
		if reply, err := model.Generate(t.Context(), request); err != nil || reply.Text != "true" {
			t.Fatalf("got %+v, %v", reply, err)
		}
	}
	calls := server.Calls()
	if last := string(calls[len(calls)-1].Body); len(calls) != len(refusals)+2 || !strings.Contains(last, `"max_completion_tokens":4`) {
		t.Errorf("%d calls, the last %s", len(calls), last)
	}
}

func TestSlotsThatShareAContextTakeTurns(t *testing.T) {
	server := llmtest.New(t, llmtest.Say("unused"))
	var busy atomic.Int32
	server.FailWhen(func(n int, _ llmtest.Call) llmtest.Fault {
		defer busy.Add(-1)
		if busy.Add(1) > 1 || n == 1 {
			return llmtest.Status(500, "Context size has been exceeded.")
		}
		time.Sleep(5 * time.Millisecond)
		return llmtest.Raw(200, `{"choices":[{"message":{"content":"true"},"finish_reason":"stop"}]}`)
	})
	var retries atomic.Int32
	model := connect(t, "test", llm.Server{Host: server.URL, RetryTime: time.Second, OnRetry: func(error, time.Duration) { retries.Add(1) }})
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			if reply, err := model.Generate(t.Context(), request); err != nil || reply.Text != "true" {
				t.Errorf("got %+v, %v", reply, err)
			}
		})
	}
	workers.Wait()
	if n := retries.Load(); n > 8 {
		t.Errorf("%d retries: a request that had the server to itself cannot have failed", n)
	}
}

// lister starts a server that lists one model, with a creation time that rises at each call.
func lister(t *testing.T, entry string) string {
	var clock atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data":[{"created":%d,%s}]}`, clock.Add(1), entry)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestLlamaServerNamesItsFile(t *testing.T) {
	server := llm.Server{Host: lister(t, `"id":"/models/Smol-Q8.gguf","owned_by":"llamacpp","meta":{"n_ctx":2048,"size":1}`)}
	want, err := connect(t, "/models/Smol-Q8.gguf", server).Info(t.Context())
	if err != nil || want.ContextSize != 2048 {
		t.Fatalf("got %+v, %v", want, err)
	}
	if got, err := connect(t, "smol-q8", server).Info(t.Context()); err != nil || got != want {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
	if got, err := connect(t, "llama3.2", server).Info(t.Context()); err != nil || got != want {
		t.Errorf("under another name, got %+v, %v, want %+v", got, err, want)
	}
}

func TestOllamaBehindThisAPIIsNoted(t *testing.T) {
	var notes []string
	server := llm.Server{Host: lister(t, `"id":"m:latest","owned_by":"library"`), OnNote: func(note string) { notes = append(notes, note) }}
	if _, err := connect(t, "m", server).Info(t.Context()); err != nil || len(notes) != 1 {
		t.Errorf("notes = %q, error %v", notes, err)
	}
}

func TestDurationIsTheServersOwnWhereItGivesOne(t *testing.T) {
	server := llmtest.New(t, llmtest.Say("unused"))
	server.Fail(llmtest.Raw(200, `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}],"timings":{"prompt_ms":1500,"predicted_ms":500}}`))
	model := connect(t, "test", llm.Server{Host: server.URL})
	reply, err := model.Generate(t.Context(), llm.Request{Messages: []llm.Message{{Role: llm.RoleUser, Content: "Hello"}}})
	if err != nil || reply.Duration != 2*time.Second {
		t.Errorf("got %v, %v", reply.Duration, err)
	}
}

func TestRefusalOfLogprobsIsNotRemembered(t *testing.T) {
	server := llmtest.New(t, llmtest.Say("true"))
	server.Fail(llmtest.Status(400, "logprobs is not supported"))
	model := connect(t, "test", llm.Server{Host: server.URL})
	for range 2 {
		if _, err := model.Generate(t.Context(), request); err != nil {
			t.Fatal(err)
		}
	}
	if calls := server.Calls(); len(calls) != 3 || calls[1].Request.TopLogprobs != 0 || calls[2].Request.TopLogprobs != 20 {
		t.Errorf("calls = %+v", calls)
	}
}

func TestListedSpellingIsSentWithoutACallToInfo(t *testing.T) {
	server := llmtest.New(t, llmtest.Say("true"))
	if _, err := connect(t, "TEST", llm.Server{Host: server.URL}).Generate(t.Context(), request); err != nil || server.Calls()[0].Model != "test:latest" {
		t.Errorf("sent %q, %v", server.Calls()[0].Model, err)
	}
}
