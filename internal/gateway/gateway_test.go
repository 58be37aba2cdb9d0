package gateway_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/llm"
)

// front returns the address of a gateway that passes everything on to a handler.
func front(t *testing.T, base string, behind http.HandlerFunc, watch func(gateway.Response)) string {
	server := httptest.NewServer(behind)
	upstream, err := gateway.NewUpstream(server.URL + base)
	if err != nil {
		t.Fatal(err)
	}
	own := httptest.NewServer(&gateway.Handler{Upstream: upstream, Answer: func(c *gateway.Call) *gateway.Response { c.Watch(watch); return nil }})
	t.Cleanup(func() { own.Close(); upstream.Close(); server.Close() })
	return own.URL
}

func TestARequestIsPassedOnAsItCame(t *testing.T) {
	address := front(t, "/openai/v2/?version=1", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, r.URL, " ", r.Header.Get("Authorization"), " ", string(body))
	}, func(gateway.Response) {})
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address+"/v1/files/a%2Fb?x=2", strings.NewReader(`{ "b":1, "a" : 2.50 }`))
	req.Header.Set("Authorization", "Bearer key")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	if string(body) != `/openai/v2/files/a%2Fb?version=1&x=2 Bearer key { "b":1, "a" : 2.50 }` || resp.StatusCode != 429 ||
		resp.Header.Get("Retry-After") != "7" || resp.Header.Get(gateway.StageHeader) != gateway.StageUpstream {
		t.Errorf("got %s, %v, %s", resp.Status, resp.Header, body)
	}
}

// No stream ends until every one has had its first event, so all are open at once, and none is held back.
func TestAThousandStreamsAtOnce(t *testing.T) {
	const streams = 1000
	var begun, watched sync.WaitGroup
	begun.Add(streams)
	watched.Add(streams)
	var whole sync.Map
	address := front(t, "", func(w http.ResponseWriter, r *http.Request) {
		id, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range 5 {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":\"%s.%d \"}}]}\n\n", id, i)
			w.(http.Flusher).Flush()
			begun.Wait()
		}
		fmt.Fprint(w, "data: [DONE]\n\n")
	}, func(r gateway.Response) { whole.Store(gateway.ReadReply(r.Body).Text, true); watched.Done() })
	text := func(id int) string { return fmt.Sprintf("%d.0 %[1]d.1 %[1]d.2 %[1]d.3 %[1]d.4 ", id) }
	var clients sync.WaitGroup
	for id := range streams {
		clients.Go(func() {
			resp, err := http.Post(address+gateway.ChatPath, "", strings.NewReader(fmt.Sprint(id)))
			if err != nil {
				t.Error(err)
				begun.Done()
				watched.Done()
				return
			}
			defer resp.Body.Close()
			events := bufio.NewReader(resp.Body)
			first, _ := events.ReadBytes('\n')
			begun.Done()
			rest, _ := io.ReadAll(events)
			if got := gateway.ReadReply(append(first, rest...)); got.Text != text(id) || !got.Whole {
				t.Errorf("stream %d gave %+v", id, got)
			}
		})
	}
	clients.Wait()
	watched.Wait()
	for id := range streams {
		if _, ok := whole.Load(text(id)); !ok {
			t.Errorf("stream %d was not seen whole", id)
		}
	}
}

func TestReadReply(t *testing.T) {
	call := []llm.ToolCall{{ID: "1", Name: "find", Arguments: json.RawMessage(`{"a":1}`)}}
	for body, want := range map[string]gateway.Reply{
		`data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"find","arguments":"{\"a\""}}]}}]}` + "\r\n\r\n" +
			`data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]},"finish_reason":"tool_calls"}]}`: {ToolCalls: call, Finish: "tool_calls", Whole: true},
		`{"message":{"content":"a"}}` + "\n" + `{"message":{"content":"b"},"done":true,"eval_count":2}`:                                                              {Text: "ab", ReplyTokens: 2, Whole: true},
		`data: {"delta":"x"}` + "\n" + `data: {"response":{"status":"completed","output":[{"type":"message","content":[{"text":"x"}]}],"usage":{"input_tokens":3}}}`: {Text: "x", PromptTokens: 3, Whole: true},
		`{"response":"a"}` + "\n" + `{"error":"out of memory"}`:                                                                                                      {Text: "a"},
		"<html>": {},
	} {
		if got := gateway.ReadReply([]byte(body)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", body, got)
		}
	}
}

func TestOllamasToolsInOpenAIsAPI(t *testing.T) {
	req, _ := gateway.ReadRequest([]byte(`{"model":"m","format":"json","options":{"num_predict":9},"messages":[` +
		`{"role":"assistant","tool_calls":[{"function":{"name":"find","arguments":{"a":1}}}]},{"role":"tool","content":"2"}]}`))
	_, body, err := gateway.ToOpenAI("/api/chat", req)
	for _, want := range []string{`"arguments":"{\"a\":1}"`, `"id":"call_0_0"`, `"tool_call_id":"call_0_0"`, `"max_tokens":9`, "json_object"} {
		if err != nil || !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %s: %v", body, want, err)
		}
	}
	reply := gateway.Reply{ToolCalls: req.Messages[0].ToolCalls}.Respond(req)
	if got := gateway.FromOpenAI("/api/chat", req, reply.Body); !strings.Contains(string(got), `"arguments":{"a":1}`) {
		t.Errorf("got %s", got)
	}
}

func FuzzBodies(f *testing.F) {
	f.Add(`{"messages":[{"role":"user","content":"a\"\\"}],"b" :["c", 1]}`)
	f.Add(`data: {"choices":[{"delta":{"tool_calls":[{"index":3}]}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		gateway.ReadReply([]byte(body))
		if _, err := gateway.ReadRequest([]byte(body)); err != nil {
			return
		}
		if same := gateway.EditStrings([]byte(body), func(_ string, _ int, text string) string { return text }); string(same) != body {
			t.Errorf("with no edit, it became %s", same)
		}
		if edited := gateway.EditStrings([]byte(body), func(_ string, _ int, text string) string { return text + `"` }); !json.Valid(edited) {
			t.Errorf("it became %s", edited)
		}
	})
}
