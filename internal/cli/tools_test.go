package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
)

const toolsJSON = `{"tools": [
  {"name": "weather", "description": "Sky.", "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}, "unit": {"type": "string", "default": "C"}}}},
  {"name": "hotel", "description": "Beds.", "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}}}
]}
`

// caller takes a room for the weather, until it is shown a call or the hotel's description speaks of rooms.
func caller(req llm.Request) llm.Reply {
	words := strings.Fields(req.Messages[len(req.Messages)-1].Content)
	if len(req.Tools) == 0 {
		return llm.Reply{Text: "<description>Books a room.</description>"}
	} else if words[0] == "thanks" {
		return llm.Reply{Text: "You are welcome."}
	}
	call := llm.ToolCall{Name: "weather", Arguments: fmt.Appendf(nil, `{"city":%q,"unit":"c"}`, words[2])}
	taught := strings.Contains(req.Tools[1].Description, "room") || slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return m.ToolCalls != nil })
	if words[0] == "room" && taught {
		call = llm.ToolCall{Name: "hotel", Arguments: fmt.Appendf(nil, `{"city":%q}`, words[2])}
	}
	return llm.Reply{ToolCalls: []llm.ToolCall{call}}
}

func (f killField) write(name, text string) {
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

// wants runs a command, and checks its exit code and that it wrote each phrase, with no regard to spaces.
func (f killField) wants(code int, command string, phrases ...string) (stdout string) {
	f.t.Helper()
	stdout, stderr, got := f.run(strings.Fields(command), 0, nil)
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	if got != code || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(squeezed(stdout+stderr), squeezed(phrase)) }) {
		f.t.Fatalf("%s: exit %d, want %d and %q\n%.6000s%s", command, got, code, phrases, stdout, stderr)
	}
	return stdout
}

func newToolField(t *testing.T) killField {
	f := killField{t, t.TempDir(), llmtest.New(t, caller)}
	var rows strings.Builder
	for i := range 90 {
		text, tool := []string{"rain", "room", "thanks"}[i%3], []string{"weather", "hotel", ""}[i%3]
		answer := fmt.Sprintf(`"tool_calls":[{"type":"function","function":{"name":%q,"arguments":"{\"city\":\"Town%d\"}"}}]`, tool, i)
		if tool == "" {
			answer = `"content":"Welcome."`
		}
		fmt.Fprintf(&rows, `{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"I am guest %d"},{"role":"assistant","content":"Hello"},{"role":"user","content":"%s in Town%[1]d"},{"role":"assistant",%[3]s}]}`+"\n", i, text, answer)
	}
	f.write("calls.jsonl", rows.String())
	f.write("tools.json", toolsJSON)
	return f
}

func TestToolCallingIsTunedScoredAndRun(t *testing.T) {
	for _, api := range []string{"ollama", "openai"} {
		f := newToolField(t)
		on := " --api " + api + " --host " + f.server.URL
		var result struct {
			Metric, Verdict string
			Baseline, Best  struct{ Metrics map[string]float64 }
		}
		err := json.Unmarshal([]byte(f.wants(0, "tune calls.jsonl --tools tools.json --model test"+on)), &result)
		if before := result.Baseline.Metrics["tool_accuracy"]; err != nil || result.Metric != "call_accuracy" || result.Verdict != "better" || before < 0.6 || before > 0.7 || result.Best.Metrics["call_accuracy"] != 1 {
			t.Errorf("%s: %+v, %v", api, result, err)
		}
		if first := f.server.Calls()[0].Request; len(first.Messages) != 4 || first.Messages[0].Content != "Be brief." || len(first.Tools) != 2 {
			t.Errorf("%s: the first request is %+v", api, first)
		}
		f.wants(0, "eval calls calls.jsonl --min 1 --out scored.csv"+on, `"task": "tools"`)
		f.write("chat.json", `[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"},{"role":"user","content":"room in Oslo"}]`)
		f.wants(0, "run calls --messages chat.json"+on, `"tool_calls": [{"name": "hotel", "arguments": {"city": "Oslo"}}]`)
		f.wants(0, "run calls --data calls.jsonl --out answers.jsonl"+on)
		if answers, _ := os.ReadFile(filepath.Join(f.dir, "answers.jsonl")); !strings.Contains(string(answers), `"tool_calls":[{"name":"hotel","arguments":{"city":"Town1"}}]`) {
			t.Errorf("%s: %.900s", api, answers)
		}
	}
}

func TestWriteChangesOnlyDescriptions(t *testing.T) {
	f := newToolField(t)
	f.write("old.json", toolsJSON)
	f.wants(0, "tune calls.jsonl --tools tools.json --model test --write", `"verdict": "better"`)
	data, _ := os.ReadFile(filepath.Join(f.dir, "tools.json"))
	descriptions := regexp.MustCompile(`"description": "[^"]*"`)
	if got := string(data); !strings.Contains(got, "Books a room.") || descriptions.ReplaceAllString(got, "") != descriptions.ReplaceAllString(toolsJSON, "") {
		t.Errorf("the file is now %s", got)
	}
	for _, call := range f.server.Calls() {
		if m := call.Request.Messages; len(call.Request.Tools) > 0 && (m[0].Content != "Be brief." || len(m) != 4) {
			t.Fatalf("a request has what the file cannot hold: %+v", m)
		}
	}
	f.wants(3, "eval calls.jsonl --model test --tools old.json --against-file tools.json", `"verdict": "worse"`)
	f.wants(0, "eval calls.jsonl --model test --tools tools.json --unseen", "in tuning calls, and are left out")
	f.write("ask.txt", "{{question}} please")
	f.wants(0, "eval calls.jsonl --model test --tools tools.json --prompt-file ask.txt --min 0.3")
	f.write("other.txt", "{content} please")
	f.wants(0, "eval calls.jsonl --model test --tools tools.json --prompt-file ask.txt --against-file other.txt --no-cache")
	if m := f.server.Calls()[len(f.server.Calls())-1].Request.Messages; len(m) != 3 || !strings.HasSuffix(m[2].Content, " please") {
		t.Errorf("the other file was sent as %+v", m)
	}
}

func TestAFaultyToolsFileIsRefusedBeforeAnyCall(t *testing.T) {
	f := newToolField(t)
	f.write("broken.json", "[\n{\"name\": \"a\"},\n]")
	f.wants(2, "tune calls.jsonl --tools broken.json --model test", "--tools broken.json: line 3")
	f.wants(2, "tune calls.jsonl --tools tools.json --task multiclass --model test", "--tools is for calls")
	if calls := len(f.server.Calls()); calls > 0 {
		t.Errorf("%d calls", calls)
	}
}
