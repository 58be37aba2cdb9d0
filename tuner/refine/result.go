package refine

import "github.com/prompttune/prompttune/llm"

// A Result is the end of a loop. It is valid, as far as it got, beside an error.
type Result struct {
	// Draft is the best of the last round, and Feedback what the critic said of it.
	Draft    string `json:"draft"`
	Feedback string `json:"feedback"`
	Accepted bool   `json:"accepted"`
	// StopReason is empty beside an error.
	StopReason StopReason `json:"stop_reason,omitempty"`
	// Iterations counts the rounds that gave a draft.
	Iterations int    `json:"iterations"`
	Steps      []Step `json:"steps"`
	Usage      Usage  `json:"usage"`
}

// A StopReason says why a loop ended.
type StopReason string

// The reasons for a loop to end.
const (
	StopAccepted   StopReason = "accepted"    // by the critic, or by a person
	StopNeedsInput StopReason = "needs_input" // the critic asks, or the same fault keeps coming back
	StopIterations StopReason = "max_iterations"
	StopCalls      StopReason = "max_calls"
	StopTokens     StopReason = "max_tokens"
)

// A Role says who took a step.
type Role string

// The roles.
const (
	RoleGenerator Role = "generator"
	RoleTool      Role = "tool"
	RoleCritic    Role = "critic"
	RoleUser      Role = "user"
)

// A Step is one entry of the trace.
type Step struct {
	Role Role `json:"role"`
	// Round counts from 1, and Draft from 1 within the round. A person's step has no Draft.
	Round int `json:"round"`
	Draft int `json:"draft_number,omitempty"`
	// Text is the draft, the tool's result or error, or the person's feedback.
	Text string `json:"text,omitempty"`
	// Calls holds the tool calls that the generator asks for in place of a draft,
	// or the one that a tool's step answers.
	Calls []llm.ToolCall `json:"tool_calls,omitempty"`
	// Failed marks a tool's error.
	Failed bool `json:"failed,omitempty"`
	// Critique is set in the critic's steps.
	*Critique
	// Tokens counts those of the step's requests and replies.
	Tokens int `json:"tokens,omitempty"`
}

// Usage counts the work of all roles.
type Usage struct {
	// Calls were sent to a model's server, and Cached were answered by a cache.
	Calls     int `json:"calls"`
	Cached    int `json:"cached"`
	ToolCalls int `json:"tool_calls"`
	Tokens    int `json:"tokens"`
}

func (u Usage) allCalls() int { return u.Calls + u.Cached + u.ToolCalls }
