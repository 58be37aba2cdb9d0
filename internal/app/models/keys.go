package models

import (
	"net/url"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
)

// keyFor returns the key for the server at host, and where to set one. The vendor's key
// goes only to the vendor, or to the default host, which the user has set beside it.
func keyFor(d app.ServerDefaults, api, host string) (key, source string) {
	address := addressOf(api, host)
	switch own := address != "" && (isVendor(api, address) || d.Host != "" && address == addressOf(api, d.Host)); {
	case d.VendorKeySource == "":
		return d.Key, d.KeySource
	case own && d.Key == "":
		return d.VendorKey, d.KeySource + " or " + d.VendorKeySource
	case !own && d.Key == "" && d.VendorKey != "":
		return "", d.KeySource + " (" + d.VendorKeySource + " is sent only to its own service, or to the address in " + d.HostSource + ")"
	}
	return d.Key, d.KeySource
}

// addressOf returns the address that a client makes of host, or "" if it can make none.
func addressOf(api, host string) string {
	if api == spec.APIOpenAI {
		if client, err := openai.New("", llm.Server{Host: host}); err == nil {
			return client.Address()
		}
	} else if client, err := ollama.New("", llm.Server{Host: host}); err == nil {
		return client.Address()
	}
	return ""
}

func isVendor(api, address string) bool {
	domain := map[string]string{spec.APIOpenAI: "api.openai.com", spec.APIOllama: "ollama.com"}[api]
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "https" && strings.HasSuffix("."+u.Host, "."+domain+":443")
}
