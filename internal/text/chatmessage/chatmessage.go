// Package chatmessage reads a chat message in any of the shapes that APIs, traces and training files give it.
package chatmessage

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/value"
)

// The usual roles.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
)

var roles = map[string]string{
	"system": System, "developer": System, "user": User, "human": User,
	"assistant": Assistant, "ai": Assistant, "gpt": Assistant, "model": Assistant, "bot": Assistant, "chatbot": Assistant, "function_call": Assistant, "reasoning": Assistant,
	"tool": Tool, "function": Tool, "observation": Tool, "ipython": Tool, "function_call_output": Tool,
}

// A Message is one turn of a conversation.
type Message struct {
	// Role is one of the usual roles, or else as it was written.
	Role string
	// Text leaves out the assistant's thinking. Path leads to it in the JSON that was read, unless it is in several pieces.
	Text string
	Path []string
	// Written is the text with any thinking and calls that are written into it.
	Written string
	// Joined is the text with nothing between its pieces, as a model wrote it. Thinking and Refusal come from parts of those kinds.
	Joined, Thinking, Refusal string
	// Calls are the tools that the assistant called.
	Calls []Call
	// CallID is that of the call which a tool's message answers. Results are those that a message has as parts, and are in Text too.
	CallID  string
	Results []Result
	// Unweighted reports that the message is marked as not to be learned from.
	Unweighted bool
	// NotText names the kind of a part that is not text, such as "image_url", if there is one.
	NotText string
}

// A Call is the call of a tool. Path leads to its name, if that is a JSON value of its own.
type Call struct {
	ID, Name, Arguments string
	Path                []string
}

// A Result is what a tool gave for a call.
type Result struct{ CallID, Text string }

// HasUsualRole reports whether the role is one of the four.
func (m Message) HasUsualRole() bool { return roles[m.Role] != "" }

// Read returns the messages of a JSON list of them, or the one that an object is. It returns nil for any other value.
// A message that holds nothing, or only thinking, keeps its place.
func Read(raw []byte) []Message {
	root := node{raw: raw}
	items := root.items()
	if len(items) == 0 {
		items = []node{root}
	}
	messages := make([]Message, len(items))
	said := false
	for i, item := range items {
		has, ok := messages[i].read(item, len(item.path) > 0)
		if !ok {
			return nil
		}
		said = said || has
	}
	if !said {
		return nil
	}
	return messages
}

// Content reads what a message holds, without the message around it: a text, a list of parts, or an object with those.
func Content(raw []byte) (m Message) {
	m.addContent(node{raw: raw})
	return m
}

// read reports whether n has a member for what is said, and whether it is a message at all.
func (m *Message) read(n node, inList bool) (hasContent, ok bool) {
	if pair := n.items(); inList && len(pair) == 2 && roles[pair[0].text()] != "" {
		m.Role = roles[pair[0].text()]
		m.addContent(pair[1])
		return true, true
	}
	outer := n.object()
	o, role := outer, cmp.Or(outer.get("role", "from").text(), outer.get("author").object().get("role").text())
	if inner := outer.get("kwargs", "data").object(); role == "" && inner.get("content").raw != nil { // as LangChain stores it
		o = inner
		if id := outer.get("id").items(); len(id) > 0 {
			role = strings.TrimSuffix(id[len(id)-1].text(), "Message")
		}
	}
	if kind := outer.get("type").text(); role == "" && roles[kind] != "" && kind != "function" {
		role = kind
	}
	if m.Role = cmp.Or(roles[strings.ToLower(role)], role); role == "" {
		return false, false
	}
	content := o.get("content", "parts", "value", "text", "output")
	switch {
	case role == "reasoning" || o.get("channel").text() == "analysis":
		return false, true
	case role == "function_call" && content.raw == nil:
		m.addCall(n)
	case role == "function_call":
		m.addCall(node{raw: []byte(content.text())})
	default:
		m.addContent(content)
	}
	for _, call := range append(o.get("tool_calls").items(), o.get("function_call")) {
		m.addCall(call)
	}
	for _, name := range []string{"images", "image", "audio", "attachments"} {
		if o.get(name).text() != "" {
			m.NotText = name
		}
	}
	if m.Written = m.Text; m.Role == Assistant {
		m.Text = writtenCall.ReplaceAllStringFunc(replytext.Answer(cmp.Or(m.Text, o.get("refusal").text())), func(call string) string {
			m.addCall(node{raw: []byte(writtenCall.FindStringSubmatch(call)[1])})
			return ""
		})
	}
	m.CallID = o.get("tool_call_id", "call_id").text()
	weight := o.get("weight", "train", "training").text()
	m.Unweighted = weight == "0" || weight == "false"
	hasContent = content.raw != nil || len(m.Calls) > 0
	return hasContent, hasContent || inList && (len(o.members) == 1 || m.HasUsualRole())
}

// writtenCall matches a call that a chat template has put into the text.
var writtenCall = regexp.MustCompile(`(?s)\s*<tool_call>\s*(\{.*?\})\s*</tool_call>`)

func (m *Message) addContent(n node) {
	o, parts := n.object(), n.items()
	switch {
	case o.get("parts").raw != nil:
		m.addContent(o.get("parts"))
	case isPart(n):
		m.addPart(n)
	case slices.ContainsFunc(parts, isPart) || len(parts) > 0 && len(n.path) > 0 && n.path[len(n.path)-1] == "parts":
		for _, part := range parts {
			m.addPart(part)
		}
	default: // a text, or data that stands for its JSON
		m.addText(n)
	}
}

// partKinds are the types of parts, and in APIs whose parts have no type, the names of their members.
var partKinds = regexp.MustCompile(`(?i)^((input_|output_)?(text|image|audio|video|file|document)(_url)?|(inline|file)_?data|refusal|(redacted_)?thinking|reasoning(_?content)?|tool[_-]?(use|call|result)|function_?(call|response))$`)

var unpunctuated = strings.NewReplacer("_", "", "-", "")

func isPart(n node) bool { return partKinds.MatchString(kindOf(n.object())) }

func kindOf(part object) string {
	if kind := part.get("type").text(); kind != "" {
		return kind
	}
	kind := ""
	for name, raw := range part.members {
		switch {
		case string(raw) == "null" || strings.HasPrefix(name, "thought"):
		case kind != "":
			return ""
		default:
			kind = name
		}
	}
	return kind
}

func (m *Message) addPart(n node) {
	part := n.object()
	switch kind := kindOf(part); unpunctuated.Replace(strings.ToLower(kind)) {
	case "thinking", "redactedthinking", "reasoning", "reasoningcontent", "cachepoint":
		m.Thinking += Content(part.get("thinking", "text", "summary").raw).Joined
	case "tooluse", "toolcall", "functioncall":
		m.addCall(n)
	case "toolresult", "functionresponse":
		m.addContent(part.get("content", kind))
		m.Results = append(m.Results, Result{part.get("tool_use_id", "toolCallId").text(), Content(part.get("content", kind).raw).Text})
	case "text", "inputtext", "outputtext", "refusal":
		text := part.get("text", "refusal", "content", "value")
		if inner := text.object().get("value"); inner.raw != nil { // as OpenAI's assistants write it
			text = inner
		}
		if m.Refusal += part.get("refusal").text(); string(part.get("thought").raw) == "true" {
			m.Thinking += text.text()
		} else {
			m.addText(text)
		}
	default:
		if part.members == nil {
			m.addText(n)
		} else {
			m.NotText = cmp.Or(kind, "unknown")
		}
	}
}

func (m *Message) addText(n node) {
	text := n.text()
	switch m.Joined += text; {
	case text == "":
	case m.Text == "":
		m.Text, m.Path = text, n.path
	default:
		m.Text, m.Path = m.Text+"\n"+text, nil
	}
}

func (m *Message) addCall(n node) {
	call := n.object()
	id := call.get("call_id", "toolCallId", "id").text()
	if inner := call.get("function", "functionCall", "function_call", "toolUse").object(); inner.members != nil {
		call = inner
	}
	if name := call.get("name", "toolName", "tool", "tool_name"); name.text() != "" {
		if len(n.path) == 0 { // it was within a text
			name.path = nil
		}
		m.Calls = append(m.Calls, Call{id, name.text(), call.get("arguments", "args", "input", "parameters").text(), name.path})
	}
}

// A node is a JSON value and the path to it. Its raw is nil if it is not there.
type node struct {
	raw  json.RawMessage
	path []string
}

type object struct {
	members map[string]json.RawMessage
	path    []string
}

// text returns a string's own text, nothing for null, and else the JSON.
func (n node) text() (text string) {
	if len(n.raw) > 0 && json.Unmarshal(n.raw, &text) != nil {
		return value.FromJSON(n.raw)
	}
	return text
}

func (n node) object() object {
	o := object{path: n.path}
	if len(n.raw) > 0 && n.raw[0] == '{' {
		_ = json.Unmarshal(n.raw, &o.members) // what is not valid has none
	}
	return o
}

func (n node) items() (items []node) {
	var raws []json.RawMessage
	if len(n.raw) > 0 && n.raw[0] == '[' && json.Unmarshal(n.raw, &raws) == nil {
		for i, raw := range raws {
			items = append(items, node{raw, append(slices.Clip(n.path), strconv.Itoa(i))})
		}
	}
	return items
}

// get returns the first of the members that is there and not null, or else one that is null.
func (o object) get(names ...string) (found node) {
	for _, name := range names {
		if raw := o.members[name]; raw != nil {
			if found = (node{raw, append(slices.Clip(o.path), name)}); string(raw) != "null" {
				break
			}
		}
	}
	return found
}
