package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/format"
	"html"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
)

// byCue answers billing to a text about an invoice, and else login.
func byCue(req llm.Request) llm.Reply {
	label := "login"
	if strings.Contains(req.Messages[len(req.Messages)-1].Content, "invoice") {
		label = "billing"
	}
	if len(req.Schema) > 0 {
		label = `"` + label + `"`
	}
	return llm.Reply{Text: label}
}

// ticketFile has rows whose team follows from one word, but for one in eleven.
func ticketFile(rows int) string {
	csv := "id,text,team\n"
	for i := range rows {
		cue := []string{"invoice", "password"}[(i+i%11/10)%2]
		csv += fmt.Sprintf("%d,my %s t%x w%x,%s\n", 1000+i, cue, i*7919, i*104729, []string{"billing", "login"}[i%2])
	}
	return csv
}

// newWorkshop returns a site whose jobs reach a scripted model server.
func newWorkshop(t testing.TB) (site, *llmtest.Server) {
	models := llmtest.New(t, byCue, "small:1b")
	server := spec.DefaultModels
	server.Task.Host = models.URL
	return siteOn(t, service.Config{App: app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}, Servers: server}), models
}

func siteOn(t testing.TB, config service.Config) site {
	svc := service.New(config)
	server := httptest.NewServer(Handler(svc, Access{}))
	t.Cleanup(func() { server.Close(); svc.Close() })
	server.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return site{t, server, svc}
}

func (s site) restarted() site {
	s.Close()
	s.check(s.svc.Close())
	return siteOn(s.TB, s.svc.Config)
}

// post sends a form that must be accepted, and returns where it leads.
func (s site) post(path, form string, headers ...string) string {
	s.Helper()
	r := s.do("POST", path, form, headers...)
	if r.status != http.StatusSeeOther {
		s.Fatalf("POST %s: status %d: %.900s", path, r.status, strings.Join(strings.Fields(tags.ReplaceAllString(r.body, " ")), " "))
	}
	return r.header.Get("Location")
}

func fileForm(name, content string) (body string, headers []string) {
	var b bytes.Buffer
	form := multipart.NewWriter(&b)
	part, _ := form.CreateFormFile("file", name)
	fmt.Fprint(part, content)
	form.Close()
	return b.String(), []string{"Content-Type", form.FormDataContentType()}
}

func (s site) upload(name, content string) string {
	s.Helper()
	body, headers := fileForm(name, content)
	return s.post("/data", body, headers...)
}

// await follows a page, as an open tab does, until it matches a pattern. It returns the page's last path.
func (s site) await(path, pattern string) string {
	s.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		switch r := s.do("GET", path, ""); {
		case r.status == http.StatusSeeOther:
			path = r.header.Get("Location")
		case wanted.MatchString(r.body):
			return path
		case time.Now().After(deadline) || strings.Contains(r.body, "notice failed"):
			s.Fatalf("%s never matched %s: %s", path, pattern, strings.Join(strings.Fields(tags.ReplaceAllString(r.body, " ")), " "))
		}
	}
}

const (
	tuneForm   = "name=tickets&model=small:1b&steps=2"
	hasVerdict = `(?s)class="badge (done|stopped)".*(went from|beat the starting|already gets)`
)

// hang has a server's chat requests wait, after the first few, until their callers give up.
func hang(models *llmtest.Server, after int) {
	models.FailWhen(func(n int, _ llmtest.Call) llmtest.Fault {
		if n <= after {
			return nil
		}
		return func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	})
}

func TestUploadCorrectTheColumnsAndTune(t *testing.T) {
	s, _ := newWorkshop(t)
	file := s.upload(`C:\Users\me\tickets.csv`, strings.Replace(ticketFile(60), "id,text,team", "label,text,team", 1))
	wantText(t, s.get("/data"), "tickets.csv", "up to 64 MiB")
	wantText(t, s.want(400, "POST", file+"/columns", "role=&role=&role=answer"), "no column is an input")
	s.post(file+"/columns", "role=&role=input&role=answer")
	wantText(t, s.get(file), "Rows 60", "One of two labels", "billing 30", "small:1b")

	wantText(t, s.want(400, "POST", file+"/tune", "name=a@b&model=small:1b&steps=2&prompt=Kept+text"), "has an @", "Kept text")
	wantText(t, s.want(400, "POST", file+"/tune", "name=a&model=other&steps=2"), `no chat model "other"`)
	run := s.await(s.post(file+"/tune", tuneForm+"&prompt=Which+team%3F%0D%0ASay."), hasVerdict)
	wantText(t, s.get(run), "tickets.csv", "on small:1b")
	if v, err := s.svc.Get(t.Context(), "tickets@1", ""); err != nil || v.Prompt.Text != "Which team?\nSay." {
		t.Errorf("the first version's text is %q: %v", v.Prompt.Text, err)
	}

	s.post(file+"/delete", "")
	s.want(404, "GET", file, "")
	s.get(run)
	if left, _ := filepath.Glob(strings.TrimSuffix(s.svc.App.Catalog, ".db") + ".uploads/*/*"); len(left) > 0 {
		t.Errorf("a deleted upload left %q", left)
	}
}

func TestALayoutSettlesAFileThatCannotBeRead(t *testing.T) {
	s, _ := newWorkshop(t)
	file := s.upload("tickets.csv", ticketFile(6))
	s.post(file+"/layout", "encoding=klingon")
	wantText(t, s.get(file), "cannot be tuned on", "klingon")
	s.post(file+"/layout", "separator=,")
	wantText(t, s.get(file), "Rows 6")
}

func TestRunsQueueAndOutliveTheServer(t *testing.T) {
	s, models := newWorkshop(t)
	hang(models, 5)
	file := s.upload("tickets.csv", ticketFile(60))
	first, second := s.post(file+"/tune", tuneForm), s.post(file+"/tune", strings.Replace(tuneForm, "tickets", "later", 1))
	run := s.await(first, `(?s)Run <code>.*/stop"`)
	wantText(t, s.get(second), "Queued", "waits for 1 other")
	wantText(t, s.get("/runs"), "Tune later on small:1b")
	s.want(409, "POST", file+"/delete", "")
	s.want(400, "POST", run+"/resume", "")

	s = s.restarted()
	wantText(t, s.get(run), "The run was interrupted", "Resume")
	wantText(t, s.get(second), "It was interrupted")
	s.post(run+"/resume", "")
	s.await(run, `badge running`)
	s.post(regexp.MustCompile(`/jobs/\w+/stop`).FindString(s.get(run)), "")
	wantText(t, s.get(run), "The run was interrupted")

	models.FailWhen(nil)
	s.post(run+"/resume", "")
	s.post(second+"/resume", "")
	s.await(run, hasVerdict)
	s.await(second, hasVerdict)
}

func TestAnsweringARunsQuestion(t *testing.T) {
	s, _ := newWorkshop(t)
	file := s.upload("tickets.csv", ticketFile(60))
	run := s.await(s.post(file+"/tune", tuneForm+"&interactive=on"), `name="feedback"`)
	s.want(400, "POST", run+"/resume", "feedback=+")
	s.post(run+"/resume", "feedback=An+invoice+is+billing.")
	s.await(run, `(?s)name="feedback".*Feedback given`)
	s.post(run+"/resume", "accept=&feedback=half+a+thought")
	page := s.get(s.await(run, hasVerdict))
	if wantText(t, page, "An invoice is billing.", "(accepted the best so far)"); strings.Contains(page, "half a thought") {
		t.Error("accepting sent the text in the box too")
	}
	wantText(t, page, "at its limit of steps", `--feedback "…"`, "Go on with this")
	s.want(400, "POST", run+"/resume", "")
}

func TestARunStoppedAtALimitGetsAsMuchAgain(t *testing.T) {
	s, _ := newWorkshop(t)
	run := s.await(s.post(s.upload("tickets.csv", ticketFile(60))+"/tune", "name=tickets&model=small:1b&steps=1"), "Search as long again")
	s.post(run+"/resume", "")
	s.await(run, `(?s)went from.*id="step-2"`)
	if stored, err := runs.Find(t.Context(), s.svc.App, "tickets"); err != nil || stored.TuneSettings.Spec.Search.MaxIterations != 2 {
		t.Errorf("the run's settings are %+v: %v", stored.TuneSettings.Spec.Search, err)
	}
}

func TestAPlainTune(t *testing.T) {
	s, _ := newWorkshop(t)
	file := s.upload("tickets.csv", ticketFile(60))
	wantText(t, s.want(400, "POST", file+"/tune", tuneForm+"&plain=on&max_error=5"), "“Error limit” needs answers with a confidence")
	s.await(s.post(file+"/tune", tuneForm+"&plain=on"), "It can be pasted anywhere")
	if stored, err := runs.Find(t.Context(), s.svc.App, "tickets"); err != nil || !stored.TuneSettings.Spec.Search.Plain {
		t.Errorf("the run's settings are %+v: %v", stored.TuneSettings.Spec.Search, err)
	}
}

func TestAdviceOnTestRowsNamesNoFlag(t *testing.T) {
	s, _ := newWorkshop(t)
	picked := "text,label,label_pick\n"
	for i := range 60 {
		picked += fmt.Sprintf("ticket %d,%s,unsure\n", i, []string{"billing", "bug"}[i%2])
	}
	for file, advice := range map[string]string{ticketFile(6): "add rows", picked: "label more rows under “Label”"} {
		if page := s.get(s.upload("tickets.csv", file)); !strings.Contains(page, advice+"</li>") {
			t.Errorf("no warning ends in %q: %s", advice, page)
		}
	}
}

func TestNoRequestNamesAPathAServerOrACommand(t *testing.T) {
	s, _ := newWorkshop(t)
	other, dir := llmtest.New(t, byCue, "small:1b"), filepath.Dir(s.svc.App.Catalog)
	file := s.upload("../../prompts.db", ticketFile(60))
	extra := url.Values{"host": {other.URL}, "embed_host": {other.URL}, "scorer": {"command:touch ran"}, "test": {s.svc.App.Catalog}, "out": {filepath.Join(dir, "out.csv")}}
	s.await(s.post(file+"/tune", tuneForm+"&"+extra.Encode()), hasVerdict)
	s.want(404, "GET", "/data/..%2Fprompts.db", "")
	stored, err := runs.Find(t.Context(), s.svc.App, "tickets")
	if s.check(err); len(other.Calls()) > 0 || len(stored.TuneSettings.Spec.Scoring.Scorers) > 0 {
		t.Errorf("the form chose a server or a scorer: %+v", stored.TuneSettings)
	}

	log, err := s.svc.App.OpenRunLog(t.Context())
	s.check(err)
	defer log.Close()
	for want, settings := range map[string]tune.Settings{
		"scored by a command":    {Spec: spec.Spec{Models: spec.Models{Task: spec.Model{Name: "m"}}, Scoring: spec.Scoring{Scorers: []string{"exact,command:./score"}}}},
		"a further model server": {Spec: spec.Spec{Models: spec.Models{Task: spec.Model{Name: "m"}, Mutator: spec.Model{Host: other.URL}}}},
	} {
		session, err := log.BeginTuning(t.Context(), runlog.Run{Name: "terminal"}, runlog.Start{Settings: settings})
		s.check(err)
		s.check(session.Close())
		wantText(t, s.get(runURL(session.Run.ID)), want)
		wantText(t, s.want(400, "POST", runURL(session.Run.ID)+"/resume", ""), want)
	}
}

func TestUploadLimits(t *testing.T) {
	s, _ := newWorkshop(t)
	s.svc.Workbench.MaxUpload, s.svc.Workbench.MaxStored = 2<<20, 3<<20
	refused := func(status int, name string, size int, want string) {
		t.Helper()
		body, headers := fileForm(name, strings.Repeat("a", size))
		wantText(t, s.want(status, "POST", "/data", body, headers...), want)
	}
	refused(413, "large.csv", 2<<20+1, "larger than the limit of 2.0 MiB")
	refused(400, "empty.csv", 0, "empty.csv is empty")
	refused(400, "", 0, "no file was sent")
	s.upload("fits.csv", strings.Repeat("a", 2<<20))
	refused(413, "more.csv", 1<<20+1, "their limit of 3.0 MiB")
	if kept, _ := filepath.Glob(strings.TrimSuffix(s.svc.App.Catalog, ".db") + ".uploads/*/original"); len(kept) != 1 {
		t.Errorf("the files kept are %q", kept)
	}
}

func TestReadOnlyRefusesTheWorkbench(t *testing.T) {
	s, _ := newWorkshop(t)
	s.add(tickets()...)
	run := runURL(s.begin(smallRun()).Run.ID)
	s.svc.ReadOnly = true
	for _, route := range workbenchRoutes {
		if route.path != "/use/{ref}" {
			wantText(t, s.want(403, route.method, route.path, ""), "--read-only")
		}
	}
	for _, path := range []string{"/", "/runs", run, "/use/tickets@production"} {
		if page := s.get(path); strings.Contains(page, `method="post"`) || strings.Contains(page, `href="/data`) {
			t.Errorf("%s offers what would be refused", path)
		}
	}
	if _, err := os.Stat(strings.TrimSuffix(s.svc.App.Catalog, ".db") + ".uploads"); err == nil {
		t.Error("a read-only server made a folder")
	}
}

func TestAnsweringAFile(t *testing.T) {
	s, models := newWorkshop(t)
	s.add(tickets()...)
	models.Set("small:1b", func(req llm.Request) llm.Reply {
		return llm.Reply{Text: strings.Replace(byCue(req).Text, "login", "bug", 1)}
	})
	body, headers := fileForm("new.csv", "note,text\n=1+1,my invoice\nthe invoice,it crashes\n")
	preview := s.post("/data?ref=tickets@2&model=small:1b", body, headers...)
	wantText(t, s.get(preview), "Answer new.csv", "2 rows")

	hang(models, 0)
	job := s.post(preview, "column=text")
	s.want(404, "GET", job+"/file", "")
	s.post(job+"/stop", "")
	wantText(t, s.get(job), "It was interrupted")
	models.FailWhen(nil)
	s.await(s.post(job+"/resume", ""), "<h2>2 rows answered")
	got := s.do("GET", job+"/file", "")
	if want := "note,text,answer,confidence,problem\n'=1+1,my invoice,billing,,\nthe invoice,it crashes,bug,,\n"; got.body != want ||
		got.header.Get("Content-Disposition") != "attachment; filename=new-answered.csv" {
		t.Errorf("the download is %q, with %v", got.body, got.header)
	}
	s.post(job+"/remove", "")
	s.want(404, "GET", job, "")
}

func TestTheCallsToCopyWork(t *testing.T) {
	s := newSite(t, Access{Token: "secret"})
	v := markupVersion("Repeat it.")
	v.Prompt.Examples, v.Prompt.Inputs = nil, []string{"körper"}
	s.add(v)
	page := s.want(200, "GET", useURL(v.Name, v.Model), "", "Authorization", "Bearer secret")
	code := func(language string) string {
		return html.UnescapeString(regexp.MustCompile(`(?s)<pre id="call-` + language + `"[^>]*>(.*?)</pre>`).FindStringSubmatch(page)[1])
	}
	if formatted, err := format.Source([]byte(code("Go"))); err != nil || string(formatted) != code("Go") || strings.Contains(page, "secret") {
		t.Errorf("the page holds the token, or its Go is not well formed: %v\n%s", err, code("Go"))
	}
	for program, args := range map[string][]string{"curl": {"sh", "-c", code("curl")}, "python3": {"python3", "-c", code("Python")}} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(program, "is not on PATH")
			}
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Env = append(os.Environ(), "PROMPTTUNE_TOKEN=secret", "no_proxy=*")
			out, err := cmd.Output()
			answer := struct{ Text string }{string(out)}
			if program == "curl" && err == nil {
				answer.Text = ""
				err = json.Unmarshal(out, &answer)
			}
			if err != nil || !strings.Contains(answer.Text, "your text") {
				t.Errorf("%s gave %q: %v", args[2], out, err)
			}
		})
	}
}
