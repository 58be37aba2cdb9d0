package promptfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/llm"
)

// readTree reads a list of messages in JSON or YAML, or a request or a Langfuse prompt that holds one.
func (f *File) readTree() (err error) {
	var root *node
	if f.Format == ChatYAML {
		root, err = f.readYAML(len(f.text))
	} else {
		root, err = f.readJSON()
	}
	if err != nil {
		return err
	}
	list := root
	if root.isObject {
		f.readSettings(root)
		list = cmp.Or(root.get("messages"), root.get("prompt"), root.get("user"), root.get("user_prompt"))
		if system := cmp.Or(root.get("system"), root.get("system_prompt")); system != nil && system.scalar != `""` {
			if err := f.addContent(llm.RoleSystem, system); err != nil || list == nil {
				return prefixed("its system message", err)
			}
		}
	}
	switch {
	case list != nil && list.text != nil && root.get("messages") == nil && len(f.Messages) == 0:
		return prefixed("its prompt", f.addContent("", list))
	case list != nil && list.text != nil && root.get("messages") == nil:
		return prefixed("its user message", f.addContent(llm.RoleUser, list))
	case !list.isList():
		return errors.New(`it has no list of them under "messages"`)
	}
	for i, item := range list.items {
		if err := f.addMessage(item); err != nil {
			return fmt.Errorf("message %d %w", i+1, err)
		}
	}
	if len(list.items) > 0 {
		f.addSystem = f.before(list)
	}
	return nil
}

func prefixed(subject string, err error) error {
	if err != nil {
		return fmt.Errorf("%s %w", subject, err)
	}
	return nil
}

// before returns the edit that puts a system message at the start of a list.
func (f *File) before(list *node) *textfile.Edit {
	at := list.items[0].at
	lead := f.text[strings.LastIndexByte(f.text[:at], '\n')+1 : at]
	indent := strings.Repeat(" ", len(lead))
	switch {
	case !list.isFlow && list.items[0].isFlow:
		return &textfile.Edit{Start: at, End: at, Text: "{role: system, content: text}\n" + lead}
	case !list.isFlow:
		return &textfile.Edit{Start: at, End: at, Text: "role: system\n" + indent + "content: text\n" + lead}
	case trim(lead) == "":
		return &textfile.Edit{Start: at, End: at, Text: `{"role": "system", "content": "text"},` + "\n" + lead}
	}
	return &textfile.Edit{Start: at, End: at, Text: `{"role": "system", "content": "text"}, `}
}

var errNotText = errors.New(`needs a "content" that is text, and nothing else`)

func (f *File) addMessage(item *node) error {
	if kind := item.get("type"); kind != nil && kind.scalar == `"placeholder"` { // Langfuse's place for earlier turns
		f.Unread = append(f.Unread, "place for earlier messages")
		return nil
	} else if len(item.keys) == 1 && item.items[0].text != nil { // as in "- system: text"
		if role, err := roleOf(item.keys[0]); err == nil {
			return f.addContent(role, item.items[0])
		}
	}
	var m chatmessage.Message
	if read := chatmessage.Read(slices.Concat([]byte("["), item.json(), []byte("]"))); read != nil {
		m = read[0]
	}
	if m.Role == "" && item.get("role") == nil {
		return errors.New(`needs a "role"`)
	} else if _, err := roleOf(m.Role); err != nil && m.Role != "" {
		return err
	}
	if len(m.Path) > 0 {
		item = item.get(m.Path[1:]...)
	}
	return f.addRead(m.Role, m.Written, m, item)
}

// addContent adds the message that has a text, or a list of parts.
func (f *File) addContent(role string, content *node) error {
	m := chatmessage.Content(content.json())
	return f.addRead(role, m.Text, m, content)
}

func (f *File) addRead(role, content string, m chatmessage.Message, n *node) error {
	if trim(content) == "" || m.NotText != "" || slices.ContainsFunc(m.Calls, func(call chatmessage.Call) bool { return call.Path != nil }) {
		return errNotText
	} else if f.Format == ChatYAML && n != nil && n.isObject && n.isFlow && m.Path != nil {
		return errors.New("has a content that starts with a brace, which YAML does not read as text: put quotes around it")
	}
	f.Messages = append(f.Messages, Message{role, content, textsIn(n)})
	return nil
}

// textsIn returns the place of a text, or those of the parts of a content.
func textsIn(n *node) (places []place) {
	if n == nil {
		return nil
	} else if n.text != nil {
		return []place{*n.text}
	}
	for i, item := range n.items {
		if !n.isObject || slices.Contains([]string{"content", "parts", "text"}, n.keys[i]) {
			places = append(places, textsIn(item)...)
		}
	}
	return places
}

// settingGroups are the keys under which the formats keep the settings of a request.
var settingGroups = []string{"config", "model", "parameters", "modelParameters", "options", "generationConfig", "output"}

// readSettings finds the schema and the tools, and notes the other settings that may change a reply.
func (f *File) readSettings(settings *node) {
	for i, key := range settings.keys {
		n := settings.items[i]
		schema := cmp.Or(n.get("json_schema", "schema"), n)
		switch name := strings.ToLower(strings.ReplaceAll(key, "_", "")); {
		case n.scalar == "null" || n.scalar == "0" || n.scalar == "0.0" || n.isList() && len(n.items) == 0:
		case n.isObject && slices.Contains(settingGroups, key):
			f.readSettings(n)
		case name == "tools" && n.isList() && n.items[0].isObject:
			f.Tools, f.tools = n.json(), n
		case slices.Contains([]string{"responseformat", "format", "schema"}, name) && (schema.get("type") != nil && schema.get("properties") != nil || schema.get("enum").isList()):
			f.Schema = schema.json()
		case name == "format" && n.scalar == `"text"`:
		case slices.Contains(replySettings, name):
			f.Unread = append(f.Unread, key)
		}
	}
}

var replySettings = strings.Fields(`temperature topp topk minp maxtokens maxoutputtokens maxcompletiontokens numpredict stop stopsequences
	frequencypenalty presencepenalty repeatpenalty logitbias responseformat format schema jsonschema outputs tools functions toolchoice`)
