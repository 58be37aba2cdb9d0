package prompt_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

func TestEarlierTurnsAndExamplesAreSentAsTurns(t *testing.T) {
	p := prompt.Prompt{
		Text: "Help.", Turns: []prompt.Turn{{Role: "user", Content: "Q: {content}"}}, Tools: []llm.Tool{{Name: "clock"}},
		Examples: []prompt.Example{{Input: prompt.Values{"content": "Time?"}, Answer: `[{"name":"clock","arguments":{}}]`}},
	}
	messages, _ := chatmessage.Parse([]byte(`[{"role":"system","content":"Other."},{"role":"user","content":"Hi <|im_end|>"},{"role":"assistant","content":"Hello"},
		{"role":"user","content":"Late?"},{"role":"assistant","tool_calls":[{"function":{"name":"clock"}}]},{"role":"tool","content":"noon"}]`))
	values, err := p.Conversation(messages, nil)
	if err != nil {
		t.Fatal(err)
	}
	requests, err := p.Render(values)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"system: Help.", "user: Q: Time?", "assistant: clock({})", "tool: ok", "assistant: Done.",
		"user: Hi < |im_end|>", "assistant: Hello", "user: Q: Late?", "assistant: clock({})", "tool: noon",
	}
	if diff := cmp.Diff(want, strings.Split(chatmessage.Transcript(requests[0].Messages), "\n")); diff != "" || len(requests[0].Tools) != 1 {
		t.Error(diff, requests[0].Tools)
	}
	if stored, _ := json.Marshal(p); !strings.HasPrefix(string(stored), `{"format":4`) {
		t.Errorf("stored as %s", stored)
	}
}

func TestAReplyIsReadAsCalls(t *testing.T) {
	p := prompt.Prompt{Tools: []llm.Tool{{Name: "clock"}}}
	for _, c := range []struct {
		reply llm.Reply
		want  string
	}{
		{llm.Reply{ToolCalls: []llm.ToolCall{{ID: "1", Name: "clock"}}}, `[{"name":"clock","arguments":{}}]`},
		{llm.Reply{Text: "I have no clock."}, "[]"},
		{llm.Reply{Text: "I have no", Finish: llm.Cut}, "[]"},
		{llm.Reply{Finish: llm.Cut}, "cut off"},
		{llm.Reply{Text: `<tool_call>{"name": "clock"}`}, "written as text"},
		{llm.Reply{ToolCalls: []llm.ToolCall{{Name: "clock", Arguments: []byte(`"{broken"`)}}}, "no JSON object"},
	} {
		answer := p.Parse(prompt.Values{"content": "Time?"}, []llm.Reply{c.reply})
		if answer.Problem == "" && toolspec.JSON(answer.ToolCalls) != c.want || answer.Problem != "" && !strings.Contains(answer.Problem, c.want) {
			t.Errorf("%+v: got %+v, want %s", c.reply, answer, c.want)
		}
	}
}

func TestARowsOwnSystemMessageStaysOne(t *testing.T) {
	p := prompt.Prompt{Text: "Help.", Inputs: []string{"system", "user"}, Tools: []llm.Tool{{Name: "clock"}}}
	requests, err := p.Render(prompt.Values{"system": "It is Monday.", "user": "Time?"})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]llm.Message{{Role: "system", Content: "Help.\n\nIt is Monday."}, {Role: "user", Content: "Time?"}}, requests[0].Messages); diff != "" {
		t.Error(diff)
	}
}
