package program_test

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/cli"
	"github.com/prompttune/prompttune/internal/testkit/clients"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"prompttune": func() { cli.Main("") }})
}

var parcel = regexp.MustCompile(`parcel \d+ is (late|here)`)

// decide is right only for a text that asks for care.
func decide(instruction, facts string) string {
	if strings.Contains(instruction, "carefully") && strings.Contains(facts, "is late") {
		return "yes"
	}
	return "no"
}

func model(req llm.Request) llm.Reply {
	if first := req.Messages[0]; first.Role != llm.RoleSystem {
		return llm.Reply{Text: "Fact: " + parcel.FindString(first.Content)}
	}
	return llm.Reply{Text: decide(req.Messages[0].Content, req.Messages[1].Content)}
}

// TestScripts runs testdata/*.txtar, each with parcels.csv, facts.txt, decide.txt and a model server. Beside testscript's commands there are:
//
//	asked MODEL REGEXP   check that a request to the model matches, with its headers
//	calls COUNT          check how many requests the model "test" has had since the last "calls"; "calls any" only resets
//	outage AFTER         refuse all requests after so many more; "outage end" ends it
func TestScripts(t *testing.T) {
	type key struct{}
	type server struct {
		*llmtest.Server
		counted int
	}
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", bin, "./testdata/app").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			s := llmtest.Start(model, "test", "other")
			s.Set("mutator", llmtest.Say("Decide carefully if the parcel is late. Say yes or no."))
			env.Defer(s.Close)
			env.Setenv("OLLAMA_HOST", s.URL)
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, ".state"))
			env.Values[key{}] = &server{Server: s}
			rows := "text,label\n"
			for i := range 60 {
				rows += fmt.Sprintf("parcel %d is %s %x,%s\n", i, []string{"late", "here"}[i%2], fmt.Sprint(i*i*i*7919), []string{"yes", "no"}[i%2])
			}
			for name, text := range map[string]string{"parcels.csv": rows, "facts.txt": "List the facts of: {text}\n", "decide.txt": "\ufeffIs it late?\r\nSay yes or no.\r\n"} {
				if err := os.WriteFile(filepath.Join(env.WorkDir, name), []byte(text), 0o600); err != nil {
					return err
				}
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"asked": func(ts *testscript.TestScript, neg bool, args []string) {
				if neg == slices.ContainsFunc(ts.Value(key{}).(*server).Calls(), func(c llmtest.Call) bool {
					return strings.HasPrefix(c.Model, args[0]) && regexp.MustCompile(args[1]).MatchString(fmt.Sprint(c.Header, string(c.Body)))
				}) {
					ts.Fatalf("a request like that: %v", neg)
				}
			},
			"calls": func(ts *testscript.TestScript, _ bool, args []string) {
				s := ts.Value(key{}).(*server)
				n := len(slices.DeleteFunc(s.Calls(), func(c llmtest.Call) bool { return c.Model != "test" }))
				if args[0] != "any" && args[0] != strconv.Itoa(n-s.counted) {
					ts.Fatalf("there were %d", n-s.counted)
				}
				s.counted = n
			},
			"outage": func(ts *testscript.TestScript, _ bool, args []string) {
				s := ts.Value(key{}).(*server)
				after, err := strconv.Atoi(args[0])
				after += len(s.Calls())
				s.FailWhen(func(n int, _ llmtest.Call) llmtest.Fault {
					if err == nil && n > after {
						return llmtest.Status(http.StatusServiceUnavailable, "down for repair")
					}
					return nil
				})
			},
		},
	})
}

// The examples run on the real client libraries, and the model gets a stored version's texts in the place of their own.
func TestExamples(t *testing.T) {
	for _, example := range []struct {
		folder, script, file string
		interpreter          func(testing.TB) string
	}{
		{"two-step", "app.py", "decide.txt", clients.Python},
		{"one-step", "app.js", "prompt.txt", func(t testing.TB) string { return clients.Node(t, "ollama") }},
	} {
		t.Run(example.folder, func(t *testing.T) {
			t.Parallel()
			program, dir := example.interpreter(t)+" "+example.script, t.TempDir()
			server := llmtest.New(t, nil, "smollm2:360m")
			server.FailWhen(func(_ int, c llmtest.Call) llmtest.Fault { return teamServer(c) })
			run := func(args ...string) string {
				cmd := exec.Command("prompttune", append(args, "--program", program, "--host", server.URL)...)
				cmd.Dir = dir
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
				return string(out)
			}
			if err := cmp.Or(os.CopyFS(dir, os.DirFS("../../../examples/programs/"+example.folder)),
				os.WriteFile(filepath.Join(dir, "rows.csv"), []byte("text,label\nMy invoice is wrong,billing\nWhere is my parcel?,shipping\n"), 0o600)); err != nil {
				t.Fatal(err)
			}
			run("tune", "rows.csv", "--prompt-file", example.file, "--max-iterations", "1", "--classic")
			path := filepath.Join(dir, example.file)
			text, _ := os.ReadFile(path)
			if err := os.WriteFile(path, bytes.ReplaceAll(text, []byte("Which team"), []byte("Who")), 0o600); err != nil {
				t.Fatal(err)
			}
			if out := run("eval", "rows", "rows.csv", "--no-cache"); !strings.Contains(out, "1.000") {
				t.Errorf("the stored text did not reach the model:\n%s", out)
			}
		})
	}
}

// teamServer knows the right team if it is asked which team, and streams its answer if it is asked for that.
func teamServer(c llmtest.Call) llmtest.Fault {
	team := "billing"
	if bytes.Contains(c.Body, []byte("Which team")) && bytes.Contains(c.Body, []byte("parcel")) {
		team = "shipping"
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/chat" {
			fmt.Fprintf(w, `{"message":{"role":"assistant","content":%q},"done":true}`, team)
			return
		}
		for _, piece := range []string{team[:3], team[3:]} {
			fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":%q}}]}\n\n", piece)
		}
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}
