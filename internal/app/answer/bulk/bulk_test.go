package bulk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

var errDown = errors.New("the server is down")

// echo replies with its input, and fails once it has used up its calls.
type echo struct{ left atomic.Int64 }

func (e *echo) Generate(_ context.Context, req llm.Request) (llm.Reply, error) {
	if e.left.Add(-1) < 0 {
		return llm.Reply{}, errDown
	}
	runtime.Gosched()
	return llm.Reply{Text: req.Messages[len(req.Messages)-1].Content}, nil
}

// label labels data with at most so many calls, and returns the output.
func label(t *testing.T, data, out string, p prompt.Prompt, calls int64, s Settings) (string, Summary, error) {
	t.Helper()
	f, err := Open(io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))), "data", dataset.Options{}, p)
	if err != nil {
		t.Fatal(err)
	}
	model := &echo{}
	model.left.Store(calls)
	s.Model = model
	summary, err := f.Label(t.Context(), out, s)
	written, _ := os.ReadFile(out) // there is none after an error
	return string(written), summary, err
}

func numbered(n int) (in, out string) {
	var a, b strings.Builder
	for i := range n {
		fmt.Fprintf(&a, "row %d\n", i)
		fmt.Fprintf(&b, "row %d,row %[1]d,,\n", i)
	}
	return "text\n" + a.String(), "text,answer,confidence,problem\n" + b.String()
}

func TestColumnsAreKept(t *testing.T) {
	labels := prompt.Prompt{Text: "Sort it.", Labels: []prompt.Label{{Name: "bug"}, {Name: "billing"}}}
	fields := prompt.Prompt{Text: "Find them.", Fields: []prompt.Field{{Name: "city"}, {Name: "tags", Nested: true}}}
	for _, c := range []struct {
		p             prompt.Prompt
		in, out, want string
	}{
		{labels, "\ufeff;Text;answer\n007;a bug;x\n=1;hm;\n3;;y\n", "out.csv",
			"\ufeff,Text,answer,predicted_answer,confidence,problem\n007,a bug,x,bug,,\n'=1,hm,,,,the reply names no label\n3,,y,,,the row has no text\n"},
		{fields, `{"n":1.50,"text":"{\"tags\":[1]}","meta":{"a":null}}`, "out.jsonl",
			`{"n":1.50,"text":"{\"tags\":[1]}","meta":{"a":null},"city":null,"tags":[1],"confidence":null,"problem":null}` + "\n"},
	} {
		if got, _, err := label(t, c.in, filepath.Join(t.TempDir(), c.out), c.p, 2, Settings{}); err != nil || got != c.want {
			t.Errorf("got %q, %v\nwant %q", got, err, c.want)
		}
	}
}

func TestOrderIsKept(t *testing.T) {
	in, want := numbered(500)
	if got, _, err := label(t, in, filepath.Join(t.TempDir(), "out.csv"), prompt.Prompt{Text: "Echo."}, 500, Settings{Concurrency: 8}); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestResume(t *testing.T) {
	in, want := numbered(50)
	p := prompt.Prompt{Text: "Echo."}
	for name, c := range map[string]struct {
		p       prompt.Prompt
		digest  string
		edit    *strings.Replacer
		resumed int
	}{
		"unchanged":     {p, "", strings.NewReplacer(), 30},
		"edited":        {p, "", strings.NewReplacer("row 20", "other"), 20},
		"another model": {p, "new", strings.NewReplacer(), 0},
		"another text":  {prompt.Prompt{Text: "Repeat."}, "", strings.NewReplacer(), 0},
	} {
		dir := t.TempDir()
		out := filepath.Join(dir, "out.csv")
		if got, summary, err := label(t, in, out, p, 30, Settings{}); !errors.Is(err, errDown) || got != "" || summary.Rows != 30 {
			t.Fatalf("the broken attempt wrote %q after %d rows: %v", got, summary.Rows, err)
		}
		journal := filepath.Join(dir, ".out.csv.progress")
		kept, err := os.ReadFile(journal)
		if err := errors.Join(err, os.WriteFile(journal, append(kept, `{"key":"cut short by a kill`...), 0o600)); err != nil {
			t.Fatal(err)
		}
		got, summary, err := label(t, c.edit.Replace(in), out, c.p, int64(50-c.resumed), Settings{Digest: c.digest})
		if entries, _ := os.ReadDir(dir); err != nil || got != c.edit.Replace(want) || summary.Resumed != c.resumed || len(entries) != 1 {
			t.Errorf("%s: %v, %+v, files %v\n%s", name, err, summary, entries, got)
		}
	}
}

func TestOneWriterAtATime(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.csv")
	j, err := openJournal(out, prompt.Prompt{}, "")
	if err != nil {
		t.Fatal(err)
	}
	defer j.close()
	if _, _, err := label(t, "text\na b", out, prompt.Prompt{}, 1, Settings{}); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("got %v", err)
	}
}

func TestMemoryIsFlat(t *testing.T) {
	const rows = 20_000
	in, _ := numbered(rows)
	var live []int64
	measure := func(s Summary) {
		if s.Rows == 1000 || s.Rows == rows-1000 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			live = append(live, int64(stats.HeapAlloc))
		}
	}
	_, _, err := label(t, in, filepath.Join(t.TempDir(), "out.csv"), prompt.Prompt{Text: "Echo."}, rows, Settings{OnProgress: measure})
	if err != nil || live[1]-live[0] > 10*rows {
		t.Errorf("the heap went from %d to %d bytes: %v", live[0], live[1], err)
	}
}
