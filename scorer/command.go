package scorer

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/prompttune/prompttune/internal/stderrtail"
)

// CommandOptions set up a [Command]. The zero value works.
type CommandOptions struct {
	// Dir is the program's working directory. The default is the caller's.
	Dir string
	// Timeout limits the wait for each result, and so the program's start too.
	// The default is two minutes.
	Timeout time.Duration
}

// A Command is a Scorer that runs in a program of its own, which is kept running.
//
// The program reads a [Case] from each line of its standard input, as JSON, and
// writes one line for it: a [Result], or {"error": "..."} to end the run. Cases
// are sent one at a time. A program that exits, is late or writes anything else
// is stopped, and every later call fails likewise.
type Command struct {
	name    string
	timeout time.Duration
	stdin   io.WriteCloser
	stdout  *os.File
	lines   *bufio.Scanner
	stderr  stderrtail.Writer
	kill    context.CancelFunc
	exited  chan struct{}
	exitErr error // valid once exited is closed

	mu     sync.Mutex // one case at a time
	broken error
}

const (
	// exitGrace is how long a program has to end by itself.
	exitGrace = 2 * time.Second
	maxLine   = 1 << 20
)

// StartCommand starts a program, without a shell. It fails with [ErrSettings]
// if there is no such program. The caller must call [Command.Close].
func StartCommand(argv []string, opts CommandOptions) (*Command, error) {
	if len(argv) == 0 {
		return nil, fmt.Errorf("%w: the scorer's command is empty", ErrSettings)
	}
	// A pipe of our own stays readable after the program has exited.
	stdout, programsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer programsEnd.Close()
	ctx, kill := context.WithCancel(context.Background())
	c := &Command{
		name: strings.Join(argv, " "), timeout: cmp.Or(opts.Timeout, 2*time.Minute),
		stdout: stdout, lines: bufio.NewScanner(stdout), kill: kill, exited: make(chan struct{}),
	}
	c.lines.Buffer(nil, maxLine)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = opts.Dir, programsEnd, &c.stderr, exitGrace
	if c.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		stdout.Close()
		return nil, fmt.Errorf("%w: cannot start the scorer's command: %w", ErrSettings, err)
	}
	go func() {
		c.exitErr = cmd.Wait()
		close(c.exited)
	}()
	return c, nil
}

// Score sends one case to the program and waits for its result.
func (c *Command) Score(ctx context.Context, sent Case) (Result, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmp.Or(ctx.Err(), c.broken); err != nil {
		return Result{}, err
	}
	result, err := c.exchange(ctx, sent)
	if err != nil {
		c.kill()
		<-c.exited
		c.broken = fmt.Errorf("the scorer %q %w%s", c.name, err, c.stderr.Suffix())
	}
	return result, c.broken
}

func (c *Command) exchange(ctx context.Context, sent Case) (Result, error) {
	answered := make(chan bool, 1)
	go func() { answered <- json.NewEncoder(c.stdin).Encode(sent) == nil && c.lines.Scan() }()
	select {
	case <-ctx.Done():
		return Result{}, fmt.Errorf("was stopped: %w", ctx.Err())
	case <-time.After(c.timeout):
		return Result{}, fmt.Errorf("gave no result in %v; it must write a line for each case, and flush it", c.timeout)
	case ok := <-answered:
		if ok {
			return parseResult(c.lines.Bytes())
		}
	}
	if err := c.lines.Err(); err != nil {
		return Result{}, fmt.Errorf("wrote a line that cannot be read: %w", err)
	}
	c.awaitExit()
	return Result{}, fmt.Errorf("ended without a result (%w)", cmp.Or(c.exitErr, errors.New("exit status 0")))
}

func parseResult(line []byte) (Result, error) {
	var got struct {
		Score    *float64
		Feedback string
		Unscored bool
		Error    string
	}
	err := json.Unmarshal(line, &got)
	switch {
	case err == nil && got.Error != "":
		return Result{}, fmt.Errorf("failed: %s", got.Error)
	case err == nil && got.Unscored:
		return Result{Unscored: true, Feedback: got.Feedback}, nil
	case err != nil || got.Score == nil:
		return Result{}, fmt.Errorf(`wrote %q, not a result such as {"score": 0.5}; other output belongs on standard error`, excerpt(string(line), 80))
	case *got.Score < 0 || *got.Score > 1:
		return Result{}, fmt.Errorf("gave the score %g, which is not from 0 to 1", *got.Score)
	}
	return Result{Score: *got.Score, Feedback: got.Feedback}, nil
}

// Close ends the program's input, and stops the program if that does not end it.
func (c *Command) Close() error {
	c.stdin.Close()
	c.awaitExit()
	return c.stdout.Close()
}

func (c *Command) awaitExit() {
	select {
	case <-c.exited:
	case <-time.After(exitGrace):
	}
	c.kill()
	<-c.exited
}
