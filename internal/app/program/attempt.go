package program

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prompttune/prompttune/internal/app/program/process"
	"github.com/prompttune/prompttune/internal/stderrtail"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// The limits on one row.
const (
	maxOutput = 1 << 20
	maxCalls  = 200
)

// A result is what the program did with one row.
type result struct {
	Output string `json:"output,omitempty"`
	// Problem says how the program failed, if it did, and Stderr is then the end of its standard error.
	Problem string `json:"problem,omitempty"`
	Stderr  string `json:"stderr,omitempty"`
	Calls   []call `json:"calls,omitempty"`
}

// A call is one of a program's chat requests.
type call struct {
	Model string `json:"model"`
	// Request stands for it in the budget and the cache. Used holds only its reply's tokens and time.
	Request llm.Request `json:"request"`
	Used    llm.Reply   `json:"used"`
	// Texts names those that it holds, and Asked is all else that it holds.
	Texts    []string `json:"texts,omitempty"`
	Asked    string   `json:"asked"`
	Answered string   `json:"answered"`
}

// A failure is the fault of the program on one row, which is then wrong. Any other error ends the run.
type failure string

func (f failure) Error() string { return string(f) }

// An attempt is one run of the program on one row.
type attempt struct {
	*Program
	trial
	runner *tuner.Runner
	inputs []string
	// ctx is that of all rows: another may be waiting for the same reply.
	ctx context.Context
	// stop ends the program, for a reason.
	stop context.CancelCauseFunc
	// expected, if set, lists the only requests that may be sent.
	expected *result

	mu       sync.Mutex
	idle     sync.Cond
	calls    []call
	repeats  map[string]int
	fault    error
	inFlight int
	ended    bool
	// The clock runs only while no request is in flight.
	clock    *time.Timer
	deadline time.Time
	left     time.Duration
}

// stdinOf returns what a program is given of a row.
func (p *Program) stdinOf(names []string, input prompt.Values) string {
	if len(names) == 1 {
		return input[names[0]]
	}
	members := make([]string, len(names))
	for i, name := range names {
		title := name
		if len(p.Columns) == len(names) {
			title = p.Columns[i]
		}
		members[i] = value.JSON(title) + ": " + value.JSON(input[name])
	}
	return "{" + strings.Join(members, ", ") + "}\n"
}

// run runs the program, and waits for the requests that it has left in flight.
func (a *attempt) run(stdin string) (result, error) {
	if err := a.ctx.Err(); err != nil {
		return result{}, err
	}
	ctx, stop := context.WithCancelCause(a.ctx)
	defer stop(nil)
	a.stop, a.repeats, a.idle.L, a.deadline = stop, map[string]int{}, &a.mu, time.Now().Add(a.Timeout)
	a.clock = time.AfterFunc(a.Timeout, func() {
		stop(failure(fmt.Sprintf("the program was stopped after %s, which is --program-timeout", a.Timeout)))
	})
	defer a.clock.Stop()
	address, leave := a.admit(a)
	defer leave()

	stdout, stderr := limitedBuffer{stop: stop}, stderrtail.Writer{}
	cmd := exec.CommandContext(ctx, a.argv[0], a.argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = a.Dir, strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = append(environment(cmd.Environ(), address, a.folder), a.mark)
	err := process.Run(cmd)
	cause := context.Cause(ctx)

	a.mu.Lock()
	defer a.mu.Unlock()
	for a.ended = true; a.inFlight > 0; {
		a.idle.Wait()
	}
	r := result{Output: strings.TrimPrefix(strings.ToValidUTF8(strings.ReplaceAll(stdout.kept.String(), "\r\n", "\n"), "\uFFFD"), "\uFEFF"), Calls: a.calls}
	switch failed, isFailure := errors.AsType[failure](cause); {
	case a.ctx.Err() != nil || a.fault != nil:
		return r, cmp.Or(a.ctx.Err(), a.fault)
	case isFailure:
		r.Problem = string(failed)
	case errors.As(err, new(*exec.ExitError)):
		r.Problem = fmt.Sprintf("the program failed (%v)", err)
	case err != nil:
		return r, fmt.Errorf("cannot run %q: %w", a.Command, err)
	case strings.TrimSpace(r.Output) == "":
		r.Problem = "the program printed nothing"
	}
	if r.Problem != "" { // the mutator is shown it, so it holds nothing that differs from run to run
		r.Stderr = strings.NewReplacer(address, "GATEWAY", a.folder, "PROMPTTUNE_TEXTS").Replace(stderr.Suffix())
	}
	return r, nil
}

// ownKey matches the entries that hold prompttune's keys. A program needs none, and what it prints is stored and shown to the mutator.
var ownKey = regexp.MustCompile(`(?i)^PROMPTTUNE_(\w+_)?API_KEY=`)

// environment points the usual client libraries at an address.
func environment(own []string, address, folder string) []string {
	own = slices.DeleteFunc(own, ownKey.MatchString)
	direct := "127.0.0.1"
	for _, entry := range own {
		if name, hosts, _ := strings.Cut(entry, "="); strings.EqualFold(name, "no_proxy") && hosts != "" {
			direct = hosts + ",127.0.0.1"
		}
	}
	// Of two entries with one name, the later counts. OpenAI's libraries want some key, and the gateway sends none on.
	env := append([]string{"OPENAI_API_KEY=prompttune", "PYTHONIOENCODING=utf-8"}, own...)
	return append(env, "OPENAI_BASE_URL="+address+"/v1", "OPENAI_API_BASE="+address+"/v1", "OLLAMA_HOST="+address, "OLLAMA_API_BASE="+address,
		"NO_PROXY="+direct, "no_proxy="+direct, "PROMPTTUNE_TEXTS="+folder)
}

// begin notes that a request is in flight, unless the program has ended.
func (a *attempt) begin() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended {
		return false
	}
	if a.inFlight++; a.inFlight == 1 {
		a.clock.Stop()
		a.left = time.Until(a.deadline)
	}
	return true
}

func (a *attempt) end(fault error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if fault != nil {
		a.stop(fault)
	}
	if !errors.As(fault, new(failure)) {
		a.fault = cmp.Or(a.fault, fault)
	}
	if a.inFlight--; a.inFlight == 0 {
		a.deadline = time.Now().Add(a.left)
		a.clock.Reset(a.left)
		a.idle.Broadcast()
	}
}

// A limitedBuffer stops a program that prints too much.
type limitedBuffer struct {
	kept bytes.Buffer
	stop context.CancelCauseFunc
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.kept.Len()+len(p) > maxOutput {
		b.stop(failure(fmt.Sprintf("the program was stopped after it printed %d MiB", maxOutput>>20)))
		b.kept.Reset()
		return 0, os.ErrClosed
	}
	return b.kept.Write(p)
}
