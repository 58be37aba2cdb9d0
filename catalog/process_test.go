//go:build linux || darwin

package catalog_test

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prompttune/prompttune/catalog"
)

// roles are what the test binary does when it is started as another process.
var roles = map[string]func(ctx context.Context, path string) error{
	"add five": func(ctx context.Context, path string) error {
		must(io.ReadAll(os.Stdin)) // the signal to start
		return addMany(ctx, path, 5, 1)
	},
	"add for ever": func(ctx context.Context, path string) error {
		fmt.Println("started")
		return addMany(ctx, path, 1e6, 2000)
	},
	"die in a write": func(_ context.Context, path string) error {
		// The small cache makes SQLite write to the file before the commit.
		must(must(sql.Open("sqlite", path)).Exec(`PRAGMA cache_size = 1; BEGIN; UPDATE bodies SET request = hex(zeroblob(1000000))`))
		return syscall.Kill(os.Getpid(), syscall.SIGKILL)
	},
	"tag": func(ctx context.Context, path string) error {
		_, err := must(catalog.Open(ctx, path)).Tag(ctx, "n", "", "live")
		return err
	},
	"run out of room": func(ctx context.Context, path string) error {
		size := uint64(must(os.Stat(path)).Size()) + 8192
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: size}); err != nil {
			return err
		}
		return addMany(ctx, path, 1, 20_000)
	},
	"read and write without rights": func(ctx context.Context, path string) error {
		if os.Getuid() == 0 { // root ignores file modes
			if err := syscall.Setuid(65534); err != nil {
				return err
			}
		}
		fmt.Println("read", must(must(catalog.OpenReadOnly(ctx, path)).Get(ctx, "n", "")).Prompt.Text)
		return addMany(ctx, path, 1, 1)
	},
}

func TestMain(m *testing.M) {
	role, ok := roles[os.Getenv("CATALOG_TEST_ROLE")]
	if !ok {
		os.Exit(m.Run())
	}
	if err := role(context.Background(), os.Args[1]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func process(t *testing.T, role, path string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), path)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CATALOG_TEST_ROLE="+role), os.Stderr
	return cmd
}

// addMany adds versions that repeat a word of their own, and prints each one's number and word once it is stored.
func addMany(ctx context.Context, path string, count, repeat int) error {
	cat, err := catalog.Open(ctx, path)
	for i := 0; i < count && err == nil; i++ {
		word := fmt.Sprintf("%d-%d;", os.Getpid(), i)
		var v catalog.Version
		if v, _, err = cat.Add(ctx, version("n", strings.Repeat(word, repeat), score(catalog.OnTest, 1))); err == nil {
			fmt.Println(v.Number, word)
		}
	}
	return err
}

// checkAcknowledged checks that the file is sound, has no gaps, and holds what addMany printed. It returns those numbers.
func checkAcknowledged(t *testing.T, path, printed string) (numbers []int) {
	t.Helper()
	if printed != "" {
		cat := must(catalog.OpenReadOnly(t.Context(), path))
		defer cat.Close()
		for line := range strings.Lines(printed) {
			number, word, _ := strings.Cut(strings.TrimSpace(line), " ")
			if v, err := cat.Get(t.Context(), "n@"+number, ""); err != nil || !strings.HasPrefix(v.Prompt.Text, word) {
				t.Fatalf("%q was acknowledged, but is %.20q, %v", line, v.Prompt.Text, err)
			}
			numbers = append(numbers, must(strconv.Atoi(number)))
		}
		history := must(cat.History(t.Context(), "n", ""))
		equal(t, history[0].Number, len(history))
		equal(t, slices.ContainsFunc(history, func(s catalog.Summary) bool { return s.Score == nil }), false)
	}
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	var integrity string
	equal(t, db.QueryRow(`PRAGMA integrity_check`).Scan(&integrity), nil)
	equal(t, integrity, "ok")
	return numbers
}

func TestSixteenProcessesAddToANewFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "prompts.db")
	wait, start, err := os.Pipe()
	equal(t, err, nil)
	defer wait.Close()
	var writers []*exec.Cmd
	for range 16 {
		cmd := process(t, "add five", path)
		cmd.Stdin, cmd.Stdout = wait, new(strings.Builder)
		equal(t, cmd.Start(), nil)
		writers = append(writers, cmd)
	}
	start.Close()
	var printed string
	for _, cmd := range writers {
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%v: %s", err, cmd.Stdout)
		}
		printed += fmt.Sprint(cmd.Stdout)
	}
	numbers := checkAcknowledged(t, path, printed)
	slices.Sort(numbers)
	equal(t, []int{len(slices.Compact(numbers)), numbers[0], numbers[79]}, []int{80, 1, 80})
}

func TestAKilledWriterLosesNothingAcknowledged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 6 {
		path := filepath.Join(t.TempDir(), "prompts.db")
		var printed string
		for acknowledged := range 4 { // the first kill falls about the file's creation
			cmd := process(t, "add for ever", path)
			stdout := bufio.NewReader(must(cmd.StdoutPipe()))
			equal(t, cmd.Start(), nil)
			equal(t, must(stdout.ReadString('\n')), "started\n")
			for range acknowledged {
				printed += must(stdout.ReadString('\n'))
			}
			time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
			equal(t, cmd.Process.Kill(), nil)
			printed += string(must(io.ReadAll(stdout)))
			equal(t, cmd.Wait().Error(), "signal: killed")
			checkAcknowledged(t, path, printed)
		}
	}
}

func TestAReaderUndoesAHalfDoneWrite(t *testing.T) {
	cat, path := newCatalog(t)
	addTexts(t, cat, "n", "a")
	before := readFile(t, path)
	equal(t, process(t, "die in a write", path).Run().Error(), "signal: killed")
	equal(t, readFile(t, path) == before, false)
	reader := must(catalog.OpenReadOnly(t.Context(), path))
	defer reader.Close()
	equal(t, must(reader.Get(t.Context(), "n", "")).Request, "")
	equal(t, readFile(t, path) == before, true)
}

func TestAReaderSeesAnotherProcessMoveATag(t *testing.T) {
	cat, path := newCatalog(t)
	reader := must(catalog.OpenReadOnly(t.Context(), path))
	defer reader.Close()
	for _, text := range []string{"a", "b"} {
		addTexts(t, cat, "n", text)
		equal(t, process(t, "tag", path).Run(), nil)
		equal(t, must(reader.Get(t.Context(), "n@live", "")).Prompt.Text, text)
	}
}

// failsAndChangesNothing runs a role that must fail with the given words.
func failsAndChangesNothing(t *testing.T, role, path string, words ...string) {
	t.Helper()
	before := readFile(t, path)
	printed, err := process(t, role, path).Output()
	for _, want := range words {
		if err == nil || !strings.Contains(string(printed), want) {
			t.Errorf("got %q, %v; want %q", printed, err, want)
		}
	}
	equal(t, readFile(t, path) == before, true)
	equal(t, len(must(os.ReadDir(filepath.Dir(path)))), 1)
}

func TestAWriteWithNoRoomChangesNothing(t *testing.T) {
	cat, path := newCatalog(t)
	addTexts(t, cat, "n", "a")
	failsAndChangesNothing(t, "run out of room", path, path, "is full")
}

func TestReadOnlyFileAndFolder(t *testing.T) {
	for _, modes := range [][2]os.FileMode{{0o444, 0o555}, {0o666, 0o555}, {0o444, 0o777}} {
		cat, path := newCatalog(t)
		addTexts(t, cat, "n", "a")
		dir := filepath.Dir(path)
		for name, mode := range map[string]os.FileMode{path: modes[0], dir: modes[1], filepath.Dir(dir): 0o755} {
			equal(t, os.Chmod(name, mode), nil)
		}
		failsAndChangesNothing(t, "read and write without rights", path, "read a\n", path, "read-only")
		equal(t, os.Chmod(dir, 0o755), nil)
	}
}

func TestReadersThatNeverPauseLetAnotherProcessWrite(t *testing.T) {
	cat, path := largeCatalog(t, 2000) // so that reads take long enough to overlap
	add(t, cat, version("n", "text"))
	reading, stop := context.WithCancel(t.Context())
	var readers, started sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for range 8 {
		started.Add(1)
		readers.Go(func() {
			for answered := sync.OnceFunc(started.Done); reading.Err() == nil; answered() {
				must(cat.History(context.Background(), "tickets", model))
			}
		})
	}
	started.Wait()
	if out, err := process(t, "tag", path).Output(); err != nil { // it fails if it never gets the lock
		t.Fatalf("%v: %s", err, out)
	}
	equal(t, must(cat.Get(t.Context(), "n@live", "")).Number, 1)
}
