package llm

import (
	"errors"
	"net/http"
	"time"
)

// A Server says where a model runs, and how patient its client is. The zero
// value is a server on this machine, at the usual port for its kind.
type Server struct {
	// Host is an address such as "box", "box:8080" or "https://example.com/v1".
	Host string
	// Key is sent as a bearer token. It appears in no error.
	Key string `json:"-"`
	// ID stands for a server that gives no digest of its models. A prompt remembers that of its
	// embedding model, and runs with no other. The default is made from the address, so set
	// it to the earlier one when the same embedding model has moved.
	ID string
	// Timeout limits one try at a request, and doubles for each try that runs into
	// it. Requests made before the model's first reply get more, so that it can
	// load. Zero means [DefaultTimeout].
	Timeout time.Duration
	// RetryTime is how long a temporary failure, such as a dropped connection or a
	// status 503, is retried. Zero means [DefaultRetryTime], and a negative time
	// means no retry.
	RetryTime time.Duration
	// HTTPClient replaces the client that sends the requests. No redirect is followed, so that Key goes nowhere else.
	HTTPClient *http.Client `json:"-"`
	// OnRetry is called with each temporary failure, and the pause before the next try.
	// Like OnNote, it may be called by several goroutines at once.
	OnRetry func(fault error, pause time.Duration) `json:"-"`
	// OnNote is called once for each thing that the server or the model turns out
	// not to do, with a sentence that says what is done instead.
	OnNote func(string) `json:"-"`
}

// The defaults of a [Server].
const (
	DefaultTimeout   = 3 * time.Minute
	DefaultRetryTime = time.Minute
)

// Errors that callers can test for with [errors.Is]. None is retried.
var (
	// ErrNoServer reports an address at which no server of the expected kind has ever answered.
	ErrNoServer = errors.New("no model server")
	// ErrNoModel reports a model that the server does not have.
	ErrNoModel = errors.New("no model")
	// ErrWrongKind reports a model that cannot do the job, such as an embedding model that is asked to chat.
	ErrWrongKind = errors.New("the wrong kind of model")
	// ErrDenied reports a server that wants a key, or refuses the one given.
	ErrDenied = errors.New("access denied")
)
