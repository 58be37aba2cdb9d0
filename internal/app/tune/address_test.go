package tune_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
)

func TestOneServersRepliesDoNotStandInForAnothers(t *testing.T) {
	a := app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}
	calls := func(server *llmtest.Server, host string) int {
		req, before := tuneRequest("north", host), len(server.Calls())
		req.Name, req.Models.Task.API, req.Search.Classic, req.Search.MaxIterations = "n", spec.APIOpenAI, true, 1
		if _, err := tune.Run(t.Context(), a, req); err != nil {
			t.Fatal(err)
		}
		return len(server.Calls()) - before
	}
	first, second := llmtest.New(t, firstLabel), llmtest.New(t, firstLabel)
	want := calls(first, first.URL)
	if got := calls(second, second.URL); got != want || got == 0 {
		t.Errorf("the second server got %d calls, and the first %d", got, want)
	}
	if got := calls(first, strings.Replace(first.URL, "127.0.0.1", "localhost", 1)+"/v1/"); got != 0 {
		t.Errorf("the first server got %d calls again", got)
	}
}
