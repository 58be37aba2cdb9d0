package promptfile

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/value"
	"gopkg.in/yaml.v3"
)

var (
	// looksLikeMessages matches the start of a list of messages, or of a request that holds one.
	looksLikeMessages = regexp.MustCompile(`(?s)^\s*(\[\s*\{.*["']role["']\s*:|\{\s*["'].*messages["']\s*:\s*\[.*["']role["']\s*:)`)
	yamlMessage       = regexp.MustCompile(`(?m)^\s*- +(role|system|user):`)
	langfuseStart     = regexp.MustCompile(`(?s)^\{\s*".*"prompt"\s*:\s*\[\s*\{.*"role"\s*:`)
	roleHelper        = regexp.MustCompile(`\{\{[~#]? *(role +["']|history *\}\}|media +url)`)

	modelfileFrom    = regexp.MustCompile(`(?mi)^FROM +\S+ *$`)
	modelfileCommand = regexp.MustCompile(`(?m)^((SYSTEM|TEMPLATE|ADAPTER|LICENSE) +\S|(?i:(system|template) +"|parameter +[a-z_]+ +\S+ *$|message +(system|user|assistant) ))`)
	modelfileStart   = regexp.MustCompile(`(?i)\A(#.*\n|\s)*(FROM|SYSTEM|TEMPLATE|PARAMETER) `)

	bamlFunction  = regexp.MustCompile(`(?ms)\A(?:\s|//[^\n]*\n|(?:class|enum|client|generator)\b[^\n]*\{.*?^\})*function \w+\(.*->.*\bprompt #+"`)
	dspySignature = regexp.MustCompile(`"signature"\s*:\s*\{\s*"instructions"|"signature_instructions"\s*:`)

	settingLine  = regexp.MustCompile(`(?m)^(model|messages|system|input|config|output):`)
	firstSetting = regexp.MustCompile(`\A(\s|#.*\n)*[a-z_][\w.-]*:(\s|\z)`)
	settingName  = regexp.MustCompile(`^[a-z_$][\w.-]*$`)
)

// notText holds the endings of settings and source code, which a line of prose would break.
var notText = strings.Fields(".toml .ini .env .jsonc .json5 .py .js .mjs .ts .go .java .cs .rb .rs")

// detect tells a file's format by its name, in lower case, and its text. It refuses one that is no plain text and is not read
// either, since its settings and role marks would reach the model as text.
func detect(file, text string) (Format, error) {
	var front map[string]any
	m := frontMatter.FindStringSubmatch(text)
	if m != nil && (text[0] == '#' && filepath.Ext(file) != ".prompt" || yaml.Unmarshal([]byte(m[1]), &front) != nil) {
		front = nil
	}
	hasSettings := hasAny(front, "model", "name", "description", "config", "input", "inputs", "output", "outputs", "sample", "template", "temperature", "tools", "title")
	switch ext := filepath.Ext(file); {
	case ext == ".prompty":
		return Prompty, nil
	case roleHelper.MatchString(text) || hasSettings && (ext == ".prompt" || hasAny(front, "input", "config")) || ext == ".prompt" && m != nil && settingLine.MatchString(m[1]):
		return Dotprompt, nil
	case hasSettings && roleLine.MatchString(text):
		return Prompty, nil
	case ext == ".baml" || bamlFunction.MatchString(text):
		return "", unread("a BAML file")
	case slices.Contains(notText, ext):
		return "", unread("a " + ext + " file")
	case hasSettings, m != nil && text[0] == '-' && firstSetting.MatchString(m[1]) && template.Names(m[1]) == nil:
		return Markdown, nil
	case modelfileFrom.MatchString(text) && (strings.Contains(file, "modelfile") || modelfileStart.MatchString(text) && modelfileCommand.MatchString(text)):
		return Modelfile, nil
	}
	return detectTree(file, text)
}

// detectTree is detect for what may be JSON or YAML.
func detectTree(file, text string) (Format, error) {
	var data any
	isJSON, namedYAML := value.Nested(text), strings.HasSuffix(file, ".yaml") || strings.HasSuffix(file, ".yml")
	var err error
	if isJSON {
		err = json.Unmarshal([]byte(text), &data)
	} else {
		err = yaml.Unmarshal([]byte(text), &data)
	}
	object, _ := data.(map[string]any)
	switch {
	case !isJSON && !namedYAML && (looksLikeMessages.MatchString(text) || langfuseStart.MatchString(text) || strings.HasSuffix(file, ".json") && strings.IndexAny(text, "[{`/") == 0):
		return ChatJSON, nil // reading it names the fault
	case err != nil && namedYAML && (yamlMessage.MatchString(text) || settingLine.MatchString(text)):
		return ChatYAML, nil
	case err != nil:
		return Text, nil
	case isJSON && hasAny(object, "prompt") && (hasAny(object, "config", "labels") && hasAny(object, "name") || object["type"] == "chat" || object["type"] == "text"):
		return Langfuse, nil
	case hasAny(object, "lc", "input_variables", "template_format", "execution_settings", "_type"):
		return "", unread("a prompt template as LangChain or Semantic Kernel saves it")
	case isJSON && dspySignature.MatchString(text):
		return "", unread("a DSPy program in JSON")
	case isJSON && (looksLikeMessages.MatchString(text) && (object == nil || hasAny(object, "messages")) || object == nil && holdsMessages(data) || holdsMessages(object["messages"]) || holdsMessages(object["prompt"])):
		return ChatJSON, nil
	case isJSON && object == nil:
		return Text, nil
	case !isJSON && (object == nil && holdsMessages(data) || holdsMessages(object["messages"]) || holdsMessages(object["prompt"])),
		namedYAML && hasAny(object, "messages", "system", "system_prompt") && !hasAny(object, "template", "prompts"):
		return ChatYAML, nil
	case holdsMessages(data):
		return "", unread(`JSON or YAML with chat messages that are not under "messages"`)
	case hasAny(object, "prompt", "prompts", "template", "system", "system_prompt") && (hasAny(object, "model", "temperature", "providers") || namedYAML):
		return "", unread("a file of settings in YAML or JSON")
	case isJSON && file != "":
		return "", unread("a JSON object that is not chat messages")
	}
	return Text, nil
}

func unread(format string) error {
	return fmt.Errorf(`the prompt is %s, which prompttune does not read: give the text alone, without its settings, or the messages as a JSON list such as [{"role": "system", "content": "..."}, {"role": "user", "content": "{content}"}]`, format)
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
