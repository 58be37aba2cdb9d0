package catalog_test

import (
	"context"
	"embed"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/versions/archive"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// These are a catalog of format 1 with made-up contents, and its export. Every
// release must open both, so they are never written again.
//
//go:embed testdata/format1.db testdata/format1.json
var fixtures embed.FS

func TestFormat1StillOpens(t *testing.T) {
	ctx := t.Context()
	path := filepath.Join(t.TempDir(), "prompts.db")
	equal(t, os.WriteFile(path, must(fixtures.ReadFile("testdata/format1.db")), 0o600), nil)
	exported := must(archive.Unmarshal(must(fixtures.ReadFile("testdata/format1.json"))))
	embedded, readOnly := must(catalog.OpenFS(ctx, fixtures, "testdata/format1.db")), must(catalog.OpenReadOnly(ctx, path))
	writable := must(catalog.Open(ctx, path))
	imported, _ := newCatalog(t)
	must(imported.Import(ctx, exported, catalog.ImportOptions{}))
	for _, cat := range []*catalog.Catalog{embedded, readOnly, writable} {
		defer cat.Close()
		equal(t, must(cat.Export(ctx)), must(imported.Export(ctx)))
	}

	equal(t, must(writable.Import(ctx, exported, catalog.ImportOptions{})).Present, 4)
	equal(t, must(writable.Rollback(ctx, "tickets", "", "production")).To, 1)
	equal(t, add(t, writable, catalog.Version{Name: "bookings", Model: "/models/Qwen2.5-0.5B.gguf"}).Number, 3)
}

func TestFormat1PromptsStillAnswerTheSame(t *testing.T) {
	ctx := t.Context()
	cat := must(catalog.OpenFS(ctx, fixtures, "testdata/format1.db"))
	defer cat.Close()
	var asked []llm.Request
	scripted := llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		asked = append(asked, req)
		top := []llm.Token{{Text: "null", Logprob: -1}, {Text: " Bug", Logprob: -2}, {Text: "billing", Logprob: -3}, {Text: "x", Logprob: -4}}
		return llm.Reply{Text: `"Friday"`, Tokens: []llm.Token{{Top: top}}}, nil
	})

	answer := must(must(cat.Get(ctx, "tickets@4", "")).Prompt.Run(ctx, scripted, prompt.Values{"content": "refund"}))
	equal(t, asked[0].Messages[1].Content, "Where is my refund?")
	// "refund" has six features: itself, and five runs of four characters.
	billing, bug := 0.25+1*1-0.5*2+2/math.Sqrt(6)+0.5, 1.0*2
	if want := 1 / (1 + math.Exp(billing-bug)); answer.Label != "bug" || math.Abs(*answer.Confidence-want) > 1e-9 {
		t.Errorf("got %s at %v, want bug at %v", answer.Label, *answer.Confidence, want)
	}

	answer = must(must(cat.Get(ctx, "bookings", "")).Prompt.Run(ctx, scripted, prompt.Values{"subject": "Table", "body": "in Rome"}))
	equal(t, string(asked[1].Schema), `{"enum":["Rome","Rome\nTable","Table"]}`)
	equal(t, answer.Fields, map[string]string{"city": "", "day": "Friday", "guests": "Friday"})
}
