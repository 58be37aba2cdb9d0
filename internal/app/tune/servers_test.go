package tune_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/internal/text/value"
)

func TestARowThatTheServerFailsOnStopsNoRunAndIsNotCached(t *testing.T) {
	server, a := llmtest.New(t, firstLabel), app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}
	var poison []byte
	server.FailWhen(func(n int, call llmtest.Call) llmtest.Fault {
		if n == 1 {
			poison = []byte(call.Request.Messages[len(call.Request.Messages)-1].Content)
		}
		switch {
		case call.Request.Messages[0].Role == "system":
			return llmtest.Status(400, "System role not supported")
		case bytes.Contains(call.Body, poison[bytes.LastIndexByte(poison, '\n')+1:]):
			return llmtest.Status(500, "words that no client knows")
		}
		return nil
	})
	tune := func() string {
		req := tuneRequest("north", server.URL)
		req.Models.Task.API, req.Models.Concurrency, req.Models.RetryTime, req.Search.MaxIterations = spec.APIOpenAI, 1, time.Millisecond, 1
		result, err := tune.Run(t.Context(), a, req)
		if err != nil {
			t.Fatal(err)
		}
		return value.JSON(result)
	}
	report := tune()
	for _, want := range []string{"words that no client knows", "vLLM: follows schemas, takes no system message"} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q: %s", want, report)
		}
	}
	server.FailWhen(nil)
	before := len(server.Calls())
	tune()
	asked := 0
	for _, call := range server.Calls()[before:] {
		asked += bytes.Count(call.Body, poison)
	}
	if asked != 1 {
		t.Errorf("the mended server was asked for the row %d times", asked)
	}
}
