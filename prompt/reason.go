package prompt

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/llm"
)

// The reasoning and the answer take a request each. So reasoning that runs into its limit
// still has an answer, and the answer is asked for and read as in any other prompt.
// Stored prompts depend on these words.
const (
	askToReason = "\n\nBefore you answer, work it out step by step in at most three short sentences."
	askToAnswer = "Now give only the answer."
)

var reasonPart = part{
	in:     func(p Prompt) bool { return p.ReasonTokens != 0 },
	remove: func(p *Prompt) { p.ReasonTokens = 0 },
	check: func(p Prompt) error {
		if p.ReasonTokens < 0 {
			return errors.New("its limit on reasoning is negative")
		}
		return nil
	},
	lines: func(p Prompt) []Part {
		return []Part{{"reasoning", fmt.Sprintf("before each answer, in at most %d tokens", p.ReasonTokens)}}
	},
	format:        2,
	media:         []Medium{AsSummary},
	loss:          "the request in which the model reasons before it answers",
	altersReplies: true,
}

// Reasons reports whether any of the prompt's answers can have a Reason.
func (p Prompt) Reasons() bool {
	return p.ReasonTokens > 0 || slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.ReasonTokens > 0 })
}

func (c *chat) reasons() bool { return c.prompt.ReasonTokens > 0 }

// reasonRequest returns the request that comes before all others of a chat that reasons.
func (c *chat) reasonRequest(in *input) llm.Request {
	return c.request(c.opening(in), query{suffix: askToReason, maxTokens: c.prompt.ReasonTokens})
}

// afterReasoning carries a conversation on from the model's reasoning, to the turn that asks for its answer.
func afterReasoning(messages []llm.Message, reason string) []llm.Message {
	return append(withSuffix(messages, askToReason),
		llm.Message{Role: llm.RoleAssistant, Content: template.Defuse(reason)},
		llm.Message{Role: llm.RoleUser, Content: askToAnswer},
	)
}
