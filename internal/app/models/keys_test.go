package models

import (
	"testing"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
)

func TestAVendorsKeyGoesOnlyToItsVendorOrTheHostBesideIt(t *testing.T) {
	for _, c := range []struct {
		api, defaultHost, host string
		sent                   bool
	}{
		{spec.APIOpenAI, "", "https://api.openai.com/v1", true},
		{spec.APIOpenAI, "", "https://eu.api.openai.com", true},
		{spec.APIOpenAI, "http://localhost:9000/v1/", "127.0.0.1:9000", true},
		{spec.APIOllama, "", "ollama.com", true},
		{spec.APIOllama, "box", "http://BOX:11434", true},
		{spec.APIOpenAI, "", "", false},
		{spec.APIOpenAI, "", "http://api.openai.com", false},
		{spec.APIOpenAI, "", "https://api.openai.com.example.com", false},
		{spec.APIOpenAI, "", "https://example.com/api.openai.com", false},
		{spec.APIOpenAI, "", "https://ollama.com/v1", false},
		{spec.APIOpenAI, "https://example.com/ours/v1", "https://example.com/theirs/v1", false},
		{spec.APIOllama, "", "https://notollama.com", false},
		{spec.APIOllama, "box", "box:11435", false},
	} {
		defaults := app.ServerDefaults{Host: c.defaultHost, VendorKey: "vendor", VendorKeySource: "VENDOR_KEY"}
		if key, _ := keyFor(defaults, c.api, c.host); (key == "vendor") != c.sent {
			t.Errorf("%+v got the key %q", c, key)
		}
		defaults.Key = "ours"
		if key, _ := keyFor(defaults, c.api, c.host); key != "ours" {
			t.Errorf("%+v got %q in place of the key set for it", c, key)
		}
	}
}
