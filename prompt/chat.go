package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
)

var turnsPart = part{
	in: func(p Prompt) bool { return len(p.Turns) > 0 },
	check: func(p Prompt) error {
		for i, turn := range p.Turns {
			if !slices.Contains([]string{llm.RoleSystem, llm.RoleUser, llm.RoleAssistant}, turn.Role) {
				return fmt.Errorf("its turn %d has the role %q, and must be that of system, user or assistant", i+1, turn.Role)
			}
		}
		return nil
	},
	lines: func(p Prompt) (lines []Part) {
		for i, turn := range p.Turns {
			lines = append(lines, Part{fmt.Sprintf("turn %d", i+1), turn.Role + ": " + turn.Content})
		}
		return lines
	},
	format: 2,
	media:  everyMedium,
}

// A chat is how a prompt asks a model and reads its replies.
type chat struct {
	prompt   Prompt
	protocol protocol
	// instruction and turns are the templates of the messages before the examples, and row that of an input's turn.
	instruction, row string
	turns            []Turn
	// inRow names the inputs that row has a place for, and inPrefix those that the messages before it have.
	inRow, inPrefix []string
	// names are the inputs that belong in the user's turn, unless they have another place.
	names []string
	// fixed holds the messages that every request starts with, unless inputs have a place in them.
	fixed []llm.Message
}

func newChat(p Prompt) *chat {
	c := &chat{prompt: p, protocol: p.shapeProtocol(), instruction: p.Text, turns: p.Turns}
	for part := range p.parts() {
		if part.wrap != nil {
			c.protocol = part.wrap(p, c.protocol)
		}
	}
	names := p.InputNames()
	switch last := len(p.Turns) - 1; {
	case last < 0 && len(template.Used(p.Text, names)) > 0:
		c.instruction, c.row = "", p.Text
	case last >= 0 && p.Turns[last].Role == llm.RoleUser:
		c.turns, c.row = p.Turns[:last], p.Turns[last].Content
	}
	c.inRow, c.inPrefix = template.Used(c.row, names), template.Used(c.instruction, names)
	for _, turn := range c.turns {
		c.inPrefix = append(c.inPrefix, template.Used(turn.Content, names)...)
	}
	if c.names = names; p.Shape() == ToolCalls && len(names) > 1 && slices.Contains(names, llm.RoleSystem) && !slices.Contains(slices.Concat(c.inRow, c.inPrefix), llm.RoleSystem) {
		// Each row has its own system message, which stays one.
		c.instruction = strings.TrimLeft(c.instruction+"\n\n{"+llm.RoleSystem+"}", "\n")
		c.inPrefix, c.names = append(c.inPrefix, llm.RoleSystem), slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == llm.RoleSystem })
	}
	if len(c.inPrefix) == 0 {
		c.fixed = c.prefix(nil)
	}
	return c
}

func (c *chat) read(in *input, replies []llm.Reply) reading {
	if slices.ContainsFunc(replies, func(r llm.Reply) bool { return r.Finish == llm.TooLong }) {
		return reading{Answer: Answer{Problem: replytext.TooLong}}
	}
	if i := slices.IndexFunc(replies, func(r llm.Reply) bool { return r.Finish == llm.Failed }); i >= 0 {
		return reading{Answer: Answer{Problem: cmp.Or(replies[i].Problem, replytext.ServerFailed)}}
	}
	return c.protocol.read(in, replies)
}

// requests returns a request for each of the protocol's queries about an input.
func (c *chat) requests(in *input) (requests []llm.Request) {
	messages := c.opening(in)
	if c.reasons() {
		messages = afterReasoning(messages, in.reason)
	}
	for _, q := range c.protocol.queries(in) {
		requests = append(requests, c.request(messages, q))
	}
	return requests
}

// opening returns all messages up to an input's own turns, and those.
func (c *chat) opening(in *input) []llm.Message {
	prefix := c.fixed
	if len(c.inPrefix) > 0 {
		prefix = c.prefix(in.values)
	}
	return slices.Concat(prefix, c.exampleTurns(len(c.prompt.Examples), in.retrieved), c.inputTurns(in.conversation, in.values, c.inPrefix))
}

// inputTurns returns the user's turn, among the other turns of its conversation if it has one.
func (c *chat) inputTurns(talk *Conversation, values Values, placed []string) []llm.Message {
	before, values, after := c.around(talk, values)
	return slices.Concat(before, []llm.Message{{Role: llm.RoleUser, Content: c.userTurn(values, placed)}}, after)
}

// withSuffix returns a copy of messages in which a text follows the user's last turn.
func withSuffix(messages []llm.Message, suffix string) []llm.Message {
	messages = slices.Clone(messages)
	for i, m := range slices.Backward(messages) {
		if m.Role == llm.RoleUser {
			messages[i].Content += suffix
			break
		}
	}
	return messages
}

func (c *chat) request(messages []llm.Message, q query) llm.Request {
	return llm.Request{
		Messages:    withSuffix(messages, q.suffix),
		Schema:      q.schema,
		Tools:       q.tools,
		MaxTokens:   q.maxTokens,
		TopLogprobs: q.topLogprobs,
		ContextSize: c.prompt.Options.ContextSize,
		Temperature: c.prompt.Options.Temperature,
	}
}

// prefix returns the system message, which is the instruction and then the guide
// to the answer, the prompt's own turns, and its fixed examples.
func (c *chat) prefix(values Values) (messages []llm.Message) {
	values = words.Only(c.prompt.InputNames(), values)
	var paragraphs []string
	if c.instruction != "" {
		paragraphs = append(paragraphs, template.Fill(c.instruction, values))
	}
	if guide := c.protocol.guide(); guide != "" {
		paragraphs = append(paragraphs, template.Defuse(guide))
	}
	if paragraphs != nil {
		messages = append(messages, llm.Message{Role: llm.RoleSystem, Content: strings.Join(paragraphs, "\n\n")})
	}
	for _, turn := range c.turns {
		messages = append(messages, llm.Message{Role: turn.Role, Content: template.Fill(turn.Content, values)})
	}
	return append(messages, c.exampleTurns(0, c.prompt.Examples)...)
}

// exampleTurns returns the turns of each of some examples, which follow so many others.
func (c *chat) exampleTurns(before int, examples []Example) (turns []llm.Message) {
	for i, example := range examples {
		suffix, answer := c.protocol.example(before+i, example)
		if turns = append(turns, withSuffix(c.inputTurns(example.Conversation, example.Input, nil), suffix)...); c.prompt.Shape() == ToolCalls {
			turns = append(turns, callTurns(before+i, answer)...)
		} else {
			turns = append(turns, llm.Message{Role: llm.RoleAssistant, Content: template.Defuse(answer)})
		}
	}
	return turns
}

// userTurn returns the filled template, then any inputs that neither it nor an earlier message has placed.
func (c *chat) userTurn(values Values, placed []string) string {
	var lines []string
	if c.row != "" {
		lines = append(lines, template.Fill(c.row, words.Only(c.prompt.InputNames(), values)))
	}
	for _, name := range c.names {
		switch {
		case slices.Contains(c.inRow, name), slices.Contains(placed, name):
		case len(c.names) == 1:
			lines = append(lines, template.Defuse(values[name]))
		default:
			lines = append(lines, template.Defuse(name+": "+values[name]))
		}
	}
	return strings.Join(lines, "\n")
}
