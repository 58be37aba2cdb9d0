package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
)

// A servedFolder has a data file, a model server, and a catalog with a tuned prompt named tickets.
type servedFolder struct {
	testing.TB
	dir    string
	models *llmtest.Server
}

func newServedFolder(t testing.TB) servedFolder {
	f := servedFolder{t, t.TempDir(), llmtest.New(t, novice, "test", "other")}
	f.check(writeTickets(filepath.Join(f.dir, "tickets.csv"), 120))
	f.json("tune", "tickets.csv", "--model", "test", "--model-only", "--max-iterations", "3")
	return f
}

func (f servedFolder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f servedFolder) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "OLLAMA_HOST="+f.models.URL, "PROMPTTUNE_CATALOG=", "PROMPTTUNE_TOKEN=secret")
	return cmd
}

// json runs a command, and returns what it writes with --json.
func (f servedFolder) json(args ...string) (object map[string]any) {
	f.Helper()
	out, err := f.command("prompttune", append(args, "--json")...).Output()
	if err != nil || json.Unmarshal(out, &object) != nil {
		f.Fatalf("prompttune %q: %v: %s", args, err, out)
	}
	return object
}

// serve starts a server in a process of its own, and returns its address.
func (f servedFolder) serve(flags ...string) string {
	cmd := f.command("prompttune", append([]string{"serve", "--json", "--addr", "127.0.0.1:0"}, flags...)...)
	stdout, err := cmd.StdoutPipe()
	f.check(err)
	f.check(cmd.Start())
	f.Cleanup(func() {
		if runtime.GOOS == "windows" {
			f.check(cmd.Process.Kill())
			_ = cmd.Wait() // it reports the kill
			return
		}
		f.check(cmd.Process.Signal(os.Interrupt))
		f.check(cmd.Wait())
	})
	var started struct{ URL string }
	f.check(json.NewDecoder(stdout).Decode(&started))
	return started.URL
}

// fetched is a response whose body has been read and closed.
type fetched struct{ *http.Response }

// fetch sends a request with the token, and with headers as pairs of name and value.
func fetch(client *http.Client, method, url, body string, headers ...string) (fetched, []byte, error) {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return fetched{}, nil, err
	}
	req.Header.Set("Authorization", "Bearer secret")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := client.Do(req)
	if err != nil {
		return fetched{}, nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return fetched{resp}, data, err
}

// An apiClient checks each response against the server's own OpenAPI file.
type apiClient struct {
	servedFolder
	url  string
	spec *openapi3.T
	// seen holds each operation's ID with each status that it has given.
	seen map[string]bool
	etag string // of the last response
}

func newAPIClient(f servedFolder, url string) *apiClient {
	_, data, err := fetch(http.DefaultClient, "GET", url+"/api/v1/openapi.yaml", "")
	f.check(err)
	spec, err := openapi3.NewLoader().LoadFromData(data)
	f.check(err)
	for _, schema := range spec.Components.Schemas { // so that a property which the file omits is noticed
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return &apiClient{servedFolder: f, url: url, spec: spec, seen: map[string]bool{}}
}

func (c *apiClient) want(status int, method, path, body string, headers ...string) (object map[string]any) {
	c.Helper()
	resp, data, err := fetch(http.DefaultClient, method, c.url+"/api/v1/prompts"+path, body, headers...)
	c.check(err)
	if resp.StatusCode != status {
		c.Fatalf("%s %s %.60s: status %d, want %d: %s", method, path, body, resp.StatusCode, status, data)
	}
	router, err := legacy.NewRouter(c.spec)
	c.check(err)
	resp.Request.URL.Path = resp.Request.URL.EscapedPath() // the router would split a name at its slash
	route, _, err := router.FindRoute(resp.Request)
	c.check(err)
	c.check(openapi3filter.ValidateResponse(c.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: resp.Request, Route: route},
		Status:                 status, Header: resp.Header, Body: io.NopCloser(bytes.NewReader(data)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}))
	c.seen[fmt.Sprint(route.Operation.OperationID, " ", status)], c.etag = true, resp.Header.Get("ETag")
	if status != http.StatusNotModified {
		c.check(json.Unmarshal(data, &object))
	}
	return object
}

const anInput = `{"input": {"content": "my invoice is wrong"}}`

func TestAPIKeepsToItsDescription(t *testing.T) {
	t.Parallel()
	f := newServedFolder(t)
	f.json("add", "team/two words", "--model", "test", "--prompt", "Repeat it.")
	f.json("add", "team/two words", "--model", "other", "--prompt", "Repeat it.")
	c := newAPIClient(f, f.serve("--retry-time", "0", "--concurrency", "1", "--queue", "0"))
	c.checkSameAsCommands()
	c.checkTagsAndETags()
	c.checkTheManualsExample()
	c.checkBadRequests()
	c.checkBatches()
	c.checkModelFaults()

	for path, item := range c.spec.Paths.Map() {
		for _, operation := range item.Operations() {
			for status := range operation.Responses.Map() {
				if strings.HasPrefix(path, "/api/") && !c.seen[operation.OperationID+" "+status] {
					t.Errorf("%s is said to give status %s, but never did", path, status)
				}
			}
		}
	}
}

func (c *apiClient) checkSameAsCommands() {
	history := c.want(200, "GET", "/tickets/history", "")
	versions := history["versions"].([]any)
	page := c.want(200, "GET", "/tickets/history?limit=1&offset=1", "")
	maps.DeleteFunc(history, func(key string, _ any) bool { return key == "total" })
	for name, pair := range map[string][2]any{
		"list":    {c.json("list"), c.want(200, "GET", "", "")},
		"show":    {c.json("show", "tickets"), c.want(200, "GET", "/tickets", "")},
		"history": {c.json("history", "tickets"), history},
		"page":    {[]any{versions[1:2], float64(len(versions))}, []any{page["versions"], page["total"]}},
		"run":     {c.json("run", "tickets", "my invoice is wrong"), c.want(200, "POST", "/tickets/run", anInput)},
		"run@1":   {c.json("run", "tickets@1", "my invoice is wrong"), c.want(200, "POST", "/tickets@1/run", anInput)},
		"text": {
			c.json("run", "team/two words", "--model", "other", "my invoice is wrong"),
			c.want(200, "POST", "/team%2Ftwo%20words/run?model=other", anInput),
		},
	} {
		if diff := cmp.Diff(pair[0], pair[1]); diff != "" {
			c.Errorf("%s differs from the command's: %s", name, diff)
		}
	}
}

func (c *apiClient) checkTagsAndETags() {
	c.json("tag", "tickets@1", "live")
	for i, path := range []string{"", "/tickets/history", "/tickets@live"} {
		c.want(200, "GET", path, "")
		c.want(304, "GET", path, "", "If-None-Match", c.etag)
		c.json("tag", fmt.Sprint("tickets@", 2-i%2), "live")
		c.want(200, "GET", path, "", "If-None-Match", c.etag)
	}
	if v := c.want(200, "GET", "/tickets@live", ""); v["version"] != 2.0 {
		c.Errorf("the tag was moved to version 2, but version %v is served", v["version"])
	}
}

func (c *apiClient) checkTheManualsExample() {
	manual, err := os.ReadFile("../../docs/guides/apps.md")
	c.check(err)
	example := regexp.MustCompile(`curl \S+/api/v1/prompts(\S+) -d '(.*)'`).FindStringSubmatch(string(manual))
	if example == nil {
		c.Fatal("docs/guides/apps.md has no curl example")
	}
	c.json("tag", "tickets", "production")
	c.want(200, "POST", example[1], example[2])
}

func (c *apiClient) checkBadRequests() {
	for path, method := range map[string]string{"": "GET", "/tickets": "GET", "/tickets/history": "GET", "/tickets/run": "POST"} {
		c.want(401, method, path, "", "Authorization", "Bearer wrong")
		c.want(403, method, path, "", "Host", "other.example")
		if path != "" {
			c.want(404, method, strings.Replace(path, "tickets", "tikets", 1), anInput)
		}
	}
	c.want(400, "GET", "/tickets@0", "")
	c.want(400, "GET", "/tickets/history?limit=many", "")
	c.want(400, "POST", "/team%2Ftwo%20words/run", anInput)
	c.want(413, "POST", "/tickets/run", strings.Repeat(" ", 1<<20)+anInput)
	calls := len(c.models.Calls())
	for _, body := range []string{
		"", "text", "null", "{}", anInput + "{}", `{"input": "text"}`, `{"input": {"content": 7}}`, `{"input": {"content": null}}`,
		`{"input": {"content": " "}}`, `{"input": {"text": "x"}}`, `{"input": {"content": "x"}, "host": "` + c.models.URL + `"}`,
	} {
		c.want(400, "POST", "/tickets/run", body)
	}
	if len(c.models.Calls()) != calls {
		c.Error("a bad request reached the model")
	}
}

func (c *apiClient) checkModelFaults() {
	c.models.Set("test", llmtest.Say("no idea"))
	if got := c.want(422, "POST", "/tickets@1/run", anInput); got["text"] != "no idea" {
		c.Errorf("an unusable reply's text is lost: %v", got)
	}
	c.models.Fail(llmtest.Status(http.StatusServiceUnavailable, "down"))
	c.want(502, "POST", "/tickets/run", anInput)

	asked, release, done := make(chan bool), make(chan bool), make(chan error)
	c.models.Set("test", func(llm.Request) llm.Reply { asked <- true; <-release; return llm.Reply{} })
	go func() {
		_, _, err := fetch(http.DefaultClient, "POST", c.url+"/api/v1/prompts/tickets/run", anInput)
		done <- err
	}()
	<-asked
	c.want(429, "POST", "/tickets/run", anInput)
	close(release)
	c.check(<-done)

	c.models.Fail(llmtest.Hang)
	c.url = c.serve("--timeout", "50ms")
	c.want(504, "POST", "/tickets/run", anInput)
}
