// Package traffic works out, from an app's logged requests and replies, what stays the same and what varies.
// With that it tells the app's later requests from all others, and writes answers as its model would have.
package traffic

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/llm"
)

// A Form is what an app's requests with one prompt, and the replies to them, have in common.
type Form struct {
	// Model is the one that most of them asked for.
	Model    string    `json:"model,omitempty"`
	Messages []Message `json:"messages,omitempty"`
	// Conversation reports that any number of turns follow the messages, and together are the input.
	Conversation bool `json:"conversation,omitempty"`
	// Dated reports that the system message has a date or a time that changes, and which does not count.
	Dated bool `json:"dated,omitempty"`
	// OneLine reports that no input had a line break.
	OneLine bool `json:"one_line,omitempty"`
	// Unlike is the share of the replies that are in another form than the rest, such as several calls.
	Unlike float64 `json:"unlike,omitempty"`
	// Options holds a hash of each member of the request that may bear on the reply.
	Options map[string]string `json:"options,omitempty"`
	Reply   Reply             `json:"reply,omitzero"`
}

// A Message is the fixed parts of one. An input stands between each two of them.
type Message struct {
	Role  string   `json:"role"`
	Fixed []string `json:"fixed"`
}

// InputRoles returns the role of the message that each input is in.
func (f *Form) InputRoles() (roles []string) {
	for _, m := range f.Messages {
		roles = append(roles, slices.Repeat([]string{m.Role}, max(0, len(m.Fixed)-1))...)
	}
	if f.Conversation {
		roles = append(roles, llm.RoleUser)
	}
	return roles
}

// HasText reports whether any words stay the same.
func (f *Form) HasText() bool {
	return slices.ContainsFunc(f.Messages, func(m Message) bool { return strings.TrimSpace(strings.Join(m.Fixed, "")) != "" })
}

// Inputs returns the parts of a request's messages that vary, and whether all else in them is as the form has it.
func (f *Form) Inputs(messages []llm.Message) (inputs []string, fits bool) {
	if len(messages) < len(f.Messages) || len(messages) > len(f.Messages) != f.Conversation {
		return nil, false
	}
	for i, m := range f.Messages {
		found, ok := between(m.Fixed, f.text(messages[i]))
		if !ok || messages[i].Role != m.Role {
			return nil, false
		}
		inputs = append(inputs, found...)
	}
	if turns := messages[len(f.Messages):]; f.Conversation {
		return append(inputs, chatmessage.Transcript(turns)), !slices.ContainsFunc(turns, isSystem)
	}
	return inputs, true
}

// IsUsual reports whether a request's inputs are laid out as those of the log. A line more may be an instruction that the app has added.
func (f *Form) IsUsual(messages []llm.Message) bool {
	inputs, _ := f.Inputs(messages)
	return !f.OneLine || !slices.ContainsFunc(inputs, func(input string) bool { return strings.Contains(strings.TrimSpace(input), "\n") })
}

func (f *Form) text(m llm.Message) string {
	if f.Dated && isSystem(m) {
		return strings.TrimSpace(undated(m.Content))
	}
	return strings.TrimSpace(m.Content)
}

func isSystem(m llm.Message) bool { return m.Role == llm.RoleSystem }

// between returns what stands between the fixed parts of a text.
func between(fixed []string, text string) (found []string, ok bool) {
	if len(fixed) < 2 {
		return nil, slices.Equal(fixed, []string{text})
	}
	text, starts := strings.CutPrefix(text, fixed[0])
	text, ends := strings.CutSuffix(text, fixed[len(fixed)-1])
	for _, part := range fixed[1 : len(fixed)-1] {
		before, after, has := strings.Cut(text, part)
		found, text, ends = append(found, before), after, ends && has
	}
	return append(found, text), starts && ends
}

var date = regexp.MustCompile(`(?i)(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,? )?(?:\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|` +
	`(?:\d\d? )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* (?:\d\d?, )?\d{4})(?:[T ,]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d| ?[ap]m)?)?`)

func undated(text string) string {
	if !strings.Contains(text, "20") { // the pattern is slow, and most texts have no year
		return text
	}
	return date.ReplaceAllLiteralString(text, "(date)")
}

// Members of a request, by what they mean for an answer that is given in the model's place.
var (
	// shaping members decide what a reply looks like, so they must be just as in the log.
	shaping = []string{"response_format", "tools", "tool_choice", "functions", "function_call", "logit_bias"}
	// harmless members make no difference to a short answer that is already known, or are checked by whoever sends it.
	harmless = strings.Fields(`model messages stream stream_options temperature top_p top_k seed frequency_penalty presence_penalty user metadata
		max_tokens max_completion_tokens stop service_tier prompt_cache_key prompt_cache_retention safety_identifier reasoning_effort verbosity parallel_tool_calls`)
	// onlyValue holds the one value of a member that can be honoured.
	onlyValue = map[string]string{"n": "1", "logprobs": "false", "top_logprobs": "0", "store": "false", "modalities": `["text"]`, "audio": "null", "web_search_options": "null"}
)

func hashOf(raw json.RawMessage) string {
	var v any
	if json.Unmarshal(raw, &v) != nil {
		v = string(raw)
	}
	canonical, _ := json.Marshal(v) // it was read from JSON
	if slices.Contains([]string{"null", `""`, "[]", "{}", `{"type":"text"}`}, string(canonical)) {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(canonical))
}

func shapeOf(members map[string]json.RawMessage) (key string) {
	for _, name := range shaping {
		if raw, ok := members[name]; ok && hashOf(raw) != "" {
			key += name + hashOf(raw)
		}
	}
	return key
}

// SameFormat reports whether a request asks for a reply in the same format, and offers the same tools, as those of the log.
func (f *Form) SameFormat(members map[string]json.RawMessage) bool {
	return !slices.ContainsFunc(shaping, func(name string) bool { return f.Options[name] != hashOf(members[name]) })
}

// Unmet returns the name of a member of a request that no stored version can honour, or "".
func Unmet(members map[string]json.RawMessage) string {
	for name, only := range onlyValue { // an empty object is not null here: it turns on a search of the web
		if raw, ok := members[name]; ok && (hashOf(raw) != hashOf([]byte(only)) || only == "null" && string(raw) != only) {
			return name
		}
	}
	return ""
}

// Honours reports whether an answer in the form is all that a request's members ask for. One that the log never had is not known to be.
func (f *Form) Honours(members map[string]json.RawMessage) bool {
	for name, raw := range members {
		if onlyValue[name] == "" && !slices.Contains(harmless, name) && f.Options[name] != hashOf(raw) {
			return false
		}
	}
	return Unmet(members) == "" && f.SameFormat(members)
}
