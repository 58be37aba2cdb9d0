package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACatalogOfAimusIsImportedAndNeverChanged(t *testing.T) {
	e := exporter{T: t, dir: t.TempDir()}
	original, err := os.ReadFile("../../internal/app/versions/aimu/testdata/aimu-catalog.db")
	e.check(err)
	path := filepath.Join(e.dir, "aimu.db")
	e.check(os.WriteFile(path, original, 0o600))

	for _, args := range [][]string{{"list"}, {"add", "n", "--model", "m", "--prompt", "p"}, {"import", path}} {
		a, stderr := appWithEnv(map[string]string{"PROMPTTUNE_CATALOG": path})
		if code := execute(t.Context(), a, args); code != exitUsage || !strings.Contains(stderr.String(), "prompttune import") {
			t.Errorf("%s: exit code %d: %s", args[0], code, stderr)
		}
	}
	if got := e.prompttune("import", path, "--dry-run", "--json"); !bytes.Contains(got, []byte("--map-model l=MODEL")) {
		t.Errorf("no warning in %s", got)
	}
	if got := e.prompttune("import", path, "--map-model", "l=llama3.1"); string(got) != "Added 7 versions under 3 names.\n" {
		t.Errorf("got %s", got)
	}
	e.prompttune("show", "urgent@2", "--model", "llama3.1")
	if after, err := os.ReadFile(path); err != nil || !bytes.Equal(after, original) {
		t.Errorf("the file changed: %v", err)
	}
}
