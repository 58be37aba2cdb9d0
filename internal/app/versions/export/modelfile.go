package export

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Modelfile returns a version as a file for "ollama create". It fails for text
// that Ollama would read back changed.
func Modelfile(v catalog.Version) (Export, error) {
	var e Export
	p := e.withoutTemplate(e.withoutTools(e.portable(v.Prompt, prompt.AsText)))
	requests, _, err := render(p, placeholder)
	if err != nil {
		return Export{}, err
	}
	req := requests[0]
	prefix, input := req.Messages[:len(req.Messages)-1], req.Messages[len(req.Messages)-1]

	var b strings.Builder
	fmt.Fprintf(&b, "# %s, exported by prompttune\n", v.ID().Ref())
	if input.Content != placeholder(p.InputNames()[0]) {
		fmt.Fprintf(&b, "# Send each message as %q\n", input.Content)
	}
	if req.Schema != nil {
		e.Lost = append(e.Lost, `the schema that enforces the answer's format, unless each request sends the "format" in the file's comment`)
		fmt.Fprintf(&b, "# Send with each request: \"format\": %s\n", req.Schema)
	}
	// A Modelfile has no such parameter, and the catalog does not say whether the model can think.
	e.Lost = append(e.Lost, `thinking turned off: a model that can think spends its token limit on that and answers nothing, unless each request sends "think": false`)
	b.WriteString("# Send with each request: \"think\": false (or: ollama run --think=false)\n")
	fmt.Fprintf(&b, "FROM %s\n", v.Model)
	for i, message := range prefix {
		command, part := "SYSTEM", "its text"
		if example := len(p.Examples) - (len(prefix)-1-i)/2; example > 0 {
			command, part = "MESSAGE "+message.Role, fmt.Sprintf("example %d", example)
		} else if i > 0 || message.Role != llm.RoleSystem {
			command, part = "MESSAGE "+message.Role, fmt.Sprintf("message %d", i+1)
		}
		if reason := unquotable(message.Content); reason != "" {
			return Export{}, fmt.Errorf("a Modelfile cannot hold %s, because %s has %s: use --format request", v.ID().Ref(), part, reason)
		}
		fmt.Fprintf(&b, "%s \"\"\"%s\"\"\"\n", command, message.Content)
	}
	fmt.Fprintf(&b, "PARAMETER temperature %s\nPARAMETER seed %d\nPARAMETER num_ctx %d\nPARAMETER num_predict %d\n",
		strconv.FormatFloat(req.Temperature, 'f', -1, 64), req.Seed, cmp.Or(req.ContextSize, llm.DefaultContextSize), req.MaxTokens)
	b.WriteString("PARAMETER repeat_penalty 1\nPARAMETER presence_penalty 0\nPARAMETER frequency_penalty 0\n")
	e.Data = []byte(b.String())
	return e, nil
}

// withoutTemplate turns a text with placeholders into a system message. A
// Modelfile can wrap the user's message only by replacing the model's chat template.
func (e *Export) withoutTemplate(p prompt.Prompt) prompt.Prompt {
	names := p.InputNames()
	if n := len(p.Turns); n > 0 && len(template.Used(p.Turns[n-1].Content, names)) > 0 {
		e.Lost = append(e.Lost, "the template of the user's message, unless each is sent as the file's comment shows")
	}
	if len(template.Used(p.Text, names)) == 0 {
		return p
	}
	e.Lost = append(e.Lost, "the place of the input in the text, which becomes the system message")
	const whole = "(the user's message)"
	mentions := prompt.Values{}
	for _, name := range names {
		if mentions[name] = whole; len(names) > 1 {
			mentions[name] = "(the " + name + " in the user's message)"
		}
	}
	text := strings.TrimSpace(template.Fill(p.Text, mentions))
	if text == whole || strings.HasSuffix(text, "\n"+whole) { // the message comes next anyway
		text = strings.TrimSpace(strings.TrimSuffix(text, whole))
	}
	p.Text = template.Escape(text, names)
	return p
}

var endsValue = regexp.MustCompile(`"""[ \t]*[\r\n]`)

// unquotable says what in text a Modelfile's triple quotes, which have no escapes, cannot hold.
func unquotable(text string) string {
	if endsValue.MatchString(text) {
		return `a line that ends in """`
	}
	if !utf8.ValidString(text) {
		return "bytes that are not UTF-8"
	}
	for _, r := range text {
		if !strconv.IsPrint(r) && !strings.ContainsRune("\t\r\n", r) {
			return fmt.Sprintf("the character %U, which Ollama would drop", r)
		}
	}
	return ""
}
