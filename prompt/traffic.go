package prompt

import (
	"fmt"
	"strings"

	"github.com/prompttune/prompttune/internal/text/traffic"
)

// Traffic is what the requests and the replies of an app's log had in common. With it, prompttune
// serve knows that app's requests, and answers them in the form that it expects. It changes nothing about how the prompt runs.
type Traffic = traffic.Form

var trafficPart = part{
	in: func(p Prompt) bool { return p.Traffic != nil },
	check: func(p Prompt) error {
		if n := len(p.Traffic.InputRoles()); n != len(p.InputNames()) {
			return fmt.Errorf("it has %d inputs, and the requests that it was tuned on have %d", len(p.InputNames()), n)
		}
		return nil
	},
	lines: func(p Prompt) []Part {
		var messages []string
		for _, m := range p.Traffic.Messages {
			messages = append(messages, m.Role+": "+strings.Join(m.Fixed, "…"))
		}
		if p.Traffic.Conversation {
			messages = append(messages, "then a conversation")
		}
		lines := []Part{{"takes over requests", strings.Join(messages, "\n") + fingerprint(p.Traffic)}}
		if outline := p.Traffic.Reply.Outline(); outline != "…" {
			lines = append(lines, Part{"replies to them as", outline})
		}
		return lines
	},
	format: 4,
	media:  everyMedium,
}
