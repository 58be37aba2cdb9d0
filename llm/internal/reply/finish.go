package reply

import (
	"fmt"
	"strings"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/internal/transport"
)

// End sets how the reply ended, from the reason that the server gave. Only a reason
// that is known to be a normal end makes a reply whole. Any unknown one is an error.
func (r *Raw) End(reason string) error {
	switch strings.ToLower(reason) {
	case "", "stop", "stop_sequence", "eos", "eos_token", "end", "end_turn", "complete", "completed", "tool_calls", "tool_call", "tool_use", "function_call":
	case "length", "max_tokens", "max_output_tokens":
		r.Finish = llm.Cut
	case "model_length", "model_context_window_exceeded", "context_length_exceeded":
		*r = Raw{Reply: llm.Reply{Finish: llm.TooLong}, Model: r.Model}
	case "content_filter", "content_filtered", "refusal", "safety", "sensitive", "recitation", "blocklist", "prohibited_content", "guardrail_intervened":
		return transport.FilterError("the reply was stopped, for the reason " + reason)
	case "abort", "error", "load", "unload":
		return transport.ErrUnfinished
	default:
		return fmt.Errorf("%w, for the reason %.40q", transport.ErrUnknownEnd, reason)
	}
	return nil
}
