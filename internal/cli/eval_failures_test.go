package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/testkit/llmtest"
)

func TestEvalGivesNoScoreIfTheServerFailsOnEveryRow(t *testing.T) {
	server, dir := llmtest.New(t, llmtest.Say("spam")), t.TempDir()
	server.FailWhen(func(_ int, call llmtest.Call) llmtest.Fault {
		if bytes.Contains(call.Body, []byte("poison")) {
			return llmtest.Status(500, "boom")
		}
		return nil
	})
	run := func(args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "prompttune", args...)
		cmd.Dir, cmd.Env = dir, []string{"OLLAMA_HOST=" + server.URL, "HOME=" + dir}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := run("add", "sort", "--model", llmtest.DefaultModel, "--prompt", "Sort it."); err != nil {
		t.Fatal(out, err)
	}
	for second, fails := range map[string]bool{"more poison": true, "hello": false} {
		if err := os.WriteFile(filepath.Join(dir, "rows.csv"), []byte("text,label\npoison,ham\n"+second+",spam\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if out, err := run("eval", "sort", "rows.csv", "--retry-time", "1ms"); (err != nil) != fails || strings.Contains(out, "failed on every row") != fails {
			t.Errorf("with %q: %v\n%s", second, err, out)
		}
	}
}
