package app

import (
	"net/url"
	"strings"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/llm/openai"
)

// ServerDefaults are what a run does not store about a server. The fields that end in
// Source say where a user sets each, for messages.
type ServerDefaults struct {
	Host, HostSource string
	// Key is for whichever server is named.
	Key, KeySource string
	// VendorKey is the key of an account with OpenAI or Ollama, which other programs use too.
	VendorKey, VendorKeySource string
	// ID is as [llm.Server.ID].
	ID string
}

// keyFor returns the key for the server at host, and where to set one. The vendor's key
// goes only to the vendor, or to the default host, which the user has set beside it.
func (d ServerDefaults) keyFor(api, host string) (key, source string) {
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
	if api == APIOpenAI {
		if client, err := openai.New("", llm.Server{Host: host}); err == nil {
			return client.Address()
		}
	} else if client, err := ollama.New("", llm.Server{Host: host}); err == nil {
		return client.Address()
	}
	return ""
}

func isVendor(api, address string) bool {
	domain := map[string]string{APIOpenAI: "api.openai.com", APIOllama: "ollama.com"}[api]
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "https" && strings.HasSuffix("."+u.Host, "."+domain+":443")
}
