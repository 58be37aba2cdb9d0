package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Access says who may use a server.
type Access struct {
	// Token, if set, must come with every request but those for /healthz and the pages' own files.
	Token string
	// Local marks a token that was made for a server on loopback. It keeps this machine's
	// other accounts from the rows and the tags, and programs need none to get answers.
	Local bool
	// Hosts are the names, beside localhost, by which the server is reached.
	Hosts []string
}

// Shared reports whether other machines may reach the server.
func (a Access) Shared() bool { return a.Token != "" && !a.Local }

// maxBody is the most bytes that a request's body may hold, unless it is an upload.
const maxBody = 1 << 20

// contentPolicy lets a page load only the server's own files, and run no inline code.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard passes on only the requests that the server's own users make.
func (s *server) guard(mux *http.ServeMux) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		_, route := mux.Handler(r)
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !s.knowsHost(host):
			fail(w, r, statusf(http.StatusForbidden, "this server does not answer to the name %q: if the name is yours, start it with --allow-host", host))
		case !s.admit(w, r) && !s.needsNoToken(route):
			s.askForToken(w, r)
		case origins.Check(r) != nil:
			fail(w, r, statusf(http.StatusForbidden, "a page on another site may not send this request"))
		case route == endpointPath: // it has its own limit
			mux.ServeHTTP(w, r)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, s.bodyLimit(r))
			mux.ServeHTTP(w, s.withTraffic(s.withMode(r)))
		}
	})
}

// knowsHost reports whether host is one of the server's own names. Any other could
// belong to a site that has pointed its name at this machine to read the pages.
func (s *server) knowsHost(host string) bool {
	host = strings.TrimSuffix(host, ".")
	if addr, err := netip.ParseAddr(host); err == nil && (addr.IsLoopback() || s.Shared()) {
		return true
	}
	is := func(name string) bool { return strings.EqualFold(name, host) }
	return is("localhost") || slices.ContainsFunc(s.Hosts, is)
}

func (s *server) needsNoToken(route string) bool {
	return route == "GET "+healthPath || route == "GET "+staticPath || s.Local && (route == endpointPath || route == "POST "+runPath || route == "POST "+batchPath)
}

// admit reports whether a request carries the token. One that has it in its address, as the link
// that serve prints does, gets a cookie for the pages that follow, and the token leaves the address.
func (s *server) admit(w http.ResponseWriter, r *http.Request) bool {
	if s.Token == "" {
		return true
	}
	// A browser sends a host's cookies to all its ports, so each server names its own.
	name, pass := cookiePrefix+(&url.URL{Host: r.Host}).Port(), digest(s.Token)
	if query := r.URL.Query(); query.Has("token") {
		given := query.Get("token")
		query.Del("token")
		if r.URL.RawQuery = query.Encode(); same(given, s.Token) {
			http.SetCookie(w, &http.Cookie{Name: name, Value: pass, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
			return true
		}
	}
	if cookie, err := r.Cookie(name); err == nil && same(cookie.Value, pass) {
		return true
	}
	return same(authorization(r), s.Token) || same(strings.TrimSpace(r.Header.Get(tokenHeader)), s.Token)
}

// authorization returns a request's bearer token, or its password.
func authorization(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}

func (s *server) askForToken(w http.ResponseWriter, r *http.Request) {
	inBrowser := "open the link that prompttune serve printed when it started"
	if !s.Local {
		inBrowser = "give it as the password"
		w.Header().Add("WWW-Authenticate", `Basic realm="prompttune: any name, and the token as the password"`)
	}
	w.Header().Add("WWW-Authenticate", "Bearer")
	if isEndpoint(r) {
		fail(w, r, statusf(http.StatusUnauthorized, "prompttune's token is missing or wrong: send it in the header %s, or as the API key if no upstream needs one", tokenHeader))
		return
	}
	fail(w, r, statusf(http.StatusUnauthorized, "the token is missing or wrong: in a browser, %s; from a program, send \"Authorization: Bearer TOKEN\"", inBrowser))
}

func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// same compares two secrets in a time that tells nothing of either.
func same(a, b string) bool {
	return subtle.ConstantTimeCompare([]byte(digest(a)), []byte(digest(b))) == 1
}
