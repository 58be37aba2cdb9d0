package ownprompt

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/value"
	"gopkg.in/yaml.v3"
)

// CheckFormat refuses a prompt in another tool's format, whose settings and role marks would reach the model as text.
// The file's name may be "".
func CheckFormat(name, text string) error {
	_, file := filepath.Split(name)
	format := otherFormat(strings.ToLower(file), strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
	if format == "" {
		return nil
	}
	return fmt.Errorf(`the prompt is %s, which prompttune does not read: give the text alone, without its settings, or the messages as a JSON list such as [{"role": "system", "content": "..."}, {"role": "user", "content": "{content}"}]`, format)
}

var (
	frontMatter = regexp.MustCompile(`(?s)\A--- *\n(.*?)\n--- *(?:\n|\z)`)
	roleHelper  = regexp.MustCompile(`\{\{[~#]? *(role +["']|history *\}\}|media +url)`)
	roleLine    = regexp.MustCompile(`(?mi)^#* *(system|user|assistant): *$`)

	modelfileFrom    = regexp.MustCompile(`(?mi)^FROM +\S+ *$`)
	modelfileCommand = regexp.MustCompile(`(?m)^((SYSTEM|TEMPLATE|ADAPTER|LICENSE) +\S|(?i:(system|template) +"|parameter +[a-z_]+ +\S+ *$|message +(system|user|assistant) ))`)
	modelfileStart   = regexp.MustCompile(`(?i)\A(#.*\n|\s)*(FROM|SYSTEM|TEMPLATE|PARAMETER) `)

	bamlFunction  = regexp.MustCompile(`(?ms)\A(?:\s|//[^\n]*\n|(?:class|enum|client|generator)\b[^\n]*\{.*?^\})*function \w+\(.*->.*\bprompt #+"`)
	dspySignature = regexp.MustCompile(`"signature"\s*:\s*\{\s*"instructions"|"signature_instructions"\s*:`)

	settingName = regexp.MustCompile(`^[a-z_$][\w.-]*$`)
)

func otherFormat(file, text string) string {
	var front map[string]any
	if m := frontMatter.FindStringSubmatch(text); m != nil && yaml.Unmarshal([]byte(m[1]), &front) != nil {
		front = nil
	}
	hasSettings := hasAny(front, "model", "name", "description", "config", "input", "inputs", "output", "outputs", "sample", "template", "temperature", "tools", "title")
	switch ext := filepath.Ext(file); {
	case ext == ".prompty" || hasSettings && roleLine.MatchString(text):
		return "a Prompty file"
	case roleHelper.MatchString(text) || hasSettings && (ext == ".prompt" || hasAny(front, "input", "config")):
		return "a Dotprompt file"
	case ext == ".baml" || bamlFunction.MatchString(text):
		return "a BAML file"
	case hasSettings:
		return "a file with settings between lines of ---, as Prompty and Dotprompt have them"
	case modelfileFrom.MatchString(text) && (file == "modelfile" || ext == ".modelfile" || modelfileStart.MatchString(text) && modelfileCommand.MatchString(text)):
		return "an Ollama Modelfile"
	}
	var data any
	if looksLikeMessages.MatchString(text) && (text[0] == '[' || !value.Nested(text)) || yaml.Unmarshal([]byte(text), &data) != nil {
		return ""
	}
	object, _ := data.(map[string]any)
	isJSON := value.Nested(text)
	switch {
	case isJSON && hasAny(object, "prompt") && (hasAny(object, "config", "labels") && hasAny(object, "name") || object["type"] == "chat" || object["type"] == "text"):
		return "a Langfuse prompt in JSON"
	case hasAny(object, "lc", "input_variables", "template_format", "execution_settings", "_type"):
		return "a prompt template as LangChain or Semantic Kernel saves it"
	case isJSON && dspySignature.MatchString(text):
		return "a DSPy program in JSON"
	case isJSON && (object == nil || hasAny(object, "messages") && looksLikeMessages.MatchString(text)):
		return ""
	case isJSON && holdsMessages(data):
		return `JSON with chat messages that are not under "messages"`
	case !isJSON && holdsMessages(data):
		return "a list of chat messages in YAML"
	case hasAny(object, "prompt", "prompts", "template", "system", "system_prompt") && (hasAny(object, "model", "temperature", "providers") || strings.HasSuffix(file, ".yaml") || strings.HasSuffix(file, ".yml")):
		return "a file of settings in YAML or JSON"
	case isJSON && file != "":
		return "a JSON object that is not chat messages"
	}
	return ""
}

func hasAny(object map[string]any, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return object[name] != nil })
}

// holdsMessages reports whether data is a list of messages, or has one under names that a program would choose.
// A sentence that ends in a colon also reads as a name in YAML.
func holdsMessages(data any) bool {
	switch data := data.(type) {
	case []any:
		short := func(item any) bool {
			object, _ := item.(map[string]any)
			return len(object) == 1 && hasAny(object, "system", "user", "assistant")
		}
		if len(data) > 0 && !slices.ContainsFunc(data, func(item any) bool { return !short(item) }) {
			return true
		}
		return slices.ContainsFunc(data, func(item any) bool {
			return slices.ContainsFunc(chatmessage.Read([]byte(value.JSON([]any{item}))), chatmessage.Message.HasUsualRole) || holdsMessages(item)
		})
	case map[string]any:
		found := false
		for name, member := range data {
			if !settingName.MatchString(name) {
				return false
			}
			found = found || !strings.Contains(name, "example") && holdsMessages(member)
		}
		return found
	}
	return false
}
