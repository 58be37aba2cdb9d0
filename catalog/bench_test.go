package catalog_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/prompt"
)

// largeCatalog holds so many versions of one name. Each has labels, two examples
// and a score; the one in the middle is tagged.
func largeCatalog(b testing.TB, versions int) (cat *catalog.Catalog, path string) {
	cat, path = newCatalog(b)
	v := version("tickets", strings.Repeat("Sort the support ticket by its cause. ", 6), catalog.Score{
		Metric: "accuracy", Value: 0.9, Interval: [2]float64{0.8, 0.95}, Rows: 120, ScoredOn: catalog.OnTest,
		Metrics: map[string]float64{"precision": 0.9, "recall": 0.8, "f1": 0.85},
	})
	v.Prompt.Labels = []prompt.Label{{Name: "billing"}, {Name: "bug"}}
	v.Prompt.Examples = []prompt.Example{
		{Input: prompt.Values{"content": "I was charged twice"}, Answer: "billing"},
		{Input: prompt.Values{"content": "The app crashes"}, Answer: "bug"},
	}
	add(b, cat, v)
	execSQL(b, path, fmt.Sprintf(`BEGIN;
		WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < %[1]d)
		INSERT INTO versions SELECT i, prompt_id, i, parent_name, parent_model, parent_number,
			move, message, task, run, step, created_at, hash, excerpt, examples, calibrated FROM n, versions WHERE id = 1;
		INSERT INTO bodies SELECT id, text, prompt, request FROM versions, bodies WHERE version_id = 1 AND id > 1;
		INSERT INTO scores SELECT v.id, v.id, scored_on, s.created_at, score, metrics FROM versions v, scores s WHERE s.id = 1 AND v.id > 1;
		UPDATE prompts SET last_number = %[1]d; COMMIT`, versions))
	must(cat.Tag(b.Context(), fmt.Sprint("tickets@", versions/2), model, "production"))
	return cat, path
}

// BenchmarkGetTagged sets Get beside a query for the same row's JSON, which decodes nothing.
func BenchmarkGetTagged(b *testing.B) {
	const bare = `SELECT b.prompt FROM prompts p JOIN tags t ON t.prompt_id = p.id
		JOIN versions v ON v.prompt_id = p.id AND v.number = t.number JOIN bodies b ON b.version_id = v.id
		WHERE p.name = ? AND p.model_key = ? AND t.tag = ?`
	for _, versions := range []int{100, 100_000} {
		cat, path := largeCatalog(b, versions)
		db := must(sql.Open("sqlite", path))
		defer db.Close()
		prepared := must(db.Prepare(bare))
		b.Run(fmt.Sprint(versions, "/Get"), func(b *testing.B) {
			for b.Loop() {
				must(cat.Get(b.Context(), "tickets@production", model))
			}
		})
		b.Run(fmt.Sprint(versions, "/SQL"), func(b *testing.B) {
			for b.Loop() {
				must("", db.QueryRowContext(b.Context(), bare, "tickets", model, "production").Scan(new(string)))
			}
		})
		b.Run(fmt.Sprint(versions, "/PreparedSQL"), func(b *testing.B) {
			for b.Loop() {
				must("", prepared.QueryRowContext(b.Context(), "tickets", model, "production").Scan(new(string)))
			}
		})
	}
}

func BenchmarkListings(b *testing.B) {
	cat, _ := largeCatalog(b, 10_000)
	b.Run("History", func(b *testing.B) {
		for b.Loop() {
			must(cat.History(b.Context(), "tickets", model))
		}
	})
	b.Run("Search", func(b *testing.B) {
		for b.Loop() {
			must(cat.List(b.Context(), "refund"))
		}
	})
}
