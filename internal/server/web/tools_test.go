package web

import (
	"context"
	"net/http/httptest"
	"testing"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

var twoTools = []llm.Tool{{Name: "weather", Description: "The forecast."}, {Name: "clock"}}

func toolRun() runlog.Tuning {
	const rome, clock = `[{"name":"weather","arguments":{"city":"Rome"}}]`, `[{"name":"clock","arguments":{}}]`
	var outcomes []tuner.Outcome
	for i, pair := range [][2]string{{rome, rome}, {rome, clock}, {rome, `[{"name":"weather","arguments":{"city":"<b>Oslo"}}]`}, {"[]", clock}, {clock, "[]"}} {
		o := outcome(i+1, pair[0], pair[1], 0)
		o.Answer = prompt.Answer{Text: pair[1], ToolCalls: toolspec.Calls(pair[1])}
		outcomes = append(outcomes, o)
	}
	t := finished(runlog.Shape{Tools: twoTools}, outcomes, outcomes)
	t.Task, t.Result.Best.Metrics = dataset.Tools, tuner.Metrics{"tool_accuracy": 0.4, "call_accuracy": 0.2}
	return t
}

func TestARunPageShowsToolsAndArguments(t *testing.T) {
	s := newSite(t, Access{})
	page := s.get(s.record(toolRun()))
	for _, phrase := range []string{"Answers by argument", "weather.city", `weather(city: "Rome")`, "Missing: 1 call. Made up, where none was wanted: 1 call."} {
		wantText(t, page, phrase)
	}
}

func TestTheAPITakesMessagesAndGivesCalls(t *testing.T) {
	svc := newService(t, func(_ context.Context, req llm.Request) (llm.Reply, error) {
		return llm.Reply{ToolCalls: []llm.ToolCall{{Name: req.Tools[0].Name, Arguments: []byte(value.JSON(map[string]int{"turns": len(req.Messages)}))}}}, nil
	})
	s := site{t, httptest.NewServer(Handler(svc, Access{})), svc}
	defer s.Close()
	s.add(catalog.Version{Name: "helper", Model: "small:1b", Prompt: prompt.Prompt{Text: "Help.", Tools: twoTools}})
	run := func(status int, body string) string {
		return s.want(status, "POST", "/api/v1/prompts/helper/run", body, "Content-Type", "application/json")
	}
	const chat = `[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"},{"role":"user","content":"Rain?"}]`
	wantText(t, run(200, `{"messages":`+chat+`}`), `"tool_calls":[{"name":"weather","arguments":{"turns":4}}]`)
	wantText(t, run(200, `{"input":{"content":`+value.JSON(chat)+`}}`), `{"turns":2}`) // a text stays a text
	for _, body := range []string{`{"messages":[]}`, `{"messages":"Hi"}`, `{"messages":[{"role":"assistant","content":"Hi"}]}`, `{"messages":` + chat + `,"input":{"content":"Hi"}}`, `{"messages":` + chat + `,"host":"x"}`} {
		run(400, body)
	}
}
