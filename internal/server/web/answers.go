package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"golang.org/x/sync/errgroup"
)

// maxBatch is the most inputs that one request may hold.
const maxBatch = 100

// A jsonInput is an input as a request has it. A null value is a missing one.
type jsonInput map[string]*string

func (in jsonInput) values() prompt.Values {
	values := prompt.Values{}
	for name, text := range in {
		if text != nil {
			values[name] = *text
		}
	}
	return values
}

// readMember reads a body that is an object with one member, which must be as described.
func readMember[T any](body io.Reader, member, described string) (value T, err error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return value, err
	}
	var request map[string]*T
	err = json.Unmarshal(data, &request)
	if errors.As(err, new(*json.UnmarshalTypeError)) || err == nil && (len(request) != 1 || request[member] == nil) {
		return value, fmt.Errorf("it may hold only %q, %s", member, described)
	} else if err != nil {
		return value, err
	}
	return *request[member], nil
}

// readRun reads a body with an input, chat messages, or messages and the inputs beside them.
func readRun(body io.Reader) (input prompt.Values, messages []llm.Message, err error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, nil, err
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(data, &members) == nil && members["messages"] != nil {
		messages, err = chatmessage.Parse(members["messages"])
		if delete(members, "messages"); err != nil || len(members) == 0 {
			return nil, append([]llm.Message{}, messages...), err
		}
		data = []byte(value.JSON(members))
	}
	given, err := readMember[jsonInput](bytes.NewReader(data), "input", `an object whose values are strings, and "messages"`)
	return given.values(), messages, err
}

func (s *server) apiRun(w http.ResponseWriter, r *http.Request) error {
	input, messages, err := readRun(r.Body)
	if err != nil {
		return badBody(err, `JSON of the form {"input": {"content": "the text"}} or {"messages": [{"role": "user", "content": "the text"}]}`)
	}
	v, err := s.Load(r.Context(), r.PathValue("ref"), r.URL.Query().Get("model"))
	if err != nil {
		return err
	}
	if messages != nil {
		if input, err = v.Prompt.Conversation(messages, input); err != nil {
			return err
		}
	}
	object, err := s.answer(r.Context(), v, input)
	if err != nil && !errors.Is(err, prompt.ErrUnusable) {
		return err
	}
	return sendJSON(w, r, answerStatus(err), object)
}

// apiBatch answers all inputs with one version, even if its tag moves meanwhile, and within one timeout.
func (s *server) apiBatch(w http.ResponseWriter, r *http.Request) error {
	inputs, err := readMember[[]jsonInput](r.Body, "inputs", "a list of objects whose values are strings")
	if err != nil {
		return badBody(err, `JSON of the form {"inputs": [{"content": "a text"}, {"content": "another"}]}`)
	} else if len(inputs) > maxBatch {
		return statusf(http.StatusRequestEntityTooLarge, "the batch has %d inputs, and the limit is %d", len(inputs), maxBatch)
	}
	v, err := s.Load(r.Context(), r.PathValue("ref"), r.URL.Query().Get("model"))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.Servers.Timeout)
	defer cancel()
	answers := make([]map[string]any, len(inputs))
	var group errgroup.Group
	group.SetLimit(s.Servers.Concurrency) // so that a batch leaves the queue to other callers
	for i, input := range inputs {
		group.Go(func() error {
			object, err := s.answer(ctx, v, input.values())
			object["status"], answers[i] = answerStatus(err), object
			return nil
		})
	}
	_ = group.Wait() // each answer has its own error
	return sendJSON(w, r, http.StatusOK, map[string]any{"name": v.Name, "model": v.Model, "version": v.Number, "answers": answers})
}

// runCounted runs, counts and logs one input.
func (s *server) runCounted(ctx context.Context, v service.Runnable, input prompt.Values) (service.Answer, error) {
	start := time.Now()
	answer, err := s.Run(ctx, v, input)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = fmt.Errorf("%w: the server's --timeout of %s is for the whole batch", service.ErrTimeout, s.Servers.Timeout)
	}
	if !errors.Is(err, context.Canceled) { // the caller has gone
		s.metrics.count(v.ID(), answer.Answer, answerStatus(err), time.Since(start))
	}
	if (err == nil || errors.Is(err, prompt.ErrUnusable)) && s.Log != nil && s.Log.Add(v, input, answer) != nil {
		s.metrics.logFailures.Inc()
	}
	return answer, err
}

// answer is runCounted for the JSON API. Beside an error, the object describes that error.
func (s *server) answer(ctx context.Context, v service.Runnable, input prompt.Values) (map[string]any, error) {
	answer, err := s.runCounted(ctx, v, input)
	failure := map[string]any{"name": v.Name, "model": v.Model, "version": v.Number, "error": fmt.Sprint(err)}
	if err != nil && !errors.Is(err, prompt.ErrUnusable) {
		return failure, err
	}
	if failure["text"] = answer.Text; err != nil {
		return failure, err
	}
	return v.JSON(answer), nil
}

func answerStatus(err error) int {
	if err == nil {
		return http.StatusOK
	}
	return statusOf(err)
}
