package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/spf13/cobra"
)

func parseModelFlags(t *testing.T, args ...string) (spec.Models, *cobra.Command) {
	t.Helper()
	var f spec.Models
	cmd := &cobra.Command{}
	bindModel(cmd, &f)
	if err := cmd.ParseFlags(args); err != nil {
		t.Fatal(err)
	}
	return f, cmd
}

func appWithEnv(env map[string]string) (*console, *bytes.Buffer) {
	stderr := new(bytes.Buffer)
	return newConsole(nil, nil, stderr, func(name string) string { return env[name] }), stderr
}

func TestConnectSaysWhatToDo(t *testing.T) {
	script := llmtest.Say("a")
	one, two, none, gone := llmtest.New(t, script), llmtest.New(t, script, "a", "b"), llmtest.New(t, script), llmtest.New(t, script)
	none.Remove(llmtest.DefaultModel)
	gone.Close()
	for _, c := range []struct{ host, flag, model, want string }{
		{gone.URL, "", "test", `start one with "ollama serve"`},
		{gone.URL, "--api=openai", "test", "start one, or say where it is with --host"},
		{gone.URL, "", "", "name a model with --model; none can be listed"},
		{one.URL, "", "other", `"ollama pull other"`},
		{one.URL, "--api=openai", "other", "it has test:latest"},
		{one.URL, "", "", "--model test:latest"},
		{two.URL, "", "", "a:latest, b:latest"},
		{none.URL, "", "", "the server has none"},
		{"box:99999", "", "test", "check --host and OLLAMA_HOST"},
		{one.URL, "--api=vllm", "test", "--api must be ollama or openai"},
		{one.URL, "--concurrency=0", "test", "--concurrency must be at least 1"},
		{one.URL, "--timeout=0", "test", "--timeout must be"},
		{one.URL, "--context-size=-1", "test", "cannot be negative"},
	} {
		a, _ := appWithEnv(map[string]string{"OLLAMA_HOST": c.host, "OPENAI_BASE_URL": c.host})
		f, _ := parseModelFlags(t, strings.Fields(c.flag)...)
		_, err := models.New(a.app(), f).Connect(t.Context(), spec.Task, c.model)
		if err == nil || exitCode(t.Context(), err) != exitUsage || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestEachServerGetsOnlyItsOwnKey(t *testing.T) {
	local, remote, dir := llmtest.New(t, novice), llmtest.New(t, novice), t.TempDir()
	env := map[string]string{"PROMPTTUNE_API_KEY": "secret-local", "PROMPTTUNE_MUTATOR_API_KEY": "secret-remote", "PROMPTTUNE_CATALOG": filepath.Join(dir, "prompts.db")}
	data := filepath.Join(dir, "tickets.csv")
	if err := writeTickets(data, 12); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args   []string
		server *llmtest.Server
		want   string
	}{
		{[]string{"tune", data, "--classic", "--max-iterations", "2", "--mutator-model", "test"}, local, "Bearer secret-local"},
		{[]string{"tune", data, "--classic", "--max-iterations", "2", "--prompt", "Sort.", "--mutator-host", remote.URL, "--mutator-api", "openai"}, remote, "Bearer secret-remote"},
		{[]string{"refine", "Write a slogan", "--criteria", "Short", "--max-iterations", "1", "--judge-host", remote.URL}, remote, ""},
	} {
		console, stderr := appWithEnv(env)
		console.stdout = io.Discard
		before := len(c.server.Calls())
		c.server.Fail(llmtest.Status(502, "cannot pass on "+c.want))
		execute(t.Context(), console, append(c.args, "--model", "test", "--host", local.URL))
		for _, call := range c.server.Calls()[before:] {
			if got := call.Header.Get("Authorization"); got != c.want {
				t.Errorf("%q sent %q, want %q", c.args, got, c.want)
			}
		}
		run, err := runs.Find(t.Context(), console.app(), map[string]string{"tune": "tickets", "refine": "refine"}[c.args[0]])
		stored, _ := json.Marshal(run)
		if shown := stderr.String(); err != nil || !strings.Contains(shown, "trying again") || strings.Contains(shown+string(stored), "secret") {
			t.Errorf("%q: %v; it showed:\n%s\nand stored %s", c.args, err, shown, stored)
		}
	}
}

func TestAResumeChangesOnlyWhatIsGiven(t *testing.T) {
	given, cmd := parseModelFlags(t, "--host", "new", "--retry-time", "0")
	want := spec.Resume{Run: "r", Host: new("new"), RetryTime: new(time.Duration(0))}
	if diff := cmp.Diff(want, resumeOptions{server: given}.request(cmd, "r")); diff != "" {
		t.Error(diff)
	}
}
