package web

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/prompttune/prompttune/internal/app/runlog"
)

var screenshots = flag.String("screenshots", "", "`folder` for a picture of each page: light and dark, wide and narrow")

func newTab(t *testing.T) *rod.Page {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	l := launcher.New().Bin(path).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update").Set("hide-scrollbars")
	address, err := l.Launch()
	if err != nil {
		t.Fatal(err)
	}
	browser := rod.New().ControlURL(address).NoDefaultDevice().MustConnect()
	t.Cleanup(func() { browser.MustClose(); l.Cleanup() })
	return browser.MustPage().Timeout(5 * time.Minute).WithPanic(func(v any) { t.Helper(); t.Fatal(v) })
}

// follow does something that leads to another page, and waits for that page.
func follow(tab *rod.Page, action func()) {
	loaded := tab.WaitNavigation(proto.PageLifecycleEventNameLoad)
	action()
	loaded()
}

func TestInBrowser(t *testing.T) {
	tab, s := newTab(t), newSite(t, Access{})
	visit := func(address string) { follow(tab, func() { tab.MustNavigate(address) }) }
	says := func(phrase string) { t.Helper(); wantText(t, tab.MustHTML(), phrase) }
	look := func(name string) { t.Helper(); inspect(t, tab, name) }

	visit(s.URL)
	look("empty")
	s.add(markupVersion(markup))
	s.add(tickets()...)
	for name, path := range map[string]string{
		"catalog": "/", "diff": "/diff", "error": "/prompts/tikets", "markup": promptURL(markup, ""),
		"run-markup": s.record(markupRun()), "run-edits": s.record(editedRun()), "run-fields": s.record(fieldRun()), "run-tools": s.record(toolRun()), "run-77": s.record(largeRun(77, 300)),
	} {
		visit(s.URL + path)
		look(name)
	}

	run := smallRun()
	session := s.begin(run)
	s.check(session.SaveProgress(t.Context(), runlog.Progress{Stage: "test", Done: 3, Total: 5}))
	visit(s.URL + "/runs")
	look("runs")
	visit(s.URL + runURL(session.Run.ID))
	look("run-live")
	s.check(session.SaveQuestion(t.Context(), runlog.Question{Wrong: run.Result.Best.Outcomes[2:]}))
	s.check(session.End(t.Context(), runlog.Waiting, nil))
	tab.MustElement(".notice.waiting") // this and the verdict appear with no reload
	says("What the best prompt still gets wrong 3")
	look("run-waiting")
	s.finish(session, run)
	tab.MustElement(".notice.better")
	look("run")
	follow(tab, func() { tab.MustElement(`a[title="Wanted bug, answered billing"]`).MustType(input.Enter) })
	says("4 text of line 4 bug Correct it billing bug Save bug billing 55% sure")
	look("rows")
}

// inspect checks the page at a desktop's width and at a phone's.
func inspect(t *testing.T, tab *rod.Page, name string) {
	t.Helper()
	for _, width := range []int{375, 1280} {
		tab.MustSetViewport(width, 800, 1, false)
		if over := tab.MustEval(`() => document.documentElement.scrollWidth - innerWidth`).Int(); over > 0 {
			t.Errorf("%s is %d pixels too wide for a window of %d", name, over, width)
		}
		photograph(t, tab, fmt.Sprint(name, "-", width))
	}
	if tab.MustEval(`() => document.title == "ran" || getComputedStyle(document.body).marginTop != "0px"`).Bool() {
		t.Errorf("%s ran a user's markup, or has no style", name)
	}
}

func photograph(t *testing.T, tab *rod.Page, name string) {
	if *screenshots == "" {
		return
	}
	for _, scheme := range []string{"light", "dark"} {
		media := proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if err := media.Call(tab); err != nil {
			t.Fatal(err)
		}
		tab.MustScreenshotFullPage(filepath.Join(*screenshots, name+"-"+scheme+".png"))
	}
}
