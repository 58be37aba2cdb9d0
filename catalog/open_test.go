package catalog_test

import (
	"os"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/prompttune/prompttune/catalog"
)

func readFile(t testing.TB, path string) string {
	t.Helper()
	return string(must(os.ReadFile(path)))
}

func TestOpenFS(t *testing.T) {
	ctx := t.Context()
	cat, path := newCatalog(t)
	addTexts(t, cat, "n", "a", "b")
	const name = "data/my prompts?.db"
	fsys := fstest.MapFS{name: {Data: []byte(readFile(t, path))}}
	embedded := must(catalog.OpenFS(ctx, fsys, name))
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			equal(t, must(embedded.Get(ctx, "n", "")).Prompt.Text, "b")
			equal(t, len(must(embedded.History(ctx, "n", ""))), 2)
		})
	}
	wg.Wait()
	_, _, err := embedded.Add(ctx, version("n", "c"))
	wantError(t, err, catalog.ErrReadOnly, "opened read-only")
	equal(t, embedded.Close(), nil)
	_, err = catalog.OpenFS(ctx, fsys, "missing.db")
	wantError(t, err, catalog.ErrNoCatalog, "missing.db")
}
