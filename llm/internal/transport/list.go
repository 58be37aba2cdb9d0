package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/prompttune/prompttune/llm"
)

// ErrNoList reports a server that answers, but lists no models.
var ErrNoList = errors.New("what answers there does not speak")

// List returns the models that the server lists at path, in the member of that
// name. A server with no such list does not speak the api: [llm.ErrNoServer].
func List[T any](ctx context.Context, c *Client, path, member, api string) ([]T, error) {
	var models []T
	listed := false
	err := c.Describe(ctx, path, nil, func(body []byte) error {
		var object map[string]json.RawMessage
		listed = json.Unmarshal(body, &object) == nil && json.Unmarshal(object[member], &models) == nil
		return nil
	})
	if code := Status(err).Code; err == nil && !listed || code == http.StatusNotFound || code == http.StatusMethodNotAllowed {
		return nil, fmt.Errorf("%w at %s (%w the %s API)", llm.ErrNoServer, c.URL(), ErrNoList, api)
	}
	return models, err
}

// Unlisted settles whether a server has a model that could not be found in its list, which
// failed with listErr. A list may be missing, closed to this key, or incomplete, so try sends
// the model one short request. The error is nil if that is answered, and else the more telling one.
func Unlisted(ctx context.Context, listErr error, try func(context.Context) error) error {
	if ctx.Err() != nil || unreachable(listErr) || errors.As(listErr, new(timeoutError)) {
		return listErr
	}
	err := try(WithFewTries(ctx))
	switch status := Status(err); {
	case err == nil, ctx.Err() != nil, errors.Is(err, llm.ErrDenied):
		return err
	case errors.Is(listErr, ErrNoList) && (errors.Is(err, llm.ErrNoModel) || status.Invalid()):
		return err
	case status.Code == http.StatusTooManyRequests, status.Code >= http.StatusInternalServerError && status.Code != http.StatusNotImplemented:
		return fmt.Errorf("%w, and a request for it failed: %s", listErr, Cause(err).Error())
	}
	return listErr
}

// NotChat returns the error for a model of another kind, such as "an embedding", that was named for chat.
func NotChat(name, kind string) error {
	return fmt.Errorf("%w: %s is %s model, which cannot write an answer; name a chat model", llm.ErrWrongKind, name, kind)
}

// NoModel returns the error for a model that is not among those that the server has.
func (c *Client) NoModel(name string, has []string) error {
	const most = 8
	list := strings.Join(has[:min(len(has), most)], ", ")
	switch {
	case len(has) == 0:
		list = "none"
	case len(has) > most:
		list += fmt.Sprintf(" and %d more", len(has)-most)
	}
	return fmt.Errorf("%w %q at %s (it has %s)", llm.ErrNoModel, name, c.URL(), list)
}
