package transport

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
)

// A failure is classed by its status, its kind and its parameter. Phrases serve
// only for servers that give no more than a message. One that a server has since
// reworded costs retries, after which the request is judged by [RequestMayBeCause].

// Invalid reports that the server refuses the request as it stands.
func (e StatusError) Invalid() bool {
	return e.Code == http.StatusBadRequest || e.Code == http.StatusUnprocessableEntity
}

// TooLong reports that the request does not fit the model's context.
func (e StatusError) TooLong() bool {
	return e.Code == http.StatusRequestEntityTooLarge ||
		slices.Contains([]string{"context_length_exceeded", "exceed_context_size_error", "string_above_max_length"}, e.Kind) ||
		e.Param == "input_tokens" || e.Param == "input_text" || // vLLM
		e.Says("too large to process") || // llama-server's 500 for a text to embed
		e.Invalid() && e.Says("context length", "context size", "context window", "context_length", "maximum model length", "maximum input length")
}

var filterWords = regexp.MustCompile(`(?i)content[ _-]?(filter|polic|management|safety|moderation|exists risk)|usage polic|policy[ _]?violation|` +
	`(safety|moderation)[ _](filter|system|polic|check|block)|(by|violated) (the |a |our )?(moderation|guardrail)|prohibited[ _]content|inappropriate content|data_?inspection_?failed`)

// Filtered reports that a content filter refuses what the request says, or what the model wrote.
// A gateway that cannot reach its filter is busy or broken, and has refused nothing.
func (e StatusError) Filtered() bool {
	return e.Code != http.StatusTooManyRequests && e.Code <= http.StatusInternalServerError &&
		(filterWords.MatchString(e.Kind) || e.Code < http.StatusInternalServerError && filterWords.MatchString(e.Message))
}

const contextFullPhrase = "context size has been exceeded"

// contextFull reports that llama-server's requests in flight have together filled its context.
func (e StatusError) contextFull() bool {
	return e.Code == http.StatusInternalServerError && e.Says(contextFullPhrase)
}

// Garbled reports that the server gave up on what the model wrote: it repeated
// one token, or broke the form that the server's parser expects.
func (e StatusError) Garbled() bool {
	return e.Says("token repeat limit", "failed to parse input at pos", "error parsing tool call", "invalid tool call arguments")
}

// Unparsed reports that llama-server, alone or within Ollama, could not parse what
// the model wrote. The fault may be the row's, or that of the model's template.
func (e StatusError) Unparsed() bool { return e.Says("output that does not match the expected") }

// RefusesRoles reports that the model's chat template does not take the request's roles.
func (e StatusError) RefusesRoles() bool {
	return (e.Invalid() || e.Code == http.StatusInternalServerError) &&
		e.Says("system role", "roles must alternate", "roles are supported", "developer instruction", "does not support 'system'")
}

// misconfigured reports a fault of the request's form or of the model's files, which no row can cause.
func (e StatusError) misconfigured() bool {
	return e.Param != "" && !e.Blames("messages", "prompt") || e.RefusesRoles() ||
		e.Says("schema", "invalid format", "grammar", "template", "must be of type", "does not support",
			"unable to load model", "unknown model architecture",
			"requires more system memory", "out of memory", "out of device memory", "failed to allocate", "malloc failed",
			"allocation failed", "not enough memory", "insufficient memory", "outofmemory", "out_of_device_memory", "failed to reserve graph")
}

// permanent reports whether the same request would fail again.
func (e StatusError) permanent() bool {
	switch e.Code {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return e.RetryAfter > maxRetryAfter || e.Kind == "insufficient_quota" || e.Says("exceeded your current quota")
	case http.StatusInternalServerError:
		// Servers report some faults of the request, or of the model's files, as their own.
		return e.Garbled() || e.Unparsed() || e.Filtered() || e.TooLong() || e.misconfigured()
	}
	return e.Code < http.StatusInternalServerError || e.Code == http.StatusNotImplemented
}

func (c *Client) permanent(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return errors.Is(err, errTooLarge) || ok && status.permanent() && (c.AlsoRetry == nil || !c.AlsoRetry(*status))
}

// RequestMayBeCause reports whether what a request says may be the cause of the error
// that it ended in, so that other requests could still be answered.
func RequestMayBeCause(err error) bool {
	switch e := Status(err); {
	case e.Filtered(), e.Unparsed():
		return true
	case e.Invalid():
		return !e.misconfigured()
	case e.Code == http.StatusTooManyRequests, e.Code == http.StatusServiceUnavailable, unreachable(err), errors.Is(err, ErrOtherModel):
		return false
	}
	return errors.As(err, new(gaveUpError)) || errors.Is(err, ErrUnknownEnd)
}
