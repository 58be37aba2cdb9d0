package chatmessage_test

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/prompttune/prompttune/internal/text/chatmessage"
)

// A path is where a correction is written, so it must lead to a value.
func FuzzPathsLeadToValues(f *testing.F) {
	f.Add(`[{"role":"user","content":[{"type":"text","text":"a"}]},{"role":"assistant","tool_calls":[{"function":{"name":"b"}}]}]`)
	f.Add(`{"role":"model","parts":[{"functionCall":{"name":"b"}},"c"]}`)
	f.Add(`[["human","a"],{"from":"function_call","value":"{\"function\":{\"name\":\"b\"}}"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range chatmessage.Read([]byte(text)) {
			paths := [][]string{m.Path}
			for _, call := range m.Calls {
				paths = append(paths, call.Path)
			}
			for _, path := range paths {
				raw := json.RawMessage(text)
				for _, step := range path {
					var members map[string]json.RawMessage
					var items []json.RawMessage
					if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(raw, &items) == nil && i < len(items) {
						raw = items[i]
					} else if json.Unmarshal(raw, &members) == nil && members[step] != nil {
						raw = members[step]
					} else {
						t.Fatalf("%q leads nowhere", path)
					}
				}
			}
		}
	})
}
