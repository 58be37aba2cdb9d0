package toolspec

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// NoCall stands for the answer that calls no tool, where tools are listed by name.
const NoCall = "(no call)"

// Calls reads the list of calls that [JSON] wrote. Any other text holds none.
func Calls(text string) (calls []llm.ToolCall) {
	_ = json.Unmarshal([]byte(text), &calls)
	return calls
}

// JSON writes calls as a list of objects with a name and arguments.
func JSON(calls []llm.ToolCall) string { return value.JSON(append([]llm.ToolCall{}, calls...)) }

// Called names the tools of some calls, each once and sorted, or is [NoCall].
func Called(calls []llm.ToolCall) string {
	if len(calls) == 0 {
		return NoCall
	}
	var names []string
	for _, call := range calls {
		names = append(names, call.Name)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " + ")
}

// Say writes calls for a reader, as in search(city: "Rome").
func Say(calls ...llm.ToolCall) string {
	if len(calls) == 0 {
		return "no call"
	}
	var said []string
	for _, call := range calls {
		var arguments []string
		for _, argument := range root(string(call.Arguments)).children() {
			arguments = append(arguments, argument.name+": "+string(Compact(argument.text)))
		}
		said = append(said, call.Name+"("+strings.Join(arguments, ", ")+")")
	}
	return strings.Join(said, ", ")
}

// Arguments returns a call's arguments as a compact JSON object, and whether they are one. They may be
// written within a string, as OpenAI's API has them. None at all are the empty object.
func Arguments(text string) (json.RawMessage, bool) {
	if n := root(text); strings.HasPrefix(n.text, `"`) && json.Valid([]byte(text)) {
		text = n.string()
	}
	if text = strings.TrimSpace(text); text == "" || text == "null" {
		text = "{}"
	}
	if !root(text).isObject() || !json.Valid([]byte(text)) {
		return nil, false
	}
	return Compact(text), true
}

// Argument returns the text of a spreadsheet's cell as the value of one of a tool's parameters.
func Argument(tool llm.Tool, parameter, cell string) json.RawMessage {
	whole := root(string(tool.Parameters))
	s := schema{whole.get("properties").get(parameter), whole}.resolved()
	if lower := strings.ToLower(cell); s.is("boolean") && (lower == "true" || lower == "false") {
		cell = lower
	}
	if !s.is("string") && json.Valid([]byte(cell)) {
		return Compact(cell)
	}
	return json.RawMessage(value.JSON(cell))
}

// Parameters returns the names of a tool's outermost parameters.
func Parameters(tool llm.Tool) (names []string) {
	whole := root(string(tool.Parameters))
	for _, p := range (schema{whole, whole}).resolved().get("properties").children() {
		names = append(names, p.name)
	}
	return names
}
