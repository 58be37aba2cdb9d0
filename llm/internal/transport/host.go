package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// ParseHost reads a server's address as Ollama reads OLLAMA_HOST: without a
// scheme it is http, on this machine and on port unless it says otherwise.
func ParseHost(host, port string) (*url.URL, error) {
	host = strings.Trim(host, "\"' \t\r\n")
	if strings.ContainsAny(host, "@?#") {
		// The address is shown and stored, and so is not repeated here.
		return nil, errors.New("a server's address cannot hold a password or a query")
	}
	address, bare := host, !strings.Contains(host, "://")
	if ip := net.ParseIP(host); ip != nil && ip.To4() == nil {
		address = "[" + host + "]"
	}
	if bare {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || !bare && u.Host == "" || !validPort(u.Port()) {
		return nil, fmt.Errorf("%q is not a server's address, such as localhost:%s or https://example.com", host, port)
	}
	name := u.Hostname()
	if name == "" || name == "0.0.0.0" { // where a server listens; Windows cannot connect to it
		name = "127.0.0.1"
	}
	if bare || u.Port() != "" {
		u.Host = net.JoinHostPort(name, cmp.Or(u.Port(), port))
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""
	return u, nil
}

func validPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil
}
