package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/tuner"
)

// A killField is a folder with a data file and a model server, where commands run as processes of their own.
type killField struct {
	t      *testing.T
	dir    string
	server *llmtest.Server
}

const killConcurrency = 3

var killTune = []string{"tune", "tickets.csv", "--model", "test", "--model-only", "--tag", "production", "--max-iterations", "6", "--concurrency", fmt.Sprint(killConcurrency)}

func newKillField(t *testing.T) killField {
	f := killField{t, t.TempDir(), llmtest.New(t, novice)}
	if err := writeTickets(filepath.Join(f.dir, "tickets.csv"), 120); err != nil {
		t.Fatal(err)
	}
	return f
}

// run runs a command. If atCall is not nil, it is called when the command's nth request arrives.
func (f killField) run(args []string, n int, atCall func(*os.Process)) (stdout, stderr string, code int) {
	cmd := exec.Command("prompttune", append(slices.Clone(args), "--json")...) // testscript.Main put it on the path
	var out, remarks bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.dir, &out, &remarks
	cmd.Env = append(os.Environ(), "OLLAMA_HOST="+f.server.URL, "PROMPTTUNE_CATALOG=")
	var starting sync.Mutex
	if before := len(f.server.Calls()); atCall != nil {
		f.server.FailWhen(func(number int, _ llmtest.Call) llmtest.Fault {
			if number == before+n {
				starting.Lock()
				defer starting.Unlock()
				atCall(cmd.Process)
			}
			return nil
		})
	}
	starting.Lock()
	err := cmd.Start()
	starting.Unlock()
	if err != nil {
		f.t.Fatal(err)
	}
	_ = cmd.Wait() // the exit code says how it ended
	return out.String(), remarks.String(), cmd.ProcessState.ExitCode()
}

// outcome returns what a finished run printed, and the versions that it left.
func (f killField) outcome(stdout string) (out tune.Result, versions []catalog.Version) {
	ctx := context.Background()
	cat, err := catalog.OpenReadOnly(ctx, filepath.Join(f.dir, "prompts.db"))
	if err == nil {
		defer cat.Close()
		err = json.Unmarshal([]byte(stdout), &out)
	}
	for newest := (catalog.Version{Number: 1}); err == nil && len(versions) < newest.Number; {
		var v catalog.Version
		if v, err = cat.Get(ctx, fmt.Sprint("tickets@", len(versions)+1), ""); err == nil {
			newest, err = cat.Get(ctx, "tickets", "")
		}
		versions = append(versions, v)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	return out, versions
}

func (f killField) state() runlog.State {
	var run struct{ State runlog.State }
	stdout, _, _ := f.run([]string{"runs", "tickets"}, 0, nil)
	if err := json.Unmarshal([]byte(stdout), &run); err != nil {
		f.t.Fatal(err)
	}
	return run.State
}

// A run that is killed or interrupted again and again, at seeded points from its
// first call to its last, ends as an unbroken run does.
func TestResumeAfterManyKills(t *testing.T) {
	whole := newKillField(t)
	stdout, stderr, code := whole.run(killTune, 0, nil)
	if code != 0 {
		t.Fatal(stderr)
	}
	wantOut, wantVersions := whole.outcome(stdout)
	calls := len(whole.server.Calls())

	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			f, random := newKillField(t), rand.New(rand.NewPCG(seed, 0))
			kills := 0
			stdout, stderr, code := "", "", -1
			for args := killTune; code != 0; args = []string{"resume", "tickets"} {
				signal := os.Kill
				if random.IntN(3) == 0 && runtime.GOOS != "windows" {
					signal = os.Interrupt
				}
				// A signal that comes a little after a call can land between any two writes.
				delay := time.Duration(random.IntN(2)*random.IntN(3000)) * time.Microsecond
				stdout, stderr, code = f.run(args, 1+random.IntN(calls/8), func(p *os.Process) {
					time.AfterFunc(delay, func() { _ = p.Signal(signal) }) // it may have ended
				})
				if code != 0 && code != -1 && code != exitInterrupted && runtime.GOOS != "windows" || strings.Contains(stderr, "diverged") {
					t.Fatalf("exit %d after %d kills:\n%s", code, kills, stderr)
				}
				if code != 0 {
					kills++
				}
			}
			gotOut, gotVersions := f.outcome(stdout)
			incidental := cmp.Options{
				cmpopts.IgnoreFields(tune.Result{}, "Run", "Cost.Seconds", "Tuning", "Settings"), cmpopts.IgnoreFields(tuner.Usage{}, "Calls", "Cached", "ModelSeconds"),
				cmpopts.IgnoreFields(catalog.Version{}, "Run", "CreatedAt"), cmpopts.IgnoreFields(catalog.Score{}, "CreatedAt"),
			}
			if diff := cmp.Diff(wantOut, gotOut, incidental) + cmp.Diff(wantVersions, gotVersions, incidental); diff != "" {
				t.Errorf("after %d kills (-unbroken +resumed):\n%s", kills, diff)
			}
			paid := len(f.server.Calls())
			if kills < 4 || paid > calls+kills*killConcurrency {
				t.Errorf("%d kills cost %d calls; an unbroken run costs %d", kills, paid, calls)
			}
		})
	}
}

func TestOneProcessDrivesARun(t *testing.T) {
	f := newKillField(t)
	reached, ended := make(chan struct{}), make(chan struct{})
	f.server.FailWhen(func(n int, _ llmtest.Call) llmtest.Fault {
		if n == 5 {
			close(reached)
			return llmtest.Hang
		}
		return nil
	})
	cmd := exec.Command("prompttune", append(slices.Clone(killTune), "--host", f.server.URL, "--catalog", "prompts.db")...)
	cmd.Dir = f.dir
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = cmd.Wait(); close(ended) }() // it is to be killed
	select {
	case <-reached:
	case <-ended:
		t.Fatal("the run ended before its fifth call")
	}
	if state := f.state(); state != runlog.Running {
		t.Errorf("a run that goes on is %s", state)
	}
	if _, stderr, code := f.run([]string{"resume", "tickets"}, 0, nil); code != exitUsage || !strings.Contains(stderr, "another process") {
		t.Errorf("resuming it: exit %d: %s", code, stderr)
	}
	if _, stderr, code := f.run(append(slices.Clone(killTune), "--name", "second"), 0, nil); code != 0 {
		t.Errorf("a second run in the same catalog: exit %d: %s", code, stderr)
	}
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-ended
	if state := f.state(); state != runlog.Interrupted {
		t.Errorf("a run that was killed is %s", state)
	}
}
