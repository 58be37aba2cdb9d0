package prompt

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// A Conversation is an input that has several turns. The user's last turn takes the input's place in
// the prompt, and the others are sent around it as turns. The input's own value is the whole
// conversation as one text, which is what a classifier reads and a report shows.
type Conversation struct {
	// Input names the input.
	Input string `json:"input"`
	// Messages end with a user's turn, or with the results of the calls that followed it.
	Messages []llm.Message `json:"messages"`
	// Tools, unless it is nil, names the only tools that are offered.
	Tools []string `json:"tools,omitzero"`
}

// conversationKey holds a Conversation among [Values]. No placeholder can have this name.
const conversationKey = "@conversation"

// conversationsPart marks examples that are conversations.
var conversationsPart = part{
	in: func(p Prompt) bool {
		return slices.ContainsFunc(p.AllExamples(), func(e Example) bool { return e.Conversation != nil })
	},
	format: 4,
	media:  everyMedium,
}

// With returns a copy of values that carries the conversation. If c is nil, they come back as they are.
func (c *Conversation) With(values Values) Values {
	if c == nil {
		return values
	}
	with := Values{conversationKey: value.JSON(c)}
	maps.Copy(with, values)
	return with
}

// Conversation returns the values with which the prompt answers chat messages. They fill the one input that others,
// which may be nil, leave open. The prompt's own text, if it has one, takes the place of any system message. It fails with [ErrInput].
func (p Prompt) Conversation(messages []llm.Message, others Values) (Values, error) {
	open := slices.DeleteFunc(slices.Clone(p.InputNames()), func(name string) bool { _, given := others[name]; return given })
	turns := slices.DeleteFunc(slices.Clone(messages), func(m llm.Message) bool { return m.Role == llm.RoleSystem })
	values := Values{}
	maps.Copy(values, others)
	if at := slices.Index(open, llm.RoleSystem); at >= 0 && len(open) > 1 { // the rows' system messages differed, and so are an input
		open = slices.Delete(open, at, at+1)
		values[llm.RoleSystem] = chatmessage.SystemText(messages)
	}
	switch {
	case len(open) != 1:
		return nil, fmt.Errorf("%w: messages stand for one input, so give a value for all but one of %q", ErrInput, p.InputNames())
	case !slices.ContainsFunc(turns, func(m llm.Message) bool { return m.Role == llm.RoleUser }):
		return nil, fmt.Errorf(`%w: no message has the role "user"`, ErrInput)
	}
	if values[open[0]] = chatmessage.Transcript(turns); p.Text == "" && len(p.Turns)+len(p.AllExamples()) == 0 && len(p.InputNames()) == 1 {
		turns = messages
	}
	if len(turns) == 1 || !chatmessage.AwaitsReply(turns) {
		return values, nil
	}
	return (&Conversation{Input: open[0], Messages: turns}).With(values), nil
}

// conversationIn returns the conversation that values carry, or nil.
func conversationIn(values Values) (c *Conversation, err error) {
	if text, ok := values[conversationKey]; ok && json.Unmarshal([]byte(text), &c) != nil {
		return nil, fmt.Errorf("%w: %s is no conversation", ErrInput, conversationKey)
	}
	return c, nil
}

// around returns the turns before and after the user's last, and values in which that turn stands for the conversation.
// Where the prompt places the input in an earlier message, it stays one text.
func (c *chat) around(talk *Conversation, values Values) (before []llm.Message, _ Values, after []llm.Message) {
	if talk == nil || !slices.Contains(c.prompt.InputNames(), talk.Input) || slices.Contains(c.inPrefix, talk.Input) {
		return nil, values, nil
	}
	for last, m := range slices.Backward(talk.Messages) {
		if m.Role == llm.RoleUser {
			values = maps.Clone(values)
			values[talk.Input] = m.Content
			return defused(talk.Messages[:last]), values, defused(talk.Messages[last+1:])
		}
	}
	return nil, values, nil
}

// defused returns turns in which no text can end its turn and forge the next.
func defused(turns []llm.Message) []llm.Message {
	turns = slices.Clone(turns)
	for i, turn := range turns {
		turns[i].Content, turns[i].ToolCalls = template.Defuse(turn.Content), slices.Clone(turn.ToolCalls)
		for j, call := range turn.ToolCalls {
			if call.Arguments != nil {
				turns[i].ToolCalls[j].Arguments = json.RawMessage(template.Defuse(string(toolspec.Compact(string(call.Arguments)))))
			}
		}
	}
	return turns
}
