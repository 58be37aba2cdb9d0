package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// The subtests share a browser, since starting one takes longer than they do.
func TestScriptInBrowser(t *testing.T) {
	tab := newTab(t)
	for name, test := range map[string]func(visitor){
		"live": liveUpdates, "try": tryKeepsTextAndSendsOnce, "tags": backShowsAMovedTag, "models": modelsFollowTheName, "matrix": matrixByKeyboard,
	} {
		t.Run(name, func(t *testing.T) {
			test(visitor{t, tab.WithPanic(func(v any) { t.Helper(); t.Fatal(v) }), newSite(t, Access{})})
		})
	}
}

// want checks the value of a JavaScript expression.
func (v visitor) want(expression, want string) {
	v.Helper()
	if got := v.MustEval("() => String(" + expression + ")").Str(); got != want {
		v.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// back goes to the page before, and waits for something that it has.
func (v visitor) back(selector string) {
	v.MustEval(`() => history.back()`)
	v.MustElement(selector)
}

func liveUpdates(v visitor) {
	var down atomic.Bool
	s, pages := v.site, v.site.Config.Handler
	v.site.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		pages.ServeHTTP(w, r)
	}))
	defer v.site.Close()
	run := largeRun(3, 60)
	session := s.begin(run)
	s.check(session.End(s.Context(), runlog.Interrupted, nil))
	s.check(session.Close())
	v.MustSetViewport(1280, 500, 1, false)
	v.visit(runURL(session.Run.ID))
	v.says("The run was interrupted")
	v.MustEval(`() => {
		const row = document.getElementById("step-2");
		document.querySelector("#step-3 a").focus();
		row.scrollIntoView();
		getSelection().selectAllChildren(row.cells[1]);
		window.place = () => [getSelection(), document.activeElement.textContent, Math.round(row.getBoundingClientRect().top)].join();
		window.before = place();
	}`)

	log, err := runlog.Open(s.Context(), runlog.PathFor(s.svc.App.Catalog))
	s.check(err)
	defer log.Close()
	session, err = log.Resume(s.Context(), session.Run.ID)
	s.check(err)
	defer session.Close()
	s.check(session.SaveProgress(s.Context(), runlog.Progress{Stage: "test", Done: 3, Total: 5}))
	v.MustElementR(".notice.running", "3 of 5")
	v.want(`before.startsWith("rewrite the text,tickets@2,") && scrollY > 0`, "true")
	v.want("place()", v.MustEval("() => before").Str())

	down.Store(true)
	v.MustElementR("#offline:not([hidden])", "The server does not answer")
	v.look("run-offline")
	down.Store(false)
	v.MustElement("#offline[hidden]")
}

func tryKeepsTextAndSendsOnce(v visitor) {
	var requests atomic.Int32
	clicked := make(chan struct{})
	svc := newService(v.T, func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		requests.Add(1)
		select {
		case <-clicked:
		case <-ctx.Done():
		}
		return echo(ctx, req)
	})
	v.site = site{v.T, httptest.NewServer(Handler(svc, Access{})), svc}
	defer v.site.Close()
	v.site.add(tickets()...)
	v.site.add(catalog.Version{Name: "mail", Model: "small:1b", Prompt: prompt.Prompt{Text: "{subject}: {body}", Inputs: []string{"subject", "body"}}})
	v.visit("/try?a=tickets@1&a_model=small:1b&b=tickets@2&b_model=small:1b")
	v.MustElement("textarea").MustInput("billing")
	for range 3 {
		v.MustElement("button.primary").MustClick()
	}
	close(clicked)
	v.MustElementR(".figure", "billing")
	if n := requests.Load(); n != 2 {
		v.Errorf("three clicks sent %d requests, want one for each version", n)
	}
	v.look("try")

	v.press("tickets@2")
	v.back("textarea")
	v.MustWait(`() => document.querySelector("textarea").value == "billing"`)

	for _, side := range []string{"a", "b"} {
		v.MustElement("[name=" + side + "]").MustSelectAllText().MustInput("mail")
	}
	v.KeyActions().Press(input.ControlLeft).Type(input.Enter).MustDo()
	v.MustElementR(".notice", "other inputs")
	v.want(`[...document.querySelectorAll("textarea")].map((t) => t.name + "=" + t.value)`, "input.subject=billing,input.body=")
}

func backShowsAMovedTag(v visitor) {
	v.site.add(tickets()...)
	v.visit("/prompts/tickets@2?model=small:1b")
	v.says("production is on @2")
	follow(v.Page, func() { v.MustElementR(".lineage a", "^@3").MustClick() })
	v.press("Move here")
	v.says("production is on @3", "production @2 → @3")
	v.look("prompt")
	v.MustEval(`() => history.go(-2)`)
	v.MustElementR("h1", "^tickets@2$")
	v.says("production is on @3")
}

func modelsFollowTheName(v visitor) {
	v.site.add(tickets()...)
	v.site.add(catalog.Version{Name: "mail", Model: "tiny:1m", Prompt: prompt.Prompt{Text: "Answer."}})
	v.visit("/diff?a=tickets@1&a_model=small:1b&b=tickets@2&b_model=small:1b")
	const models = `[...document.querySelector("[name=b_model]").options].map((o) => o.value)`
	v.want(models, ",large:8b,small:1b")
	v.MustElement("[name=b]").MustSelectAllText().MustInput("mail@1")
	v.want(models, ",tiny:1m")
}

func matrixByKeyboard(v visitor) {
	const focused, inMatrix = "document.activeElement.title", `!!document.activeElement.closest("#matrix")`
	run := largeRun(77, 300)
	v.visit(v.site.record(run))
	v.MustElement("#matrix").MustFocus()
	v.Keyboard.MustType(input.Tab, input.ArrowDown)
	v.want(focused+`.split(",")[0]`, "Wanted "+run.Labels[1])
	v.Keyboard.MustType(input.Tab)
	v.want(inMatrix, "false")

	file := filepath.Join(v.TempDir(), "run.html")
	v.site.check(os.WriteFile(file, []byte(runFile(v.T, run)), 0o600))
	follow(v.Page, func() { v.MustNavigate("file://" + filepath.ToSlash(file)) })
	v.MustElement(`[href="#after-matrix"]`).MustType(input.Enter)
	v.MustElement("#after-matrix:focus")
	v.Keyboard.MustType(input.Tab)
	v.want(inMatrix, "false")

	cell := v.MustElement(".matrix button")
	title := *cell.MustAttribute("title")
	cell.MustType(input.Enter)
	v.MustElementR(":popover-open h2", "^"+title)
	v.look("file")
	v.Keyboard.MustType(input.Escape)
	v.want(`document.querySelector(":popover-open")`, "null")
	v.want(focused, title)
}
