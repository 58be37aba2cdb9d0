package dataset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
)

func TestLogsOfRequests(t *testing.T) {
	const (
		messages = `"messages":[{"role":"system","content":"Sort it."},{"role":"user","content":"Ticket: TEXT"}]`
		tools    = `"tools":[{"type":"function","function":{"name":"sort","parameters":{"type":"object","properties":{"team":{"type":"string"}}}}}]`
	)
	chat := func(message string) string {
		return `"response":{"choices":[{"finish_reason":"stop","message":{"role":"assistant",` + message + `}}]}`
	}
	for name, line := range map[string]string{
		"pair":        `{"id":7,"request":{"model":"large",` + messages + `},` + chat(`"content":"Team: LABEL."`) + `}`,
		"flat":        `{"model":"large",` + messages + `,` + chat(`"content":"{\"team\":\"LABEL\"}"`) + `,"cost":0.1}`,
		"bare reply":  `{"model":"large",` + messages + `,"response":"LABEL"}`,
		"batch":       `{"custom_id":"a","body":{"model":"large",` + messages + `},"response":{"status_code":200,"body":{"choices":[{"message":{"role":"assistant","content":"LABEL"}}]}}}`,
		"one tool":    `{"request":{"model":"large",` + tools + `,` + messages + `},` + chat(`"content":null,"tool_calls":[{"id":"1","type":"function","function":{"name":"sort","arguments":"{\"team\":\"LABEL\"}"}}]`) + `}`,
		"Anthropic's": `{"request":{"model":"large","system":"Sort it.","messages":[{"role":"user","content":"Ticket: TEXT"}]},"response":{"role":"assistant","content":[{"type":"text","text":"LABEL"}]}}`,
		"Ollama's":    `{"request":{"model":"large",` + messages + `},"response":{"message":{"role":"assistant","content":"LABEL"},"done":true}}`,
	} {
		var file strings.Builder
		for i := range 20 {
			row := strings.NewReplacer("TEXT", fmt.Sprint(i, " is late"), "LABEL", []string{"billing", "shipping"}[i%2]).Replace(line)
			if i == 5 {
				row = strings.Replace(row, "Sort it.", "Write a poem.", 1)
			}
			file.WriteString(row + "\n")
		}
		set, err := dataset.Read(strings.NewReader(file.String()), "log.jsonl", dataset.Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		row := set.Rows()[1]
		if set.Traffic == nil || set.Len() != 19 || len(row.Input) != 1 || row.Input["content"] != "1 is late" || row.Want[dataset.Answer] != "shipping" || row.By != "large" ||
			!strings.Contains(strings.Join(set.Warnings, "\n"), "another prompt") {
			t.Errorf("%s: %d rows such as %+v, and the warnings %q", name, set.Len(), row, set.Warnings)
		}
	}
}

func TestLogOfConversationsWhoseFirstRequestFailed(t *testing.T) {
	file := `{"request":{"messages":[{"role":"system","content":"Sort it."},{"role":"user","content":"Hello"}]},"response":{"error":{"message":"busy"}}}` + "\n"
	for i := range 20 {
		earlier := strings.Repeat(`{"role":"user","content":"Hello"},{"role":"assistant","content":"Yes?"},`, i%3)
		file += fmt.Sprintf(`{"request":{"messages":[{"role":"system","content":"Sort it."},%s{"role":"user","content":"%d is late"}]},`+
			`"response":{"choices":[{"message":{"role":"assistant","content":%q}}]}}`+"\n", earlier, i, []string{"billing", "shipping"}[i%2])
	}
	set, err := dataset.Read(strings.NewReader(file), "log.jsonl", dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if row := set.Rows()[1]; set.Len() != 20 || set.Traffic == nil || !set.Traffic.Conversation || row.Conversation == nil || len(row.Conversation.Messages) != 3 {
		t.Errorf("%d rows such as %+v, of the form %+v", set.Len(), row, set.Traffic)
	}
}
