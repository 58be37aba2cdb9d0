package web

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// A site is a server on a catalog of its own, which a test fills as another process would.
type site struct {
	testing.TB
	*httptest.Server
	svc *service.Service
}

// echo answers with the last line of its input.
func echo(_ context.Context, req llm.Request) (llm.Reply, error) {
	lines := strings.Split(req.Messages[len(req.Messages)-1].Content, "\n")
	return llm.Reply{Text: lines[len(lines)-1]}, nil
}

func newService(t testing.TB, model llm.Func) *service.Service {
	svc := service.New(service.Config{
		App: app.App{Catalog: filepath.Join(t.TempDir(), "prompts.db")}, Servers: spec.Models{Concurrency: 2, Timeout: time.Minute},
	})
	svc.Connect = func(context.Context, string) (models.Model, error) {
		return models.Model{Chat: model}, nil
	}
	t.Cleanup(func() { svc.Close() })
	return svc
}

func newSite(t testing.TB, access Access) site {
	svc := newService(t, echo)
	server := httptest.NewServer(Handler(svc, access))
	t.Cleanup(server.Close)
	return site{t, server, svc}
}

func (s site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// add stores versions, and gives them their tags.
func (s site) add(versions ...catalog.Version) {
	s.Helper()
	c, err := catalog.Open(s.Context(), s.svc.App.Catalog)
	s.check(err)
	defer c.Close()
	for _, v := range versions {
		stored, _, err := c.Add(s.Context(), v)
		s.check(err)
		for _, tag := range v.Tags {
			_, err := c.Tag(s.Context(), stored.ID().Ref(), v.Model, tag)
			s.check(err)
		}
	}
}

// begin records a run's steps, and leaves it running.
func (s site) begin(t runlog.Tuning) *runlog.Session {
	s.Helper()
	log, err := runlog.Open(s.Context(), runlog.PathFor(s.svc.App.Catalog))
	s.check(err)
	session, err := log.BeginTuning(s.Context(), t.Run, runlog.Start{Shape: t.Shape})
	s.check(err)
	s.Cleanup(func() { session.Close(); log.Close() })
	for _, step := range t.Steps {
		step.Outcomes = t.Result.Best.Outcomes
		s.check(session.SaveStep(s.Context(), step))
	}
	return session
}

func (s site) finish(session *runlog.Session, t runlog.Tuning) {
	s.Helper()
	s.check(session.SaveVerdict(s.Context(), *t.Result, t.Summary.Version, t.Standing))
	s.check(session.End(s.Context(), runlog.Done, nil))
}

// record stores a finished run, and returns the path of its page.
func (s site) record(t runlog.Tuning) string {
	session := s.begin(t)
	s.finish(session, t)
	return runURL(session.Run.ID)
}

type response struct {
	status int
	header http.Header
	body   string
}

// do sends a request, with headers as pairs of name and value. A body is sent as a form.
func (s site) do(method, path, body string, headers ...string) response {
	s.Helper()
	req, err := http.NewRequestWithContext(s.Context(), method, s.URL+path, strings.NewReader(body))
	s.check(err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := s.Client().Do(req)
	s.check(err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	s.check(err)
	return response{resp.StatusCode, resp.Header, string(data)}
}

// want returns the body of a response that has the status wanted.
func (s site) want(status int, method, path, body string, headers ...string) string {
	s.Helper()
	r := s.do(method, path, body, headers...)
	if r.status != status {
		s.Errorf("%s %s %q: status %d, want %d: %.300s", method, path, headers, r.status, status, tags.ReplaceAllString(r.body, ""))
	}
	return r.body
}

func (s site) get(path string) string {
	s.Helper()
	return s.want(http.StatusOK, "GET", path, "")
}

// tickets returns three versions for one model, the second of them tagged, and one for another model.
func tickets() []catalog.Version {
	scored := func(value float64, on string) []catalog.Score {
		return []catalog.Score{{Metric: "accuracy", Value: value, Interval: [2]float64{value - 0.08, value + 0.06}, Rows: 60, ScoredOn: on}}
	}
	first := catalog.Version{Name: "tickets", Model: "small:1b", Task: "multiclass", Move: "baseline", Scores: scored(0.5, catalog.OnTest)}
	first.Prompt = prompt.Prompt{Text: "Sort the ticket.", Labels: []prompt.Label{{Name: "billing"}, {Name: "bug"}}, Enforce: true}
	second := first
	second.Parent, second.Move, second.Tags, second.Scores = catalog.ID{Name: "tickets", Model: "small:1b", Number: 1}, "examples", []string{"production"}, scored(0.9, catalog.OnTest)
	second.Prompt.Text = "Sort the support message."
	second.Prompt.Examples = []prompt.Example{{Input: prompt.Values{"content": "I was charged twice"}, Answer: "billing"}}
	third := second
	third.Move, third.Message, third.Tags, third.Scores = "rewrite", "Mention refunds", nil, scored(0.93, catalog.OnTraining)
	third.Prompt.Text = "Sort the support message. A refund is billing."
	other := first
	other.Model, other.Scores = "large:8b", scored(0.7, catalog.OnValidation)
	return []catalog.Version{other, first, second, third}
}

// markupVersion has markup in every text that comes from a user.
func markupVersion(text string) catalog.Version {
	examples := []prompt.Example{{Input: prompt.Values{"content": text}, Answer: markup}}
	return catalog.Version{
		Name: markup, Model: markup, Move: markup, Message: markup, Task: markup, Request: markup, Tags: []string{markup},
		Prompt: prompt.Prompt{Text: text, Examples: examples},
		Scores: []catalog.Score{{Metric: markup, Scorer: markup, ScoredOn: catalog.OnTest}},
	}
}
