package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"prompttune": func() { Main("") }, standInProgram: askWithFiles})
}

// TestScripts runs testdata/script/*.txtar. Each script has a model server of its
// own at $OLLAMA_HOST, with the models "test" and "other", which follow [novice].
// Beside testscript's commands there are:
//
//	exits CODE PROGRAM ARG...        run a program, and check its exit code
//	json PATH REGEXP                 check a value in the last stdout, as in: json steps.0.move baseline
//	jsonenv NAME PATH                put such a value in a variable
//	tickets FILE ROWS                write a CSV of "text" and "label" that the novice can learn
//	synonyms FILE ROWS               write one that only the embedding model can
//	texts FROM TO                    copy a CSV without its labels
//	fill BATCH FROM                  answer the rows that label --next wrote, from a labelled CSV
//	reply MODEL [REGEXP TEXT]... TEXT  add or replace a model: the first pattern in a request picks the answer
//	embedder MODEL                   add an embedding model, which knows what "synonyms" writes
//	embedded TEXTS [REQUESTS]        check what was embedded since the last "embedded"; "embedded any" only resets
//	remove MODEL                     take a model from the server
//	digest MODEL DIGEST              change a model's digest
//	outage AFTER                     refuse all requests after so many more; "outage end" ends it
//	calls COUNT                      check how many requests came since the last "calls"; "calls any" only resets
//	asked REGEXP                     check that one of those requests matches
//
// In a PATH, "len" is the length of a list. A REGEXP of json must match the whole value.
func TestScripts(t *testing.T) { testscript.Run(t, scriptsIn("testdata/script")) }

func scriptsIn(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			server := llmtest.Start(novice, "test", "other")
			env.Defer(server.Close)
			env.Setenv("OLLAMA_HOST", server.URL)
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, ".state"))
			env.Values[scriptServer{}] = &scriptServer{Server: server}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": scriptCommand(2, cmdExits), "json": scriptCommand(2, cmdJSON), "jsonenv": scriptCommand(2, cmdJSONEnv),
			"synonyms": scriptCommand(2, cmdSynonyms), "texts": scriptCommand(2, cmdTexts), "fill": scriptCommand(2, cmdFill),
			"tickets": scriptCommand(2, cmdTickets), "reply": scriptCommand(2, cmdReply), "digest": scriptCommand(2, cmdDigest),
			"embedder": scriptCommand(1, cmdEmbedder), "embedded": scriptCommand(1, cmdEmbedded), "remove": scriptCommand(1, cmdRemove),
			"outage": scriptCommand(1, cmdOutage), "calls": scriptCommand(1, cmdCalls), "asked": scriptCommand(1, cmdAsked),
		},
	}
}

type scriptServer struct {
	*llmtest.Server
	counted, embedRequests int
}

func serverOf(ts *testscript.TestScript) *scriptServer {
	return ts.Value(scriptServer{}).(*scriptServer)
}

// scriptCommand makes a command of a check, which "!" expects to fail.
func scriptCommand(leastArgs int, check func(*testscript.TestScript, []string) error) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) < leastArgs {
			ts.Fatalf("want at least %d arguments", leastArgs)
		}
		if err := check(ts, args); !negated {
			ts.Check(err)
		} else if err == nil {
			ts.Fatalf("unexpected success")
		}
	}
}

func scriptInt(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func cmdExits(ts *testscript.TestScript, args []string) error {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if code != scriptInt(ts, args[0]) {
		return fmt.Errorf("exit code %d, want %s", code, args[0])
	}
	return nil
}

// stdoutValue returns a value of the JSON in the last stdout: a string as it is, and all else as JSON.
func stdoutValue(ts *testscript.TestScript, path string) string {
	var v any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &v))
	for key := range strings.SplitSeq(path, ".") {
		list, isList := v.([]any)
		object, _ := v.(map[string]any)
		member, isMember := object[key]
		switch {
		case isMember:
			v = member
		case isList && key == "len":
			v = len(list)
		case isList && scriptInt(ts, key) < len(list):
			v = list[scriptInt(ts, key)]
		default:
			ts.Fatalf("the JSON has no %q in %s", key, path)
		}
	}
	if text, ok := v.(string); ok {
		return text
	}
	data, err := json.Marshal(v)
	ts.Check(err)
	return string(data)
}

func cmdJSON(ts *testscript.TestScript, args []string) error {
	if got := stdoutValue(ts, args[0]); !regexp.MustCompile(`^(?s:` + args[1] + `)$`).MatchString(got) {
		return fmt.Errorf("%s is %s, want %s", args[0], got, args[1])
	}
	return nil
}

func cmdJSONEnv(ts *testscript.TestScript, args []string) error {
	ts.Setenv(args[0], stdoutValue(ts, args[1]))
	return nil
}

func cmdTickets(ts *testscript.TestScript, args []string) error {
	return writeTickets(ts.MkAbs(args[0]), scriptInt(ts, args[1]))
}

func cmdSynonyms(ts *testscript.TestScript, args []string) error {
	return writeSynonyms(ts.MkAbs(args[0]), scriptInt(ts, args[1]))
}

func cmdReply(ts *testscript.TestScript, args []string) error {
	if len(args)%2 != 0 {
		ts.Fatalf("want a model, pairs of pattern and text, and a last text")
	}
	serverOf(ts).Set(args[0], func(req llm.Request) llm.Reply {
		rules := args[1:]
		for len(rules) > 1 && !regexp.MustCompile(rules[0]).MatchString(conversation(req)) {
			rules = rules[2:]
		}
		return llm.Reply{Text: rules[min(1, len(rules)-1)]}
	})
	return nil
}

func cmdEmbedder(ts *testscript.TestScript, args []string) error {
	serverOf(ts).SetEmbedder(args[0], synonymVectors)
	return nil
}

func cmdEmbedded(ts *testscript.TestScript, args []string) error {
	server := serverOf(ts)
	requests := server.Embedded()[server.embedRequests:]
	server.embedRequests += len(requests)
	got := []string{strconv.Itoa(len(slices.Concat(requests...))), strconv.Itoa(len(requests))}
	if args[0] != "any" && !slices.Equal(got[:len(args)], args) {
		return fmt.Errorf("%s texts were embedded in %s requests, want %s", got[0], got[1], args)
	}
	return nil
}

func cmdRemove(ts *testscript.TestScript, args []string) error {
	serverOf(ts).Remove(args[0])
	return nil
}

func cmdDigest(ts *testscript.TestScript, args []string) error {
	serverOf(ts).SetDigest(args[0], args[1])
	return nil
}

func cmdOutage(ts *testscript.TestScript, args []string) error {
	server := serverOf(ts)
	if args[0] == "end" {
		server.FailWhen(nil)
		return nil
	}
	last := len(server.Calls()) + scriptInt(ts, args[0])
	server.FailWhen(func(n int, _ llmtest.Call) llmtest.Fault {
		if n <= last {
			return nil
		}
		return llmtest.Status(http.StatusServiceUnavailable, "the server is down")
	})
	return nil
}

func cmdCalls(ts *testscript.TestScript, args []string) error {
	server := serverOf(ts)
	got := len(server.Calls()) - server.counted
	server.counted += got
	if args[0] != "any" && got != scriptInt(ts, args[0]) {
		return fmt.Errorf("%d calls, want %s", got, args[0])
	}
	return nil
}

func cmdAsked(ts *testscript.TestScript, args []string) error {
	server, pattern := serverOf(ts), regexp.MustCompile(args[0])
	for _, call := range server.Calls()[server.counted:] {
		if pattern.MatchString(conversation(call.Request)) {
			return nil
		}
	}
	return fmt.Errorf("no request matches %s", args[0])
}
