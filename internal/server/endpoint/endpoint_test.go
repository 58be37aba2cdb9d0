package endpoint_test

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/gateway/record"
	"github.com/prompttune/prompttune/internal/server/endpoint"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/server/web"
	"github.com/prompttune/prompttune/internal/testkit/clients"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/prompt"
)

// A site is prompttune between an app and its large model, with a small model beside it.
type site struct {
	testing.TB
	url, direct string
	service     *service.Service
	small       *llmtest.Server
	// last is the upstream's latest request. Once drifted is set, it gives every ticket to another team.
	last    atomic.Pointer[http.Request]
	drifted atomic.Bool
}

func newSite(t testing.TB) *site {
	s := &site{TB: t, small: llmtest.New(t, llmtest.Say("billing"))}
	large := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.last.Store(r)
		body, _ := io.ReadAll(r.Body)
		req, _ := gateway.ReadRequest(body)
		team := map[bool]string{true: "billing", false: "shipping"}[strings.Contains(string(body), "invoice") != s.drifted.Load()]
		gateway.Reply{Model: "large", Text: `{"team":"` + team + `"}`, PromptTokens: 30, ReplyTokens: 5}.Respond(req).Write(w)
	}))
	t.Cleanup(large.Close)
	models := spec.DefaultModels
	models.Task.Host, models.RetryTime = s.small.URL, 0
	s.direct, s.service = large.URL, service.New(service.Config{App: app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}, Servers: models, Queue: 8})
	t.Cleanup(func() { s.service.Close() })
	return s
}

// serve starts prompttune, in front of the large model if there are settings for traffic.
func (s *site) serve(traffic *service.Traffic, access web.Access) {
	if traffic != nil {
		traffic.Upstream, traffic.RouteTimeout = must(gateway.NewUpstream(s.direct)), time.Minute
		s.service.Traffic = *traffic
	}
	server := httptest.NewServer(web.Handler(s.service, access))
	s.Cleanup(server.Close)
	s.url = server.URL
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A head is a response without its body.
type head struct {
	Status     string
	StatusCode int
	Header     http.Header
}

func (s *site) send(path, body string, header ...string) (head, string) {
	req := must(http.NewRequestWithContext(s.Context(), map[bool]string{true: "GET", false: "POST"}[body == ""], s.url+path, strings.NewReader(body)))
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		panic(err)
	}
	defer resp.Body.Close()
	return head{resp.Status, resp.StatusCode, resp.Header}, string(must(io.ReadAll(resp.Body)))
}

func request(ticket, more string) string {
	return fmt.Sprintf(`{"model":"large",%s"messages":[{"role":"system","content":"Name the team, in JSON."},{"role":"user","content":%q}]}`, more, "Ticket: "+ticket)
}

// ask returns what answered a request, and its text.
func (s *site) ask(body string) (stage, text string) {
	resp, got := s.send(gateway.ChatPath, body, "Authorization", "Bearer the-apps-key-1234")
	return resp.Header.Get(gateway.StageHeader), gateway.ReadReply([]byte(got)).Text
}

func ticket(i int) string {
	random, text := rand.New(rand.NewPCG(uint64(i), 1)), []string{"invoice", "parcel"}[i%2]
	for range 6 {
		text += " " + strings.Fields("my the new old is was late wrong missing today again please help with order last week sent never came")[random.IntN(20)]
	}
	return text
}

// learn records some traffic, and tunes "tickets" on it.
func (s *site) learn() {
	recorder := must(record.Open(s.TempDir(), 1<<20, func(err error) { s.Error(err) }))
	s.serve(&service.Traffic{Recorder: recorder}, web.Access{})
	for i := range 200 {
		s.ask(request(ticket(i), []string{"", "", `"stream":true,`}[i%3]))
	}
	s.await(func() bool { return recorder.Status().Saved == 200 })
	job := spec.Default()
	job.Data, job.Name, job.Tag, job.Models = data.Source{Name: filepath.Join(recorder.Folder, recorder.Files()[0].Name)}, "tickets", "production", s.service.Servers
	job.Models.Task.Name, job.Search.MaxError = llmtest.DefaultModel, 0.1
	if result := must(tune.Run(s.Context(), s.service.App, job)); result.Tag == "" || result.Steps[0].Prompt.Text != "Name the team, in JSON." {
		s.Fatalf("the run ended as %s, and began with %q", result.Report.Headline, result.Steps[0].Prompt.Text)
	}
}

func (s *site) await(done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("it never happened")
		}
	}
}

func (s *site) add(name string, p prompt.Prompt) {
	if _, _, err := s.service.Add(s.Context(), catalog.Version{Name: name, Model: llmtest.DefaultModel, Prompt: p}); err != nil {
		s.Fatal(err)
	}
}

var twoLabels = prompt.Prompt{Text: "Sort it.", Labels: []prompt.Label{{Name: "billing"}, {Name: "shipping"}}}

func TestRecordTuneAndRoute(t *testing.T) {
	s := newSite(t)
	s.learn()
	s.serve(&service.Traffic{Routes: []string{"tickets@production"}, CheckShare: 1}, web.Access{})
	for body, want := range map[string]string{
		request(ticket(1001), ""):                                     `{"team": "shipping"}`,
		request(ticket(1002), `"stream":true,"temperature":0.2,`):     `{"team": "billing"}`,
		request(ticket(1001), `"n":2,`):                               "",
		request(ticket(1001), `"stop":["}"],`):                        "",
		request(ticket(1001), `"response_format":{"type":"other"},`):  "",
		request("Quelle heure est-il à Tombouctou ?", ""):             "",
		strings.Replace(request(ticket(1001), ""), "Name", "Rate", 1): "",
		request(ticket(1001)+"\n\nhelp please", ""):                   "",
		"not JSON": "",
	} {
		if stage, text := s.ask(body); (stage == gateway.StageUpstream) != (want == "") || text != cmp.Or(want, `{"team":"shipping"}`) {
			t.Errorf("%s: %s answered %s", body, stage, text)
		}
	}
	metricsHave := func(line string) bool { _, metrics := s.send("/metrics", ""); return strings.Contains(metrics, line) }
	s.await(func() bool { return metricsHave(`route_checks_total{agreed="true",route="tickets@production"} 2`) })
	if _, page := s.send("/traffic", ""); !strings.Contains(page, "2 of 6 requests") || s.last.Load().Header.Get("Authorization") != "Bearer the-apps-key-1234" {
		t.Errorf("the upstream got %v, and the page is:\n%s", s.last.Load().Header, page)
	}

	byName := func(more string) string {
		return strings.Replace(request(ticket(1001), more), "large", "tickets@production", 1)
	}
	if resp, body := s.send(gateway.ChatPath, byName(`"tool_choice":"required",`)); resp.StatusCode != http.StatusBadRequest || !strings.Contains(body, "tool_choice") {
		t.Errorf("a call was required, and it gave %s: %s", resp.Status, body)
	}

	s.drifted.Store(true)
	s.await(func() bool { stage, _ := s.ask(request(ticket(1001), "")); return stage == gateway.StageUpstream })
	if !metricsHave(`route_stopped{route="tickets@production"} 1`) {
		t.Error("the route has not stopped")
	}

	// A version that the tag moves to starts anew. This one asks the small model, whose faults the app never sees.
	s.drifted.Store(false)
	must(s.service.Tag(t.Context(), "tickets@1", "", "production"))
	s.await(func() bool { stage, _ := s.ask(request(ticket(1000), "")); return stage == prompt.StageModel })
	s.small.Close()
	if stage, text := s.ask(request(ticket(1001), "")); stage != gateway.StageUpstream || text != `{"team":"shipping"}` {
		t.Errorf("with the small model down, %s answered %s", stage, text)
	}

	s.add("plain", twoLabels)
	if err := endpoint.CheckRoute(t.Context(), s.service, "plain"); err == nil || !strings.Contains(err.Error(), "--record") {
		t.Errorf("a version that knows no log gave %v", err)
	}
}

func TestAProgramsTextsAreShownButNotRun(t *testing.T) {
	s := newSite(t)
	s.add("claims", prompt.Prompt{Texts: []prompt.NamedText{{Name: "decide.txt", Text: "Decide."}}})
	s.serve(nil, web.Access{})
	if resp, page := s.send("/prompts/claims", ""); resp.StatusCode != 200 || !strings.Contains(page, "[decide.txt]") {
		t.Errorf("%s:\n%s", resp.Status, page)
	}
	for path, body := range map[string]string{gateway.ChatPath: strings.Replace(request("x", ""), "large", "claims", 1), "/api/v1/prompts/claims/run": `{"input":{"content":"x"}}`} {
		if resp, text := s.send(path, body); resp.StatusCode != 400 || !strings.Contains(text, "texts of a program") {
			t.Errorf("%s: %s %s", path, resp.Status, text)
		}
	}
}

func TestTheServersTokenNeverGoesUpstream(t *testing.T) {
	s := newSite(t)
	s.serve(&service.Traffic{}, web.Access{Token: "own-token"})
	if resp, body := s.send(gateway.ChatPath, request("x", ""), "Authorization", "Bearer key"); resp.StatusCode != 401 || !strings.Contains(body, `"message"`) || s.last.Load() != nil {
		t.Errorf("with no token: %s %s", resp.Status, body)
	}
	for _, header := range [][]string{{"X-Prompttune-Token", "own-token", "Authorization", "Bearer key", "Cookie", "prompttune-1=own-token"}, {"Authorization", "Bearer own-token"}} {
		if resp, _ := s.send(gateway.ChatPath, request("x", ""), header...); resp.StatusCode != 200 || strings.Contains(fmt.Sprint(s.last.Load().Header), "own-token") {
			t.Errorf("%s, and the upstream got %v", resp.Status, s.last.Load().Header)
		}
	}
}

func TestOfficialSDKs(t *testing.T) {
	for script, interpreter := range map[string]func(testing.TB) string{"sdk.py": clients.Python, "sdk.js": func(t testing.TB) string { return clients.Node(t, "openai") }} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			command, alone, front := interpreter(t), newSite(t), newSite(t)
			alone.add("tickets", twoLabels)
			alone.serve(nil, web.Access{Token: "made-for-loopback", Local: true})
			front.serve(&service.Traffic{}, web.Access{})
			out, err := exec.CommandContext(t.Context(), command, filepath.Join("testdata", script), alone.url+"/v1", front.url+"/v1").CombinedOutput()
			if want := "tickets\nbilling model true\nbilling true\n404 model_not_found\n400\n" + `{"team":"shipping"} 35` + "\n"; err != nil || string(out) != want {
				t.Errorf("%v:\n%s", err, out)
			}
		})
	}
}

// BenchmarkRequest times one request to a server that answers at once. What the gateway adds is the difference from "direct".
func BenchmarkRequest(b *testing.B) {
	s := newSite(b)
	s.learn()
	fits, routes := request(ticket(1001), ""), []string{"tickets@production"}
	other := strings.Replace(fits, "Name", strings.Repeat("Think hard. ", 300), 1)
	run := func(name, body string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.ask(body)
			}
		})
	}
	s.url = s.direct
	run("direct", other)
	s.serve(&service.Traffic{Routes: routes}, web.Access{})
	run("passed on", other)
	run("answered by a classifier", fits)
	s.serve(&service.Traffic{Recorder: must(record.Open(b.TempDir(), 1<<30, func(error) {}))}, web.Access{})
	run("passed on and recorded", other)
}
