package tune_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/prompt"
)

// meaning is the label that the embedding model sees in a text, and that its words do not show.
func meaning(text string) int { return int(sha256.Sum256([]byte(text))[0] % 2) }

// withEmbedder returns a server whose embedding model gives zeros for the text "123".
func withEmbedder(t *testing.T) (*llmtest.Server, spec.Models) {
	server := llmtest.New(t, firstLabel)
	server.SetEmbedder("mini", func(text string) []float32 {
		vector := make([]float32, 2)
		if text != "123" {
			vector[meaning(text)] = 1
		}
		return vector
	})
	settings := spec.DefaultModels
	settings.Task.Host, settings.Task.API = server.URL, spec.APIOpenAI
	return server, settings
}

func tunedWithEmbedder(t *testing.T, server spec.Models) (app.App, catalog.Version) {
	a, req := app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}, tuneRequest("north", server.Task.Host)
	csv := "text,label\n"
	for i := range 80 {
		text := fmt.Sprintf("w%x w%x", i*7919, i*104729)
		csv += text + "," + []string{"billing", "login"}[meaning(text)] + "\n"
	}
	req.Models.Task.Host, req.Models.Task.API, req.Models.Embedder.Name, req.Data.Reader = server.Task.Host, server.Task.API, "mini", strings.NewReader(csv)
	result, err := tune.Run(t.Context(), a, req)
	if err != nil {
		t.Fatal(err)
	}
	v, err := a.Version(t.Context(), result.Name, "")
	if err != nil {
		t.Fatal(err)
	}
	return a, v
}

func TestAnEmbedderWithNoDigestIsKnownByItsServer(t *testing.T) {
	_, first := withEmbedder(t)
	_, second := withEmbedder(t)
	a, v := tunedWithEmbedder(t, first)
	input := prompt.Values{prompt.Content: "north"}
	_, err := answer.One(t.Context(), a, v, second, input)
	if !errors.Is(err, prompt.ErrOtherModel) {
		t.Fatalf("on another server: %v", err)
	}
	moved, id := a, regexp.MustCompile(`SERVER_ID=(\w+)`).FindStringSubmatch(err.Error())[1]
	moved.Defaults = func(string, string) app.ServerDefaults { return app.ServerDefaults{ID: id} }
	if _, err := answer.One(t.Context(), moved, v, second, input); err != nil {
		t.Errorf("with the ID that the error gave: %v", err)
	}
	for i := range v.Prompt.Sources {
		v.Prompt.Sources[i].ServerID = ""
	}
	if _, err := answer.One(t.Context(), a, v, second, input); err != nil {
		t.Errorf("a version that recorded no server: %v", err)
	}
}

func TestARowWithNoVectorOrThatAFilterRefusesIsUnusable(t *testing.T) {
	server, settings := withEmbedder(t)
	a, v := tunedWithEmbedder(t, settings)
	if answer, err := answer.One(t.Context(), a, v, settings, prompt.Values{prompt.Content: "123"}); !errors.Is(err, prompt.ErrUnusable) || !strings.Contains(answer.Problem, "zeros") {
		t.Errorf("got %+v, %v", answer, err)
	}
	server.Fail(llmtest.Status(400, "The content policy stopped this request."))
	v.Prompt = prompt.Prompt{Text: "Route it."}
	if answer, err := answer.One(t.Context(), a, v, settings, prompt.Values{prompt.Content: "x"}); !errors.Is(err, prompt.ErrUnusable) || !strings.Contains(answer.Problem, "filter") {
		t.Errorf("got %+v, %v", answer, err)
	}
}
