package web

import (
	"strings"
	"testing"

	"github.com/prompttune/prompttune/catalog"
)

func TestRollBackNamesItsDestinationAndUndoesTheLastMoveOnce(t *testing.T) {
	s := newSite(t, Access{})
	s.add(tickets()...)
	const small, onSmall = "/prompts/tickets@2?model=small:1b", "ref=tickets@2&model=small:1b&tag=production"
	s.want(200, "POST", "/tags", "ref=tickets@1&model=small:1b&tag=production")
	s.want(200, "POST", "/tags", onSmall)
	wantText(t, s.get(small), "Roll back to @1 for small:1b")

	// Once the tag has moved to another model, the old model's page says who still gets it, and undoes that move.
	s.want(200, "POST", "/tags", "ref=tickets@1&model=large:8b&tag=production")
	page := s.get(small)
	wantText(t, page, "production, if this model is named", "Roll back to @2 for small:1b")
	wantText(t, s.get("/"), "production @1 ", "production @2, if this model is named")
	wantText(t, s.get("/diff?a=tickets@1&a_model=small:1b&b=tickets@production&b_model="), "tickets@1 for large:8b")
	if !strings.Contains(page, `name="seen" value="4"`) {
		t.Error("the page does not say which moves it has seen")
	}
	s.want(200, "POST", "/tags", onSmall+"&change=rollback&seen=4")
	wantText(t, s.want(409, "POST", "/tags", onSmall+"&change=rollback&seen=4"), "Nothing was changed")
	if v, err := s.svc.Get(t.Context(), "tickets@production", ""); err != nil || v.Model != "small:1b" || v.Number != 2 {
		t.Errorf("production is %v: %v", v.ID(), err)
	}
}

func TestAVersionIsComparedWithItsRunsStart(t *testing.T) {
	s := newSite(t, Access{})
	var parent catalog.ID
	for i, step := range [][2]string{{"a", "baseline"}, {"a", "fit"}, {"a", "refit"}, {"b", "examples"}, {"b", "refit"}, {"c", "baseline"}} {
		v := catalog.Version{Name: "t", Model: "m", Parent: parent, Run: step[0], Step: i, Move: step[1], Interim: step[1] != "refit"}
		v.Prompt.Text = step[0] + step[1]
		s.add(v)
		parent = catalog.ID{Name: "t", Model: "m:latest", Number: i + 1}
	}
	id := func(number int) catalog.ID { return catalog.ID{Name: "t", Model: "m:latest", Number: number} }
	for number, pair := range map[int][2]int{3: {1, 3}, 1: {1, 3}, 5: {3, 5}} {
		if want := strings.ReplaceAll(diffURL(id(pair[0]), id(pair[1])), "&", "&amp;"); !strings.Contains(s.get(versionURL(id(number))), want) {
			t.Errorf("the page of version %d does not compare %v", number, pair)
		}
	}
	wantText(t, s.get("/"), "t @5 not scored")
	wantText(t, s.get(versionURL(id(3))), `"model": "m:latest"`, `"temperature": 0`, `"context_size":`)
}

func TestUseItOpensOnATag(t *testing.T) {
	s := newSite(t, Access{})
	s.add(tickets()...)
	wantText(t, s.get("/use/tickets@2?model=small:1b"), "prompts/tickets@production/run")
	wantText(t, s.get("/use/tickets@2?model=small:1b&by=number"), "prompts/tickets@2/run")
}
