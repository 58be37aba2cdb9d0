package app

import "testing"

func TestAVendorsKeyGoesOnlyToItsVendorOrTheHostBesideIt(t *testing.T) {
	for _, c := range []struct {
		api, defaultHost, host string
		sent                   bool
	}{
		{APIOpenAI, "", "https://api.openai.com/v1", true},
		{APIOpenAI, "", "https://eu.api.openai.com", true},
		{APIOpenAI, "http://localhost:9000/v1/", "127.0.0.1:9000", true},
		{APIOllama, "", "ollama.com", true},
		{APIOllama, "box", "http://BOX:11434", true},
		{APIOpenAI, "", "", false},
		{APIOpenAI, "", "http://api.openai.com", false},
		{APIOpenAI, "", "https://api.openai.com.example.com", false},
		{APIOpenAI, "", "https://example.com/api.openai.com", false},
		{APIOpenAI, "", "https://ollama.com/v1", false},
		{APIOpenAI, "https://example.com/ours/v1", "https://example.com/theirs/v1", false},
		{APIOllama, "", "https://notollama.com", false},
		{APIOllama, "box", "box:11435", false},
	} {
		defaults := ServerDefaults{Host: c.defaultHost, VendorKey: "vendor", VendorKeySource: "VENDOR_KEY"}
		if key, _ := defaults.keyFor(c.api, c.host); (key == "vendor") != c.sent {
			t.Errorf("%+v got the key %q", c, key)
		}
		defaults.Key = "ours"
		if key, _ := defaults.keyFor(c.api, c.host); key != "ours" {
			t.Errorf("%+v got %q in place of the key set for it", c, key)
		}
	}
}
