package scorer_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prompttune/prompttune/scorer"
)

// TestMain lets the test binary stand in for a scorer's program.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		serve()
		return
	}
	m.Run()
}

// serve does what each case's prompt says, and else answers with its output.
func serve() {
	for dec := json.NewDecoder(os.Stdin); ; {
		var c scorer.Case
		if dec.Decode(&c) != nil {
			return
		}
		switch c.Prompt {
		case "hang":
			time.Sleep(time.Hour)
		case "crash":
			fmt.Fprintln(os.Stderr, "out of cheese")
			os.Exit(7)
		case "describe":
			c.Output = string(must(json.Marshal(scorer.Result{Score: 1, Feedback: fmt.Sprint(os.Getpid(), os.Args[2:], c.Input)})))
		}
		fmt.Println(c.Output)
	}
}

func start(t *testing.T, timeout time.Duration, args ...string) *scorer.Command {
	c := must(scorer.StartCommand(append([]string{must(os.Executable()), "serve"}, args...), scorer.CommandOptions{Timeout: timeout}))
	t.Cleanup(func() { c.Close() })
	return c
}

func TestCommandIsKeptRunning(t *testing.T) {
	c := start(t, 0, "$HOME; two words")
	process := must(c.Score(t.Context(), scorer.Case{Prompt: "describe"})).Feedback
	if !strings.HasSuffix(process, "[$HOME; two words]") {
		t.Errorf("the arguments arrived as %s", process)
	}
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			input := strings.Repeat(fmt.Sprintf("%d\n\"é\"", i), 20_000)
			if got := must(c.Score(t.Context(), scorer.Case{Prompt: "describe", Input: input})); got.Feedback != process+input {
				t.Errorf("case %d got another's result, or another process", i)
			}
		})
	}
	wg.Wait()
	if got := must(c.Score(t.Context(), scorer.Case{Output: `{"unscored": true}`})); !got.Unscored {
		t.Errorf("got %+v", got)
	}
}

func TestCommandFaults(t *testing.T) {
	for want, bad := range map[string]scorer.Case{
		"(exit status 7); its standard error ends:\nout of cheese": {Prompt: "crash"},

		"failed: no key":           {Output: `{"error": "no key"}`},
		`wrote "Loading..."`:       {Output: "Loading..."},
		`wrote "{}"`:               {Output: "{}"},
		"score 8, which is not":    {Output: `{"score": 8}`},
		"line that cannot be read": {Output: strings.Repeat("x", 2<<20)},
	} {
		c := start(t, 0)
		for _, sent := range []scorer.Case{bad, {Output: `{"score": 1}`}} {
			if _, err := c.Score(t.Context(), sent); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestCommandThatHangs(t *testing.T) {
	hang := scorer.Case{Prompt: "hang"}
	if _, err := start(t, time.Millisecond).Score(t.Context(), hang); err == nil || !strings.Contains(err.Error(), "no result in 1ms") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := start(t, time.Hour).Score(ctx, hang); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestTheManualsCommand(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("needs python3")
	}
	_, program, _ := strings.Cut(string(must(os.ReadFile("../docs/reference/scorers.md"))), "```python")
	program, _, _ = strings.Cut(program, "```")
	c := must(scorer.StartCommand([]string{python, "-c", program}, scorer.CommandOptions{}))
	defer c.Close()
	for output, want := range map[string]scorer.Result{"Why?": {Score: 1}, "No.": {Feedback: "Ask a question."}} {
		if got, err := c.Score(t.Context(), scorer.Case{Output: output}); got != want {
			t.Errorf("%q gave %+v, %v", output, got, err)
		}
	}
}

func TestNoSuchCommand(t *testing.T) {
	for _, argv := range [][]string{nil, {"no-such-scorer-program"}} {
		if _, err := scorer.StartCommand(argv, scorer.CommandOptions{}); !errors.Is(err, scorer.ErrSettings) {
			t.Errorf("%q gave %v", argv, err)
		}
	}
}
