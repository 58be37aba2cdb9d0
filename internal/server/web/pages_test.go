package web

import (
	"context"
	"fmt"
	"html"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/refine"
)

func TestNoCatalogSaysWhatToRunAndIsNotCreated(t *testing.T) {
	s := newSite(t, Access{})
	for _, path := range []string{"/", "/runs", "/try", "/diff"} {
		wantText(t, s.get(path), "prompttune tune tickets.csv")
	}
	s.want(404, "POST", "/tags", "ref=tickets&tag=production")
	s.want(404, "GET", "/runs/tickets", "")
	if _, err := os.Stat(s.svc.App.Catalog); err == nil {
		t.Error("the server created a catalog")
	}
	s.add(tickets()...)
	wantText(t, s.get("/"), "large:8b small:1b", "0.700 accuracy validation", "0.900 accuracy test @2 is the best of 3 versions production @2")
}

func TestSearch(t *testing.T) {
	s := newSite(t, Access{})
	s.add(tickets()...)
	wantText(t, s.get("/?search=REFUND+sort"), "No match in 1 version @3")
	wantText(t, s.get("/?search=bug"), "@1 0.700 accuracy validation of 1 version") // a label
	page := s.get("/?search=the+ticket.")
	if wantText(t, page, "@1 0.500 accuracy test of 3 versions"); strings.Contains(page, "tickets@3") {
		t.Errorf("the page leads to a version that lacks the words: %s", page)
	}
	wantText(t, s.get("/?search=nowhere"), "Nothing matches “nowhere”")
}

func TestPromptPageAndMovingATag(t *testing.T) {
	s := newSite(t, Access{})
	s.add(tickets()...)
	wantText(t, s.get("/prompts/tickets@production?model=small:1b"),
		"tickets @2 production", "@3 rewrite the text training 0.930 from @1", "0.900 0.82 to 0.96 60 test rows", "user I was charged twice", "user {content}")
	wantText(t, s.want(200, "POST", "/tags", "ref=tickets@3&model=small:1b&tag=production"), "tickets @3 production", "production @2 → @3")
	wantText(t, s.want(400, "POST", "/tags", "ref=tickets@1&model=small:1b&tag=7"), "use a word", "Sort the ticket.")
	if page := s.get("/prompts/tickets@1?model=large:8b"); !strings.Contains(page, `<option value="production">`) {
		t.Error("the name's tag is not offered")
	}
	const form = "ref=tickets@1&model=small:1b&tag=production&change="
	wantText(t, s.want(200, "POST", "/tags", form+"remove"), "production was removed Put back")
	wantText(t, s.want(200, "POST", "/tags", form+"rollback"), "production is on @3")
	wantText(t, s.want(200, "POST", "/tags", form+"rollback"), "production is on @2 Move here Remove")
	s.want(200, "POST", "/tags", "ref=tickets@3&model=small:1b&tag=production")

	s.svc.ReadOnly = true
	wantText(t, s.want(403, "POST", "/tags", "ref=tickets@1&model=small:1b&tag=production"), "--read-only")
	page := s.get("/prompts/tickets@production?model=small:1b")
	if wantText(t, page, "tickets @3"); strings.Contains(page, "<form") {
		t.Error("a read-only page offers a form")
	}
}

func TestANameWithSeveralModelsHasAPage(t *testing.T) {
	s := newSite(t, Access{})
	for _, model := range []string{"a", "b"} {
		s.add(catalog.Version{Name: "pair", Model: model, Prompt: prompt.Prompt{Text: "Written for " + model}})
	}
	s.add(catalog.Version{Name: "pair", Model: "b", Prompt: prompt.Prompt{Text: "Only for b"}})
	wantText(t, s.get("/prompts/pair"), "Written for a")
	wantText(t, s.get("/prompts/pair@2"), "Only for b")
}

func TestDiff(t *testing.T) {
	s := newSite(t, Access{})
	s.add(tickets()...)
	page := s.get("/diff?a=tickets@1&a_model=large:8b&b=tickets@2&b_model=small:1b")
	if !strings.Contains(page, "Sort the <del>ticket</del>.") || !strings.Contains(page, "Sort the <ins>support message</ins>.") {
		t.Errorf("the changed words are not marked: %s", page)
	}
	wantText(t, page, "0 removed, 1 added", "cannot be compared", "Metric tickets@1 for large:8b validation tickets@2 for small:1b test accuracy 0.700 0.900")
	wantText(t, s.get("/diff?a=tickets@1&a_model=small:1b&b=tickets@2&b_model=small:1b"), "Gain accuracy 0.500 0.900 +0.400")
	wantText(t, s.want(404, "GET", "/diff?a=tickets@9&a_model=small:1b&b=tickets@1&b_model=small:1b", ""), "has no version 9")
}

func TestTheFirstVersionIsComparedWithAnother(t *testing.T) {
	s := newSite(t, Access{})
	first := tickets()[1]
	s.add(first)
	if strings.Contains(s.get("/prompts/tickets@1"), "/diff?") {
		t.Error("a lone version is compared with itself")
	}
	first.Prompt.Options.ReplyTokens = 9
	s.add(first)
	compare := regexp.MustCompile(`href="(/diff[^"]*)"`).FindStringSubmatch(s.get("/prompts/tickets@1"))[1]
	wantText(t, s.get(html.UnescapeString(compare)), "Text Unchanged tickets@1 for small:1b tickets@2 for small:1b Sort the ticket. Sort the ticket. Other parts 1 changed")
}

func TestTheChartJoinsOnlyScoresOnTheSameRows(t *testing.T) {
	var view promptView
	for i, hash := range []string{"a", "b", "a"} {
		id := catalog.ID{Name: "n", Number: i + 1}
		view.Lineage = append(view.Lineage, catalog.Summary{ID: id, Parent: catalog.ID{Name: "n", Number: i}, Score: &catalog.Score{Metric: "accuracy", DataHash: hash}})
	}
	if lines := view.Scores().Lines; len(lines) != 1 || lines[0].Points[0].X != 1 || lines[0].Points[1].X != 3 {
		t.Errorf("want one line, from version 1 to 3; got %v", lines)
	}
}

func TestRequestsAreShownWithTheServersOptions(t *testing.T) {
	s := newSite(t, Access{})
	s.svc.Servers.ReplyTokens = 4321
	s.add(catalog.Version{Name: "free", Model: "m", Prompt: prompt.Prompt{Text: "Answer."}})
	wantText(t, s.want(200, "POST", "/try", "a=free&b=free&input.content=x"), ": 4321")
	wantText(t, s.get("/prompts/free"), ": 4321")
}

func TestTry(t *testing.T) {
	s := newSite(t, Access{})
	s.add(tickets()...)
	s.add(catalog.Version{Name: "mail", Model: "small:1b", Prompt: prompt.Prompt{Text: "{subject}: {content}", Inputs: []string{"subject", "content"}}})
	const pair = "a=tickets@2&a_model=small:1b&b=mail&b_model=small:1b"
	wantText(t, s.want(200, "POST", "/try", pair+"&input.content=bug&input.subject=Hello"), "bug No confidence", "Hello: bug")
	wantText(t, s.want(200, "POST", "/try", pair+"&input.content=hm&input.subject=Hello"), "Unusable: the reply names no label hm")
	for _, page := range []string{s.want(200, "POST", "/try", pair+"&input.content=bug"), s.get("/try?" + pair + "&input.content=bug&input.subject=x")} {
		if !strings.Contains(page, `name="input.subject"`) || strings.Contains(page, "What the model was sent") {
			t.Errorf("a get, or a form that lacks an input, should ask and not run: %s", page)
		}
	}
}

func TestOwnMessagesAndReasoningAreShown(t *testing.T) {
	s := newSite(t, Access{})
	s.svc.Connect = func(context.Context, string) (models.Model, error) {
		return models.Model{Chat: llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) {
			if req.Schema == nil {
				return llm.Reply{Text: "Ice is frozen."}, nil
			}
			return llm.Reply{Text: `{"verdict":"true","sure":1}`}, nil
		})}, nil
	}
	s.add(catalog.Version{Name: "claims", Model: "m", Prompt: prompt.Prompt{
		Text: "Check each claim.", ReasonTokens: 64, Schema: []byte(`{"type":"object"}`), AnswerField: "verdict",
		Turns: []prompt.Turn{{Role: "user", Content: "Claim: fire is cold"}, {Role: "assistant", Content: "false"}, {Role: "user", Content: "Claim: {content}"}},
	}})
	wantText(t, s.get("/prompts/claims"), "your own messages user Claim: fire is cold assistant false user Claim: {content} inputs",
		"reasoning before each answer, in at most 64 tokens", "assistant {the model’s reasoning} user Now give only the answer.")
	wantText(t, s.want(200, "POST", "/try", "a=claims&b=claims&input.content=ice+is+cold"),
		`true Its reasoning Ice is frozen. The whole reply {"verdict":"true","sure":1}`, "assistant Ice is frozen. user Now give only the answer.")
}

func TestLongListsComeInPages(t *testing.T) {
	s := newSite(t, Access{})
	versions := make([]catalog.Version, 60)
	for i := range versions {
		versions[i] = catalog.Version{Name: "long", Model: "m", Prompt: prompt.Prompt{Text: fmt.Sprint("text ", i)}}
	}
	s.add(versions...)
	wantText(t, s.get("/prompts/long"), "1 to 50 of 60")
	wantText(t, s.get("/prompts/long@3"), "51 to 60 of 60")
	wantText(t, s.get("/prompts/long?page=-4"), "1 to 50 of 60")
	run := s.record(largeRun(2, 300))
	wantText(t, s.get(run+"/rows/cell-0-0?page=2"), "51 to 100 of")
	s.want(404, "GET", run+"/rows/cell-9-9", "")
}

func TestRefineRunShowsItsQuestion(t *testing.T) {
	s := newSite(t, Access{})
	log, err := runlog.Open(t.Context(), runlog.PathFor(s.svc.App.Catalog))
	s.check(err)
	defer log.Close()
	session, err := log.Begin(t.Context(), runlog.Run{Kind: runlog.KindRefine, Model: "small:1b", Source: "Describe a mug and/or cup"}, nil)
	s.check(err)
	defer session.Close()
	s.check(session.SaveResult(t.Context(), refine.Result{Draft: "A mug.", Feedback: "Which colour?", Iterations: 1, Steps: []refine.Step{
		{Role: refine.RoleGenerator, Round: 1, Text: "A mug."},
		{Role: refine.RoleCritic, Round: 1, Critique: &refine.Critique{Feedback: "Which colour?", NeedsInput: true}},
	}}))
	s.check(session.End(t.Context(), runlog.Waiting, nil))
	wantText(t, s.get(runURL(session.Run.ID)), "a mug and/or cup", "Waiting for your feedback Which colour?", "1 generator A mug. 1 critic Which colour?")
}

var links = regexp.MustCompile(`(?:href|src)="([^"#][^"]*)"`)

// Names here hold slashes, quotes and markup, so every link is put to the test too.
func TestEveryLinkLeadsToAPageThatShowsMarkupAsText(t *testing.T) {
	s := newSite(t, Access{})
	s.add(markupVersion(markup), markupVersion(markup+" ?#%"))
	s.record(markupRun())
	seen, queue := map[string]bool{}, []string{"/"}
	for ; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if seen[path] || strings.HasPrefix(path, "/static/") || strings.HasPrefix(path, "/api/") || path == uploadsPath {
			continue
		}
		seen[path] = true
		page := s.get(path)
		wantNoMarkup(t, path, page)
		for _, link := range links.FindAllStringSubmatch(page, -1) {
			queue = append(queue, html.UnescapeString(link[1]))
		}
	}
	if len(seen) < 12 {
		t.Errorf("only %d pages were reached", len(seen))
	}
	form := url.Values{"a": {markup}, "b": {markup}, "input.content": {markup}}
	wantNoMarkup(t, "the answers", s.want(200, "POST", "/try", form.Encode()))
	wantNoMarkup(t, "an error", s.want(404, "GET", "/"+url.PathEscape(markup), ""))
}
