// Package toolspec reads the tools that a model may call, edits their descriptions, and compares calls to them.
package toolspec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// The limits on what is read.
const (
	MaxTools   = 1000
	maxNesting = 64
)

// Read returns the tools of a JSON text: a list as OpenAI, Ollama, Anthropic or Gemini take it, a request that has
// such a list, the result of an MCP tools/list, one tool alone, or a tool on each line.
func Read(text string) ([]llm.Tool, error) {
	found, err := find(text)
	if err != nil {
		return nil, err
	}
	tools, named := make([]llm.Tool, len(found)), map[string]bool{}
	for i, n := range found {
		tool, line := llm.Tool{Name: n.get("name").string(), Description: n.get("description").string()}, lineAt(text, n.start)
		switch schema := schemaOf(n); {
		case strings.TrimSpace(tool.Name) == "":
			return nil, fmt.Errorf(`tool %d, on line %d, has no "name": only functions can be sent, so give it one or remove it`, i+1, line)
		case named[tool.Name]:
			return nil, fmt.Errorf("line %d has a second tool called %q: remove or rename one", line, tool.Name)
		case schema.text != "" && !schema.isObject() || len(schema.children()) > 0 && schema.get("type", "properties", "$ref", "allOf", "anyOf", "oneOf", "$schema", "additionalProperties").text == "":
			return nil, fmt.Errorf(`the parameters of %s, on line %d, are no JSON schema: write them as {"type": "object", "properties": {...}}`, tool.Name, line)
		case len(schema.children()) > 0:
			tool.Parameters = Compact(schema.text)
		}
		tools[i], named[tool.Name] = tool, true
	}
	return tools, nil
}

// Unsent names the settings in a text of tools that change what a model calls, and that [Read] leaves out.
func Unsent(text string) (names []string) {
	request := root(text)
	if choice := request.get("tool_choice"); choice.text != "" && choice.string() != "auto" {
		names = append(names, "tool_choice")
	}
	if request.get("parallel_tool_calls").text == "false" {
		names = append(names, "parallel_tool_calls")
	}
	if found, _ := find(text); slices.ContainsFunc(found, func(tool node) bool { return tool.get("strict").text == "true" }) {
		names = append(names, "strict")
	}
	return names
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Compact returns JSON on one line, with each character written as itself where it can be. Any other text comes back as it is.
func Compact(text string) json.RawMessage {
	var b bytes.Buffer
	if json.Compact(&b, []byte(text)) != nil {
		return json.RawMessage(text)
	} else if !strings.Contains(text, `\u`) {
		return b.Bytes()
	}
	return jsonString.ReplaceAllFunc(b.Bytes(), func(quoted []byte) []byte { return []byte(value.JSON(node{text: string(quoted)}.string())) })
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(offset, len(text))], "\n")
}

func schemaOf(tool node) node {
	return tool.get("parameters", "inputSchema", "input_schema", "parametersJsonSchema")
}

// find returns the objects that hold each tool's name.
func find(text string) (found []node, _ error) {
	if pyliteral.Depth(text) > maxNesting {
		return nil, fmt.Errorf("it has lists and objects nested over %d deep, which is the limit", maxNesting)
	}
	for dec := json.NewDecoder(strings.NewReader(text)); strings.TrimSpace(text[dec.InputOffset():]) != ""; {
		var raw json.RawMessage
		if err := dec.Decode(&raw); err != nil {
			offset := len(text)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				offset = int(syntax.Offset)
			}
			return nil, fmt.Errorf("line %d is not valid JSON (%w): correct it there", lineAt(text, offset), err)
		}
		if found = append(found, toolsIn(node{text: string(raw), start: int(dec.InputOffset()) - len(raw)})...); len(found) > MaxTools {
			return nil, fmt.Errorf("it has over %d tools, which is the limit: give only those that the model is offered", MaxTools)
		}
	}
	if !slices.ContainsFunc(found, func(n node) bool { return n.get("name").text != "" }) {
		return nil, errors.New(`it lists no tool: give a list such as [{"type": "function", "function": {"name": ..., "description": ..., "parameters": ...}}], or an MCP tools/list result`)
	}
	return found, nil
}

func toolsIn(n node) (found []node) {
	if inner := n.get("tools", "functions", "functionDeclarations", "function_declarations", "result", "function"); inner.isObject() || inner.isList() {
		return toolsIn(inner)
	}
	if !n.isList() {
		return []node{n}
	}
	for _, item := range n.children() {
		found = append(found, toolsIn(item)...)
	}
	return found
}

// Names returns the names of tools.
func Names(tools []llm.Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}

// Named returns the tool with a name, and whether there is one.
func Named(tools []llm.Tool, name string) (llm.Tool, bool) {
	if at := slices.IndexFunc(tools, func(tool llm.Tool) bool { return tool.Name == name }); at >= 0 {
		return tools[at], true
	}
	return llm.Tool{}, false
}
