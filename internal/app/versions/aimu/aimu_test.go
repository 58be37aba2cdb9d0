package aimu

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/text/template"
)

// sample was written by aimu 0.38.0.
const sample = "testdata/aimu-catalog.db"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// importTwice checks that every row of a file imports, once, and that the file stays as it is.
func importTwice(t *testing.T, path string, rows int) (get func(ref, model string) catalog.Version, warnings string) {
	t.Helper()
	before, err := os.ReadFile(path)
	check(t, err)
	cat, err := catalog.Open(t.Context(), filepath.Join(t.TempDir(), "prompts.db"))
	check(t, err)
	t.Cleanup(func() { cat.Close() })
	for _, want := range []int{rows, 0} {
		s, remarks, err := Read(t.Context(), path)
		check(t, err)
		report, err := cat.Import(t.Context(), s, catalog.ImportOptions{})
		check(t, err)
		equal(t, []int{len(report.Added), report.Scores}, []int{want, 0})
		warnings = strings.Join(append(remarks, ModelWarnings(s, nil)...), "\n")
	}
	after, err := os.ReadFile(path)
	check(t, err)
	equal(t, bytes.Equal(before, after), true)
	return func(ref, model string) catalog.Version {
		v, err := cat.Get(t.Context(), ref, model)
		check(t, err)
		return v
	}, warnings
}

func TestSample(t *testing.T) {
	get, warnings := importTwice(t, sample, 7)
	v := get("urgent@2", "llama3.2:3b")
	equal(t, v.Parent, catalog.ID{Name: "urgent", Model: "llama3.2:3b", Number: 1})
	equal(t, v.CreatedAt, time.Date(2026, 12, 25, 9, 18, 19, 178586000, time.UTC))
	equal(t, v.Score().ScoredOn, catalog.OnTraining)
	equal(t, v.Score().Metrics, map[string]float64{"accuracy": 0.5, "precision": 0.5, "recall": 1})
	equal(t, strings.HasSuffix(v.Request, "my card was stolen."), true)
	equal(t, get("reply-draft", "llama3.2:3b").Score(), nil)
	equal(t, get("reply-draft", "l").Score().Metric, "score")
	equal(t, template.Fill(get("order-fields", "").Prompt.Text, map[string]string{"content": "X"}),
		"Reply as {\"order\": {\"id\": \"A1\"}, \"city\": null}. Never write {content}.\nText: X")
	if !strings.Contains(warnings, "--map-model l=MODEL") || strings.Contains(warnings, "\n") {
		t.Errorf("warnings: %s", warnings)
	}
}

func TestEveryOddRowImports(t *testing.T) {
	data, err := os.ReadFile(sample)
	check(t, err)
	path := filepath.Join(t.TempDir(), "odd.db")
	check(t, os.WriteFile(path, data, 0o600))
	db, err := sql.Open("sqlite", path)
	check(t, err)
	_, err = db.Exec(`DELETE FROM prompts; INSERT INTO prompts (id, parent_id, name, prompt, model_id, version, metrics, created_at) VALUES
		(1, NULL, 'n', 'first', 'Phi3', 1, '{"accuracy": NaN, "f1": 0.5, "note": "NaN", "by": {"a": 1, "b": -Infinity}}', '2026-01-02 03:04:05'),
		(2, NULL, 'n', 'again', 'phi3:latest', 1, '{broken', 'yesterday'),
		(3, 2, 'n', '{"not": "a format"} {content}', 'phi3', 7, 5, NULL),
		(4, 99, 'me@work', 'same', NULL, NULL, NULL, NULL),
		(5, 5, 'me@work', 'same', NULL, NULL, NULL, NULL),
		(6, 1, '', CAST(x'ff' AS TEXT), '', -3, 'NaN', NULL)`)
	check(t, err)
	check(t, db.Close())

	get, warnings := importTwice(t, path, 6)
	equal(t, get("n@1", "").Score().Metrics, map[string]float64{"f1": 0.5, "by_a": 1})
	equal(t, get("n@2", "").Prompt.Text, "again")
	equal(t, get("n@7", "").Parent.Number, 2)
	equal(t, get("n@7", "").Prompt.Text, `{"not": "a format"} {content}`)
	equal(t, get("me-work@2", "unknown").Parent, catalog.ID{})
	equal(t, get("unnamed", "").Parent.Ref(), "n@1")
	for _, want := range []string{"row 2: its version", "row 2: its metrics", "row 3: its text", "row 4: its parent", "--map-model unknown="} {
		if !strings.Contains(warnings, want) {
			t.Errorf("no %q in:\n%s", want, warnings)
		}
	}
}

// The wanted texts are what Python gives for format.format(content="X").
func TestFormatStrings(t *testing.T) {
	for format, want := range map[string]string{
		"{content}{content!s}":   "XX",
		"{{content}}":            "{content}",
		"{{{content}}}":          "{X}",
		"{{{{content}}}}":        "{{content}}",
		"{{{{{content}}}}}":      "{{X}}",
		`\{{content}} {content}`: `\{content} X`,
		"{{{content}":            "{X",
		"{content}}}":            "X}",
	} {
		text, ok := fromFormatString(format)
		if got := template.Fill(text, map[string]string{"content": "X"}); !ok || got != want {
			t.Errorf("%q became %q, which gives %q; want %q", format, text, got, want)
		}
	}
}

func FuzzALiteralTextStaysLiteral(f *testing.F) {
	f.Add(`{"a": {content}} \{{content}}`)
	f.Fuzz(func(t *testing.T, literal string) {
		text, ok := fromFormatString(strings.NewReplacer("{", "{{", "}", "}}").Replace(literal))
		if got := template.Fill(text, map[string]string{"content": "X"}); !ok || got != literal {
			t.Errorf("%q gives %q", literal, got)
		}
	})
}
