package adapter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// A callTable says where rows whose answers are tool calls have those calls, and their tools.
type callTable struct {
	// These are paths. Called is "" if the calls are among the messages.
	offered, called, arguments string
	tools                      []llm.Tool
	// byColumn reports that each argument has a column of its own.
	byColumn bool
}

var (
	offeredNames  = []string{"tools", "functions", "available_tools"}
	calledNames   = strings.Fields(`expected_tool_calls expected_calls expected_tool expected_function tool_calls tool_call function_calls function_call calls call tool tool_name toolName function function_name`)
	argumentNames = strings.Fields(`expected_arguments expected_args arguments args tool_arguments tool_args tool_input function_arguments parameters params`)
	noCallNames   = []string{"", "none", "null", "no call", "no_call", "no tool", "no_tool", "-", "n/a", "nan", toolspec.NoCall}
)

// findCalls returns nil unless the answers are tool calls: the request says so, or the rows list tools and call some.
func findCalls(sample row, head []row, talk *chat, req columns.Request) *callTable {
	c, paths := &callTable{tools: req.Tools}, slices.Clone(offeredNames)
	inMessages := false
	if talk != nil {
		for _, path := range talk.conversations {
			paths = append(paths, sibling(path, "tools"), sibling(path, "functions"))
		}
		inMessages = slices.ContainsFunc(head, talk.calls)
	}
	for _, path := range paths {
		if listed, _ := sample.at(path); c.offered == "" {
			if _, err := toolspec.Read(string(listed.asJSON())); err == nil {
				c.offered = path
			}
		}
	}
	asked := cmp.Or(req.Label, req.Reference)
	if !req.Calls && (c.offered == "" || req.Kind != columns.Unknown || asked != "") {
		return nil
	}
	rest := slices.DeleteFunc(slices.Clone(sample), func(other cell) bool { return other.name == c.offered || talk != nil && talk.holds(other) })
	c.arguments, c.called = rest.firstNamed(argumentNames), rest.firstNamed(calledNames)
	if n := slices.IndexFunc(rest, func(other cell) bool { return columns.NamesAnswer(other.name) || other.named("answers") }); c.called == "" && !inMessages && n >= 0 {
		c.called = rest[n].name
	}
	if c.called == "" && c.arguments != "" {
		c.called = rest.firstNamed([]string{"name", "action"})
	}
	if _, ok := rest.at(asked); ok {
		c.called = asked
	}
	for _, tool := range c.tools {
		c.byColumn = c.byColumn || c.arguments == "" && c.called != "" && slices.ContainsFunc(toolspec.Parameters(tool), func(name string) bool {
			return rest.has(name) && !columns.NamesInput(name) && !columns.NamesMetadata(name)
		})
	}
	holdsCalls := func(r row) bool { calls, _ := chatmessage.Calls(r.jsonAt(c.called)); return len(calls) > 0 }
	if !req.Calls && !inMessages && c.arguments == "" && !rest.has(calledNames...) && !slices.ContainsFunc(head, holdsCalls) {
		return nil
	}
	return c
}

// firstNamed returns the name of the cell that comes first among names, or "".
func (r row) firstNamed(names []string) string {
	for _, name := range names {
		if c, ok := r.find(name); ok {
			return c.name
		}
	}
	return ""
}

func (r row) jsonAt(path string) []byte { c, _ := r.at(path); return c.asJSON() }

// holds reports whether a column has the tools or the calls.
func (c *callTable) holds(column cell) bool {
	return column.name != "" && slices.Contains([]string{c.offered, c.called, c.arguments}, column.name)
}

// complete gives an item its row's tools and, if the answers are wanted, the calls that its columns hold.
func (c *callTable) complete(it *item, r row, use Use) {
	it.tools = string(r.jsonAt(c.offered))
	it.cells = slices.Clone(it.cells).as(columns.Ignored, c.offered, c.called, c.arguments)
	if c.called == "" || use != ForAnswers {
		return
	}
	calls, used, err := c.read(r)
	it.cells = it.cells.without(c.called).as(columns.Ignored, append(used, c.offered)...)
	it.setCalls(c.called, calls, err)
}

// read returns a row's calls, and the names of the columns that gave an argument each.
func (c *callTable) read(r row) (calls []llm.ToolCall, used []string, err error) {
	called, _ := r.at(c.called)
	if found, ok := chatmessage.Calls(called.asJSON()); ok {
		calls, err = toolCalls(found)
		return calls, nil, err
	}
	names, arguments := row{called}, row{{text: r.get(c.arguments)}}
	if listed := list(called.text); listed != nil {
		names, arguments = listed, list(arguments[0].text)
	}
	for i, name := range names {
		call := llm.ToolCall{Name: strings.TrimSpace(name.text)}
		tool, known := toolspec.Named(c.tools, call.Name)
		switch {
		case !known && slices.Contains(noCallNames, strings.ToLower(call.Name)):
			continue
		case c.arguments != "" && i < len(arguments):
			if call, err = (chatmessage.Call{Name: call.Name, Arguments: arguments[i].text}).ToolCall(); err != nil {
				return nil, nil, err
			}
		case c.byColumn:
			var members []string
			for _, parameter := range toolspec.Parameters(tool) {
				if text := strings.TrimSpace(r.get(parameter)); text != "" {
					members = append(members, value.JSON(parameter)+":"+string(toolspec.Argument(tool, parameter, text)))
				}
			}
			call.Arguments = []byte("{" + strings.Join(members, ",") + "}")
		}
		calls = append(calls, call)
	}
	for _, tool := range c.tools {
		used = append(used, slices.DeleteFunc(toolspec.Parameters(tool), func(name string) bool { return !c.byColumn || columns.NamesInput(name) })...)
	}
	return calls, used, nil
}

func toolCalls(found []chatmessage.Call) (calls []llm.ToolCall, err error) {
	calls = make([]llm.ToolCall, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		calls[i], err = found[i].ToolCall()
	}
	return calls, err
}

// setCalls makes some calls an item's answer, unless they could not be read.
func (it *item) setCalls(name string, calls []llm.ToolCall, err error) {
	if it.annotations = []annotation{{cells: row{{name: name, text: toolspec.JSON(calls), role: columns.Calls}}}}; err != nil {
		it.annotations, it.skipped = nil, `a call's arguments are no JSON object, such as {"city": "Rome"}`
	}
}

// calls reports whether any of a row's messages calls a tool.
func (c *chat) calls(r row) bool {
	return slices.ContainsFunc(slices.Concat(c.conversations, c.replies), func(path string) bool { return len(callsOf(c.turnsAt(r, path))) > 0 })
}

// endsInCall reports whether a row's answer calls a tool.
func (c *chat) endsInCall(r row) bool {
	return slices.ContainsFunc(slices.Concat(c.conversations, c.replies), func(path string) bool {
		_, answer := splitAnswer(c.turnsAt(r, path))
		return len(callsOf(answer)) > 0
	})
}

// surveyCalls decides whether the rows are whole exchanges, in which the assistant's last words only report on the calls
// before them. If they were the answers, nearly no row would have a call. It returns a warning or "".
func (c *chat) surveyCalls(head []row) string {
	reports, calls := 0, 0
	for _, r := range head {
		if c.endsInCall(r) {
			calls++
		} else if len(c.replies) == 0 && slices.ContainsFunc(c.conversationsOf(r), func(turns []turn) bool { return len(withoutReport(turns)) < len(turns) }) {
			reports++
		}
	}
	if c.dropReports = reports > 3*calls; !c.dropReports {
		return ""
	}
	return "most rows end with the assistant's words about a tool's result, so each row's last call was taken as its answer"
}

// withoutReport returns turns without the assistant's last words, if those follow a tool's result.
func withoutReport(turns []turn) []turn {
	if before, answer := splitAnswer(turns); len(answer) > 0 && len(callsOf(answer)) == 0 && len(before) > 0 && before[len(before)-1].isResult() {
		return before
	}
	return turns
}
