package transport

import (
	"strings"
	"testing"
)

func TestParseHost(t *testing.T) {
	for host, want := range map[string]string{
		"":                     "http://127.0.0.1:11434",
		"box":                  "http://box:11434",
		` "box:80" `:           "http://box:80",
		":8080":                "http://127.0.0.1:8080",
		"0.0.0.0":              "http://127.0.0.1:11434",
		"http://0.0.0.0:1/":    "http://127.0.0.1:1",
		"::1":                  "http://[::1]:11434",
		"[::1]:1":              "http://[::1]:1",
		"http://box":           "http://box",
		"https://box/p/":       "https://box/p",
		"box:99999":            "",
		"ftp://box":            "",
		"http://":              "",
		"two words":            "",
		"http://u:secret@box":  "",
		"http://box?k=secret1": "",
	} {
		u, err := ParseHost(host, "11434")
		if want == "" && (err == nil || strings.Contains(err.Error(), "secret")) || want != "" && (err != nil || u.String() != want) {
			t.Errorf("ParseHost(%q) = %v, %v, want %q", host, u, err, want)
		}
	}
}

func FuzzParseHost(f *testing.F) {
	f.Add("https://box:1/p")
	f.Fuzz(func(t *testing.T, host string) {
		if u, err := ParseHost(host, "1"); err == nil && (u.User != nil || u.Host == "") {
			t.Errorf("ParseHost(%q) = %v", host, u)
		}
	})
}
