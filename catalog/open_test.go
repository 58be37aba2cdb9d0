package catalog_test

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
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

// execSQL changes a file behind the catalog's back.
func execSQL(t testing.TB, path, script string) {
	t.Helper()
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	must(db.Exec(script))
}

func TestAFileThatCannotBeUsedIsLeftAsItIs(t *testing.T) {
	cat, newer := newCatalog(t)
	addTexts(t, cat, "n", "a")
	execSQL(t, newer, `PRAGMA user_version = 99`)
	dir := t.TempDir()
	text, foreign := filepath.Join(dir, "rows.csv"), filepath.Join(dir, "other.db")
	equal(t, os.WriteFile(text, []byte("text,label\n"), 0o600), nil)
	oneByte := filepath.Join(dir, "x.txt")
	equal(t, os.WriteFile(oneByte, []byte("x"), 0o600), nil)
	execSQL(t, foreign, `PRAGMA journal_mode = WAL; CREATE TABLE prompts (id)`)

	for path, kind := range map[string]error{
		newer: catalog.ErrNewerFormat, text: catalog.ErrNotCatalog, oneByte: catalog.ErrNotCatalog, foreign: catalog.ErrNotCatalog,
	} {
		before := readFile(t, path)
		_, err := catalog.Open(t.Context(), path)
		wantError(t, err, kind, path)
		_, err = catalog.OpenReadOnly(t.Context(), path)
		wantError(t, err, kind, path)
		equal(t, readFile(t, path) == before, true)
	}
	_, err := catalog.Open(t.Context(), dir)
	wantError(t, err, catalog.ErrNotCatalog, "is a folder")
	_, err = catalog.Open(t.Context(), filepath.Join(dir, "no", "such.db"))
	wantError(t, err, catalog.ErrNoCatalog, "folder does not exist")
	_, err = catalog.OpenReadOnly(t.Context(), filepath.Join(dir, "missing.db"))
	wantError(t, err, catalog.ErrNoCatalog, "missing.db")
	equal(t, len(must(os.ReadDir(dir))), 3)
}

func TestAPromptOfANewerFormatIsNotHalfRead(t *testing.T) {
	cat, path := newCatalog(t)
	addTexts(t, cat, "n", "a")
	execSQL(t, path, `UPDATE bodies SET prompt = json_set(prompt, '$.format', 99)`)
	_, err := cat.Get(t.Context(), "n", "")
	wantError(t, err, catalog.ErrNewerFormat, "n@1")
}

func TestGoroutinesShareACatalog(t *testing.T) {
	cat, _ := newCatalog(t)
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			text := strconv.Itoa(i)
			ref := add(t, cat, version("n", text)).ID().Ref()
			must(cat.Tag(t.Context(), ref, "", "by-"+text))
			equal(t, must(cat.Get(t.Context(), "n@by-"+text, "")).Prompt.Text, text)
		})
	}
	wg.Wait()
	equal(t, must(cat.List(t.Context(), ""))[0].Versions, 16)
}

func TestAnAppLinksNothingHeavy(t *testing.T) {
	linked := string(must(exec.Command("go", "list", "-deps", ".").Output()))
	equal(t, strings.Contains(linked, "modernc.org/sqlite"), true)
	for _, heavy := range []string{"gota", "gonum", "cobra", "ollama", "excelize"} {
		if strings.Contains(linked, heavy) {
			t.Errorf("package catalog links %s", heavy)
		}
	}
}
