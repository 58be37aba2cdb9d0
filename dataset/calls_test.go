package dataset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

const listedTools = `[{"name":"weather","parameters":{"type":"object","properties":{"city":{"type":"string"},"days":{"type":"integer"}}}},{"name":"clock"}]`

func readCalls(t *testing.T, name, text string, withTools bool) (*dataset.Set, error) {
	t.Helper()
	var opts dataset.Options
	if withTools {
		opts.Tools, _ = toolspec.Read(listedTools)
	}
	return dataset.Read(strings.NewReader(text), name, opts)
}

func callsOf(set *dataset.Set) (rows []string) {
	for _, row := range set.Rows() {
		rows = append(rows, row.Input["content"]+" => "+toolspec.Say(toolspec.Calls(row.Want[dataset.Answer])...))
	}
	return rows
}

func TestCallsAreReadFromMessagesAndTables(t *testing.T) {
	const call = `{"type":"function","function":{"name":"weather","arguments":"{\"city\": \"Rome\", \"days\": 2}"}}`
	chat := func(extra, tail string) string {
		return `{"messages":[{"role":"user","content":"rain in Rome?"},{"role":"assistant","content":null,"tool_calls":[` + call + `]}` + tail + `]` + extra + "}\n" +
			`{"messages":[{"role":"user","content":"thank you"},{"role":"assistant","content":"Welcome."}]` + extra + "}\n"
	}
	for name, text := range map[string]string{
		"chat.jsonl":       chat("", ""),
		"own-tools.jsonl":  chat(`,"tools":`+listedTools, ""),
		"whole.jsonl":      chat("", `,{"role":"tool","content":"dry"},{"role":"assistant","content":"No rain."}`),
		"table.csv":        "request,tool,arguments\nrain in Rome?,Weather,\"{'city': 'Rome', 'days': 2}\"\nthank you,,\n",
		"by-column.csv":    "text,tool,city,days\nrain in Rome?,weather,Rome,2\nthank you,none,,\n",
		"own-lists.jsonl":  `{"query":"rain in Rome?","tools":` + value.JSON(listedTools) + `,"answers":` + value.JSON("["+call+"]") + "}\n" + `{"query":"thank you","tools":` + listedTools + `,"answers":"[]"}`,
		"expected.jsonl":   `{"messages":[{"role":"user","content":"rain in Rome?"}],"expected":[` + call + "]}\n" + `{"messages":[{"role":"user","content":"thank you"}],"expected":[]}`,
		"own-logged.jsonl": `{"request":{"messages":[{"role":"user","content":"rain in Rome?"}],"tools":` + listedTools + `},"response":{"choices":[{"message":{"role":"assistant","tool_calls":[` + call + "]}}]}}\n" + `{"request":{"messages":[{"role":"user","content":"thank you"}],"tools":` + listedTools + `},"response":{"choices":[{"message":{"role":"assistant","content":"Welcome."}}]}}`,
	} {
		set, err := readCalls(t, name, text, !strings.HasPrefix(name, "own"))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		equal(t, name, callsOf(set), []string{`rain in Rome? => weather(city: "Rome", days: 2)`, "thank you => no call"})
		equal(t, name, toolspec.Names(set.Tools), []string{"weather", "clock"})
	}
}

func TestRowsThatListToolsCanStillBeLabels(t *testing.T) {
	const path = "testdata/nested/function-calls.jsonl"
	equal(t, "by default", load(t, path).Task, dataset.Tools)
	set, err := dataset.Load(path, dataset.Options{Task: dataset.Multiclass})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "as labels", set.Counts, map[string]int{"open_billing": 6, "open_bug": 6, "open_shipping": 6})
}

func TestFaultyCallsAreNamed(t *testing.T) {
	set, err := readCalls(t, "a.csv", "text,tool,arguments\none,clock,\ntwo,clock,\nthree,radio,{}\nfour,weather,Rome\nfive,weather,\"{\"\"village\"\": 1}\"\n", true)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`(line 4) with a call to a tool that is not described: "radio"`, "(line 5) with no answer to use, as a call's arguments are no JSON object", `(line 6) with an argument that its tool does not list, so a model is unlikely to give it: "weather.village"`} {
		if !strings.Contains(strings.Join(set.Warnings, "\n"), want) {
			t.Errorf("no %q in %q", want, set.Warnings)
		}
	}
	_, err = readCalls(t, "a.csv", "text,tool\none,radio\ntwo,radio\n", true)
	refuses(t, err, "radio", "--tools")
	_, err = readCalls(t, "a.csv", "text\none\ntwo\n", true)
	refuses(t, err, "no tool calls")
	_, err = dataset.Read(strings.NewReader("text,tool\none,radio\n"), "a.csv", dataset.Options{Task: dataset.Tools})
	refuses(t, err, "--tools")
}

func TestARowIsOfferedItsOwnToolsWhereRowsDiffer(t *testing.T) {
	set, err := readCalls(t, "a.jsonl", `{"text":"one","tools":[{"name":"a"}],"tool":"a"}`+"\n"+`{"text":"two","tools":[{"name":"a"},{"name":"b"}],"tool":"b"}`, false)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the first", set.Rows()[0].Conversation.Tools, []string{"a"})
	equal(t, "the second has all", set.Rows()[1].Conversation == nil, true)
}

func TestToolResultsAreTurnsInEveryAPI(t *testing.T) {
	call := llm.ToolCall{ID: "c1", Name: "clock", Arguments: []byte("{}")}
	want := []llm.Message{{Role: "user", Content: "Time?"}, {Role: "assistant", ToolCalls: []llm.ToolCall{call}}, {Role: "tool", Content: "noon", ResultOf: &llm.ToolCall{ID: "c1", Name: "clock"}}}
	for _, turns := range []string{
		`{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"clock","arguments":""}}]},{"role":"tool","tool_call_id":"c1","content":"noon"}`,
		`{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"clock","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"noon"}]}`,
		`{"type":"function_call","call_id":"c1","name":"clock","arguments":"{}"},{"type":"function_call_output","call_id":"c1","output":"noon"}`,
	} {
		set, err := readCalls(t, "a.jsonl", `{"messages":[{"role":"user","content":"Time?"},`+turns+`,{"role":"assistant","content":"It is noon."}]}`, false)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, turns, set.Rows()[0].Conversation.Messages, want)
	}
}

func TestRowsOfOneConversationStayOnOneSide(t *testing.T) {
	for _, byID := range []bool{false, true} {
		var text strings.Builder
		for talk := range 30 {
			messages := []llm.Message{{Role: "user", Content: "Hi"}, {Role: "assistant", Content: "Hello"}}
			for turn := range 3 {
				row := map[string]any{"label": []string{"yes", "no"}[(talk+turn)%2]}
				if messages = append(messages, llm.Message{Role: "user", Content: fmt.Sprintf("t%d s%d x%[1]d", talk, turn)}); byID {
					row["conversation_id"], messages = talk, messages[len(messages)-1:]
				}
				row["messages"] = messages
				fmt.Fprintln(&text, value.JSON(row))
				messages = append(messages, llm.Message{Role: "assistant", Content: "ok"})
			}
		}
		set, err := readCalls(t, "a.jsonl", text.String(), false)
		if err != nil {
			t.Fatal(err)
		}
		split, _, _ := set.Split(dataset.SplitOptions{})
		sides := map[int]int{}
		for side, rows := range [][]dataset.Row{split.Learn, split.Validation, split.Test} {
			for _, row := range rows {
				if was, ok := sides[(row.Line-1)/3]; ok && was != side {
					t.Errorf("by ID %v: line %d is apart from its conversation", byID, row.Line)
				}
				sides[(row.Line-1)/3] = side
			}
			if len(rows) < 20 {
				t.Errorf("by ID %v: side %d has %d rows", byID, side, len(rows))
			}
		}
	}
}
