package source

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestSecretsAreLeftOutAndComeBack(t *testing.T) {
	for _, text := range []string{
		"model:\r\n  api_key: abc123def # mine\r\n", `{"headers": {"Authorization": "Bearer abc123def"}, "x": 1}`, `{"a":1,"apiKey":"abc123def"}`,
		"url: https://me:abc123def@example.com/v1", "OPENAI=sk-abc123defabc123defabc123def\n", "# token = 'abc123def'\n",
		"endpoint: https://me:abc123def@example.com/?v=1&api-key=abc123def&x=2\n", `{"url": "https://example.com/v1?key=abc123def"}`,
		"token: >-\r\n  abc123def\r\nx: 1\r\n", "# was AIzaabc123defabc123defabc123defabc123\n",
		"  key: abc123defabc123defabc123def\n", `{"Cookie": "s=abc123def"}`, "conn: Endpoint=x;AccountKey=abc123defabc123defabc123def==",
	} {
		stored := withoutSecrets([]byte(text))
		if strings.Contains(string(stored), "abc123def") || !LacksSecret(stored) || string(WithSecretsOf(stored, []byte(text))) != text {
			t.Errorf("%q was stored as %q", text, stored)
		}
	}
	for _, text := range []string{"api_key: ${env:KEY}", `{"api_key": "{{key}}"}`, "max_tokens: 100000", `{"key": "delivery_address"}`, "password: the user cannot log in", `{"password": {"type": "string"}}`,
		"https://example.com/?monkey=bananas&key=${KEY}", "password: |\n  the user cannot log in\n",
	} {
		if stored := withoutSecrets([]byte(text)); string(stored) != text {
			t.Errorf("%q was stored as %q", text, stored)
		}
	}
}

func TestNewWordsMayNotBeMarksOfTheUsersTemplate(t *testing.T) {
	for _, c := range []struct {
		name, file, added string
		ok                bool
	}{
		{"a.prompt", "---\nmodel: x\n---\nRoute it.@\n{{ticket}}\n", " Greet {{name}}.", false},
		{"a.json", `[{"role": "system", "content": "Route it.@"}, {"role": "user", "content": "{{ticket}}"}]`, " {% if x %}", false},
		{"a.txt", "Route it.@\n{ticket}", ` Reply as {"label": "bug"}.`, false},
		{"a.txt", "Route it.@", " Greet {name}.", false},
		{"a.txt", "Route it.@\n{{ticket}}", ` Reply as {"label": "bug"}.`, true},
		{"a.txt", "Route it.@\n{ticket}", " A refund of $5 or 10% is billing.", true},
	} {
		with := func(text string) Files {
			return Files{{Name: c.name, Kind: KindPrompt, Data: []byte(strings.Replace(c.file, "@", text, 1))}}
		}
		if err := with("").CheckMarks(with(c.added)); (err == nil) != c.ok {
			t.Errorf("%q with %q: got %v", c.file, c.added, err)
		}
	}
}

func TestAllFilesAreReplacedOrNone(t *testing.T) {
	t.Chdir(t.TempDir())
	var files Files
	for _, path := range []string{"a.txt", filepath.Join(t.TempDir(), "a.txt")} {
		if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
		files = files.Add(KindPrompt, path, []byte("old"))
	}
	if files[0].Name != "a.txt" || files[1].Name != "2/a.txt" {
		t.Fatalf("the names are %q and %q", files[0].Name, files[1].Name)
	}
	edited, first := Files{{Data: []byte("new")}, {Data: []byte("new")}}, func() string { data, _ := os.ReadFile("a.txt"); return string(data) }
	_ = os.WriteFile(files[1].Path, []byte("changed"), 0o600)
	if _, err := files.Replace(edited); !errors.Is(err, ErrChanged) || first() != "old" {
		t.Fatalf("got %v and %q", err, first())
	}
	_ = os.WriteFile(files[1].Path, []byte("old"), 0o600)
	written, err := files.Replace(edited)
	info, _ := os.Stat("a.txt")
	if left, _ := os.ReadDir("."); err != nil || len(written) != 2 || first() != "new" || len(left) != 1 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %q, %v, %q, %v and %v", written, err, first(), left, info.Mode())
	}
}
