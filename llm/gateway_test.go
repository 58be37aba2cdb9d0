package llm_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/openai"
)

// answers has the server give every chat request one reply, in the form of both APIs.
func (r *rig) answers(model, reason string) {
	r.FailWhen(func(int, llmtest.Call) llmtest.Fault {
		return llmtest.Raw(200, fmt.Sprintf(`{"model":%q,"message":%s,"done":true,"done_reason":%q,"choices":[{"message":%[2]s,"finish_reason":%[3]q}]}`,
			model, `{"role":"assistant","content":"bug"}`, reason))
	})
}

// behind puts a gateway before the server, which passes on the requests that it has no fault for.
func (r *rig) behind(pick func(*http.Request) llmtest.Fault) {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if fault := pick(req); fault != nil {
			fault(w, req)
		} else {
			r.Config.Handler.ServeHTTP(w, req)
		}
	}))
	r.Cleanup(gateway.Close)
	r.config.Host, r.config.RetryTime = gateway.URL, time.Millisecond
	r.connect("test")
}

func (r *rig) info() llm.Info {
	r.Helper()
	info, err := r.model.Info(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	return info
}

func TestAReplyOfAnotherModelIsAFault(t *testing.T) {
	eachClient(t, llmtest.Say("a"), func(r *rig) {
		r.Set("test-large", llmtest.Say("b"))
		r.info()
		for _, name := range []string{"test", "Test:latest", "test-2025-01-31", "test-0613", "acme/test", "/models/test.Q4_K_M.gguf", ""} {
			if r.answers(name, "stop"); r.generate(question("q")).AnsweredBy != "" {
				r.Errorf("%s was not known as the model", name)
			}
		}
		for _, name := range []string{"test-large", "acme/test-large-20250131", "unlisted"} {
			r.answers(name, "stop")
			if reply, err := r.model.Generate(r.Context(), question("q")); err == nil || !strings.Contains(err.Error(), name+" answered") {
				r.Errorf("%s gave %+v, %v", name, reply, err)
			}
		}
	})
}

func TestAnAliasMustStandForOneModel(t *testing.T) {
	eachClient(t, llmtest.Say("a"), func(r *rig) {
		r.info()
		r.answers("llama-3-8b", "stop")
		if reply := r.generate(question("q")); reply.Text != "bug" || reply.AnsweredBy != "llama-3-8b" {
			r.Errorf("got %+v", reply)
		}
		r.wantOneNote("llama-3-8b answered")
		r.answers("llama-3-70b", "stop")
		if reply, err := r.model.Generate(r.Context(), question("q")); err == nil {
			r.Errorf("got %+v", reply)
		}
	})
}

func TestOnlyANormalEndMakesAReplyWhole(t *testing.T) {
	eachClient(t, llmtest.Say("a"), func(r *rig) {
		r.config.RetryTime = time.Millisecond
		r.connect("test")
		for reason, whole := range map[string]bool{
			"stop": true, "eos": true, "end_turn": true, "STOP": true,
			"model_length": false, "MAX_TOKENS": false, "content_filter": false, "insufficient_system_resource": false, "abort": false,
		} {
			r.answers("test", reason)
			if reply, err := r.model.Generate(r.Context(), question("q")); (err == nil && reply.Finish == llm.Complete) != whole {
				r.Errorf("%s gave %+v, %v", reason, reply, err)
			}
		}
	})
}

func TestContentInParts(t *testing.T) {
	for _, content := range []string{
		`[{"type":"thinking","thinking":[{"type":"text","text":"Perhaps a bug."}]},{"type":"text","text":"billing"}]`,
		`[{"type":"reasoning","text":"Perhaps a bug."},{"type":"output_text","text":"bil"},"ling"]`,
		`[{"text":"Perhaps a bug.","thought":true},{"type":"image_url","image_url":{"url":"x"}},{"type":"text","text":{"value":"billing"}}]`,
	} {
		server := llmtest.New(t, nil)
		server.Fail(llmtest.Raw(200, `{"choices":[{"finish_reason":"stop","message":{"content":`+content+`}}]}`))
		model, _ := openai.New("test", llm.Server{Host: server.URL, RetryTime: -1})
		if reply, err := model.Generate(t.Context(), question("q")); err != nil || reply.Text != "billing" {
			t.Errorf("%s gave %+v, %v", content, reply, err)
		}
	}
}

func TestAServerThatCanChatIsNotRefusedForItsList(t *testing.T) {
	for _, list := range []llmtest.Fault{
		llmtest.Raw(200, `{"data":[{"id":"*"}],"models":[{"name":"*"}]}`), llmtest.Raw(200, `{"data":[],"models":[]}`), llmtest.Raw(200, `[{"id":"test"}]`),
		llmtest.Raw(404, ""), llmtest.Raw(403, ""), llmtest.Raw(500, ""),
	} {
		eachClient(t, llmtest.Say("a"), func(r *rig) {
			r.behind(func(req *http.Request) llmtest.Fault {
				return map[string]llmtest.Fault{"/v1/models": list, "/api/tags": list}[req.URL.Path]
			})
			if info := r.info(); info.Address == "" || r.generate(question("q")).Text != "a" || sizeOf(r.embed("abc")[0]) != 3 {
				r.Errorf("got %+v", info)
			}
			r.connect("missing")
			if info, err := r.model.Info(r.Context()); err == nil || errors.Is(err, llm.ErrNoServer) {
				r.Errorf("a missing model gave %+v, %v", info, err)
			}
		})
	}
}

func TestABatchThatIsRefusedIsHalved(t *testing.T) {
	for _, status := range []int{400, 403, 413, 422, 429, 500} {
		eachClient(t, nil, func(r *rig) {
			r.behind(func(req *http.Request) llmtest.Fault {
				if req.ContentLength > 1200 { // ten of the texts below
					return llmtest.Status(status, "a batch may hold 10 inputs at most")
				}
				return nil
			})
			var texts []string
			for i := range 40 {
				texts = append(texts, strings.Repeat("x", 80+i))
			}
			for i, e := range r.embed(texts...) {
				if sizeOf(e) != 80+i || e.Truncated {
					r.Errorf("status %d: text %d got %+v", status, i, e)
				}
			}
		})
	}
}

const filterRefusal = `{"error":{"code":"content_filter","param":"prompt","type":null,"message":"The content policy stopped this request."}}`

func TestATextWithNoVectorSpoilsNoOther(t *testing.T) {
	eachClient(t, nil, func(r *rig) {
		embedder := r.embedder()
		r.SetEmbedder("mini", func(text string) []float32 { return []float32{float32(strings.Count(text, "a")), 0} })
		r.FailEmbedding(llmtest.Raw(400, filterRefusal), llmtest.Raw(400, filterRefusal))
		got, err := embedder.Embed(r.Context(), []string{"a refused one", "a", "zero"})
		if err != nil || !strings.Contains(got[0].Problem, "filter") || !slices.Equal(got[0].Vector, []float32{0, 0}) || got[1].Problem != "" || !strings.Contains(got[2].Problem, "zeros") {
			r.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestAFilterMayRefuseAnyNumberOfRows(t *testing.T) {
	for _, fault := range []llmtest.Fault{
		llmtest.Raw(400, filterRefusal), llmtest.Status(403, "Blocked by the moderation service"),
		llmtest.Raw(200, `{"done":true,"done_reason":"safety","choices":[{"finish_reason":"content_filter"}]}`),
	} {
		eachClient(t, llmtest.Say("right"), func(r *rig) {
			r.poison(fault)
			for i := range 20 {
				if reply := r.generate(question(fmt.Sprint("poison ", i))); reply.Finish != llm.Failed || !strings.Contains(reply.Problem, "filter") {
					r.Fatalf("got %+v", reply)
				}
			}
			r.wantOneNote("filter")
		})
	}
}

func TestFailuresAfterReasoningAreABrokenServer(t *testing.T) {
	eachClient(t, llmtest.Say("right"), func(r *rig) {
		r.poison(llmtest.Status(500, "something new"))
		for i := range 100 {
			r.generate(question(fmt.Sprint("an earlier row ", i)))
		}
		for i := range 8 {
			req := question(fmt.Sprint("row ", i))
			r.generate(req)
			req.Messages = append(req.Messages, llm.Message{Role: llm.RoleAssistant, Content: "Because."}, llm.Message{Role: llm.RoleUser, Content: "Now the poison."})
			if _, err := r.model.Generate(r.Context(), req); err != nil {
				return
			}
		}
		r.Error("every request for an answer failed, and none was an error")
	})
}

func TestNoRedirectTakesTheKeyElsewhere(t *testing.T) {
	eachClient(t, llmtest.Say("a"), func(r *rig) {
		r.config.Key, r.config.HTTPClient = "secret", new(http.Client)
		r.behind(func(req *http.Request) llmtest.Fault {
			return http.RedirectHandler(r.URL+req.URL.Path, http.StatusTemporaryRedirect).ServeHTTP
		})
		if _, err := r.model.Generate(r.Context(), question("q")); err == nil || len(r.Calls()) > 0 {
			r.Errorf("the other server got %d calls; %v", len(r.Calls()), err)
		}
	})
}

func FuzzCompletion(f *testing.F) {
	f.Add(`[{"type":"text","text":{"value":"a"}},["b"],null]`)
	server := llmtest.New(f, nil)
	f.Fuzz(func(t *testing.T, content string) {
		server.FailWhen(func(int, llmtest.Call) llmtest.Fault {
			return llmtest.Raw(200, `{"choices":[{"message":{"content":`+content+`}}]}`)
		})
		model, _ := openai.New("test", llm.Server{Host: server.URL, RetryTime: -1})
		var text string
		if reply, err := model.Generate(t.Context(), question("q")); json.Unmarshal([]byte(content), &text) == nil && (err != nil || reply.Text != text) {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}
