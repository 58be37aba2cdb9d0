package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
)

// TestTheCatalogsPages runs their commands in order, on the catalog that the pages speak of.
func TestTheCatalogsPages(t *testing.T) {
	server := llmtest.New(t, llmtest.Say(`"bug"`), "smollm2:360m")
	e := exporter{T: t, dir: t.TempDir(), host: server.URL}
	read := func(path string) string {
		data, err := os.ReadFile(filepath.Join("../..", path))
		e.check(err)
		return string(data)
	}
	pages := read("docs/catalog.md") + read("docs/aimu.md")
	files := map[string]string{
		"prompts.db": read("catalog/testdata/format1.db"),
		"base.json":  read("catalog/testdata/format1.json"),
		"aimu.db":    read("internal/app/versions/aimu/testdata/aimu-catalog.db"),
		"gate.csv":   "text,label\nIt crashes,bug\nIt hangs,bug\nNo sound,bug\nBlank page,bug\nWrong colours,bug\nRefund me,billing\n",
	}
	t.Chdir(e.dir)
	for name, content := range files {
		e.check(os.WriteFile(name, []byte(content), 0o600))
	}
	commands := regexp.MustCompile(`(?m)^ *prompttune ([^#>\n]+)(?:> (\S+))?`).FindAllStringSubmatch(pages, -1)
	if len(commands) == 0 {
		t.Fatal("the pages have no commands")
	}
	for _, command := range commands {
		args, err := shellwords.Parse(strings.TrimSpace(command[1]))
		e.check(err)
		if stdout := e.prompttune(args...); command[2] != "" {
			e.check(os.WriteFile(command[2], stdout, 0o600))
		}
	}
}
