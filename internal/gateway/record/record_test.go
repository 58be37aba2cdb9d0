package record_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/gateway/record"
)

const key = "sk-test-0123456789"

func add(r *record.Recorder, system, user string) {
	messages := fmt.Sprintf(`{"role":"user","content":%q}`, user)
	if system != "" {
		messages = fmt.Sprintf(`{"role":"system","content":%q},`, system) + messages
	}
	stream := "data: {\"choices\":[{\"delta\":{\"content\":\"bil\"}}]}\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"ling\"}}]}\n\ndata: [DONE]\n\n"
	r.Add(http.Header{"Authorization": {"Bearer " + key}}, []byte(`{"messages":[`+messages+"]\n}"), gateway.Response{Status: http.StatusOK, Body: []byte(stream)})
}

func open(t *testing.T, folder string, limit int64) *record.Recorder {
	r, err := record.Open(folder, limit, func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEachPromptHasOneFileAlsoAfterARestart(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "traffic")
	for range 2 {
		r := open(t, folder, 1<<20)
		for i := range 5 {
			text := fmt.Sprintf("Order %d, with %s", i, key)
			add(r, "Sort it.", []string{text, text + ": late"}[i%2])
			add(r, fmt.Sprintf("Today is 2025-01-0%d. Rate it.", i+1), text)
			add(r, "Be helpful.", "Translate this: "+text)
			add(r, "Be helpful.", "Shorten this: "+text)
			add(r, "", "Is this spam? "+text)
			add(r, "", text+"\nWhich team is this for?")
		}
	}
	files := open(t, folder, 1).Files()
	for _, f := range files {
		data, _ := os.ReadFile(filepath.Join(folder, f.Name))
		info, _ := os.Stat(filepath.Join(folder, f.Name))
		if text := string(data); strings.Count(text, "\n") != 10 || strings.Count(text, `"content":"billing"`) != 10 || strings.Contains(text, key) {
			t.Errorf("%s holds:\n%s", f.Name, text)
		} else if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has the mode %v", f.Name, info.Mode())
		}
	}
	if len(files) != 6 {
		t.Errorf("got %v", files)
	}
}

func TestInputsThatLookLikePromptsEndUpTogether(t *testing.T) {
	r := open(t, t.TempDir(), 1<<20)
	for i := range 100 {
		add(r, fmt.Sprintf("You help our customer, whose number is %d.", i), "Hello")
		add(r, "Sort it.", fmt.Sprintf("Order %d: late", i))
	}
	if files := r.Files(); len(files) > 15 {
		t.Errorf("got %d files", len(files))
	}
}

func TestLimitAndBrokenReplies(t *testing.T) {
	r := open(t, t.TempDir(), 1000)
	for _, response := range []gateway.Response{{Status: 429, Body: []byte(`{}`)}, {Status: 200, Body: []byte(`data: {"choices":[{"delta":{"content":"bil"}}]}`)}} {
		r.Add(nil, []byte(`{"messages":[{"role":"user","content":"x"}]}`), response)
	}
	if len(r.Files()) > 0 {
		t.Error("a reply that failed was saved")
	}
	for range 10 {
		add(r, "Sort it.", "Hello")
	}
	if s := r.Status(); s.Saved == 0 || s.Saved+s.Lost != 10 || !strings.Contains(s.Problem, "--record-limit") || slices.ContainsFunc(r.Files(), func(f record.File) bool { return f.Size > 1000 }) {
		t.Errorf("got %+v and %v", s, r.Files())
	}
}
