package ollama

import (
	"encoding/json"
	"testing"
)

// Whatever a server sends, the result is a fault or a reply that can be stored.
func FuzzReadChat(f *testing.F) {
	f.Add(`{"message":{"content":"a","tool_calls":[{"function":{"name":"f","arguments":{"x":1}}}]},"done":true,"logprobs":[{"token":"a","logprob":-1}]}`)
	f.Add(`{"message":{"content":"a"}}` + "\n" + `{"error":{"message":"b"}}`)
	f.Fuzz(func(t *testing.T, body string) {
		if raw, err := readChat([]byte(body)); err == nil {
			if _, err := json.Marshal(raw.Reply); err != nil {
				t.Error(err)
			}
		}
	})
}
