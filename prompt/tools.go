package prompt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

var toolsPart = part{
	in: func(p Prompt) bool { return len(p.Tools) > 0 },
	check: func(p Prompt) error {
		if len(p.Labels)+len(p.Fields)+len(p.Stages) > 0 || p.HasOwnFormat() || p.Calibration != nil || p.Cut != nil || p.MinOverlap != 0 || p.ReasonTokens != 0 {
			return errors.New("it has tools, and a part that asks for answers in another way, such as labels, a schema or reasoning")
		}
		for i, tool := range p.Tools {
			if tool.Name == "" || tool.Parameters != nil && !json.Valid(tool.Parameters) {
				return fmt.Errorf("its tool %d has no name, or parameters that are not valid JSON", i+1)
			}
		}
		return nil
	},
	lines: func(p Prompt) []Part {
		lines := []Part{{"tools", strings.Join(toolspec.Names(p.Tools), ", ")}}
		for _, d := range toolspec.Descriptions(p.Tools) {
			lines = append(lines, Part{d.Name(), d.Text})
		}
		schemas := toolspec.Described(p.Tools, func(toolspec.Description) string { return "" })
		return append(lines, Part{"tools' types", "as given" + strings.Replace(fingerprint(strings.ReplaceAll(value.JSON(schemas), `,"description":""`, "")), "fit ", "", 1)})
	},
	format: 4,
	media:  everyMedium,
}

// callShape offers tools, and takes the calls to them as the answer.
type callShape struct {
	tools     []llm.Tool
	maxTokens int
}

func newCallShape(p Prompt) callShape {
	return callShape{p.Tools, cmp.Or(p.Options.ReplyTokens, freeTokens)}
}

func (callShape) guide() string { return "" }

func (callShape) example(_ int, e Example) (suffix, answer string) { return "", e.Answer }

func (s callShape) queries(in *input) []query {
	tools := s.tools
	if c := in.conversation; c != nil && c.Tools != nil {
		tools = slices.DeleteFunc(slices.Clone(tools), func(tool llm.Tool) bool { return !slices.Contains(c.Tools, tool.Name) })
	}
	return []query{{tools: tools, maxTokens: s.maxTokens}}
}

func (s callShape) read(_ *input, replies []llm.Reply) reading {
	reply, calls := replies[0], []llm.ToolCall{}
	for _, call := range reply.ToolCalls {
		arguments, ok := toolspec.Arguments(string(call.Arguments))
		if !ok {
			reply.Text = toolspec.JSON(reply.ToolCalls)
			return unusable(reply, "the arguments of a call are no JSON object")
		}
		calls = append(calls, llm.ToolCall{Name: call.Name, Arguments: arguments})
	}
	text := replytext.Answer(reply.Text)
	switch cut := reply.Finish == llm.Cut; {
	case len(calls) > 0:
		text = toolspec.JSON(calls)
	case s.writesCall(text) || cut && text == "":
		return unusable(reply, "the call is written as text, and the server did not take it for a call")
	}
	return reading{Answer: Answer{Text: text, ToolCalls: calls, Unsure: reply.Finish == llm.Cut}}
}

// writesCall reports whether a text has a call in it, as a chat template would write one.
func (s callShape) writesCall(text string) bool {
	text = strings.Join(strings.Fields(text), "")
	return slices.ContainsFunc(s.tools, func(tool llm.Tool) bool { return strings.Contains(text, `"name":`+value.JSON(tool.Name)) })
}

// callTurns returns the turns in which the i-th example's calls are made. Servers want a result for each
// call, and some a word from the assistant before the next question. Stored prompts depend on these words.
func callTurns(i int, answer string) []llm.Message {
	calls := toolspec.Calls(answer)
	if len(calls) == 0 {
		return []llm.Message{{Role: llm.RoleAssistant, Content: "No tool is needed for this."}}
	}
	turns := []llm.Message{{Role: llm.RoleAssistant, ToolCalls: calls}}
	for j, call := range calls {
		calls[j].ID = fmt.Sprintf("ex%04d%03d", i, j)
		turns = append(turns, llm.Message{Role: llm.RoleTool, Content: "ok", ResultOf: &llm.ToolCall{ID: calls[j].ID, Name: call.Name}})
	}
	return defused(append(turns, llm.Message{Role: llm.RoleAssistant, Content: "Done."}))
}
