package move

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/lists"
)

// preamble matches a sentence in which a mutator speaks of its task, and not to the model.
var preamble = regexp.MustCompile(`(?i)^(sure|certainly|of course|okay|here('s| is| are))\b|\b((new|improved|revised|updated|better|missing) (prompt|instruction|version|rule)|(enhance|improve|refine) (the|this)\b.*\b(prompt|task|model)|language model)\b`)

// sentenceTokens has room for a sentence.
const sentenceTokens = 72

// memberText matches the text of an object's first member, even where the reply was cut off in it.
var memberText = regexp.MustCompile(`^\s*\{\s*"(?:[^"\\]|\\.)*"\s*:\s*("(?:[^"\\]|\\.)*)`)

// sentence returns the first whole sentence that the mutator writes, or "". It is asked for as
// the value of a name in an object: asked in words alone, a small model introduces, lists and comments.
func sentence(ctx context.Context, s *climb.State, b brief, request, name string) (string, error) {
	reply, err := ask(ctx, s, b, request, sentenceTokens+words.Tokens(name), objectOfTexts(name))
	if match := memberText.FindStringSubmatch(replytext.Answer(reply.Text)); match != nil {
		reply.Text = value.FromJSON([]byte(match[1] + `"`))
	}
	if speaksOfItsReply(reply.Text, b) {
		return "", err
	}
	return firstSentence(reply), err
}

// objectOfTexts returns the schema of an object that has a text under each of some names, in order.
func objectOfTexts(names ...string) json.RawMessage {
	members := lists.Map(names, func(name string) string { return value.JSON(name) + `:{"type":"string"}` })
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`, strings.Join(members, ","), value.JSON(names))
}

// speaksOfItsReply reports whether a mutator's text repeats what was asked of its own reply.
func speaksOfItsReply(text string, b brief) bool {
	return strings.Contains(text, "JSON") && !strings.Contains(value.JSON(b), "JSON")
}

// valuesOf returns the texts that a reply in JSON gives under some names, at any depth, as far as it
// goes. A reply that is no JSON at all, from a server that ignores schemas, is one such text.
func valuesOf(reply llm.Reply, names ...string) (values []string) {
	text := replytext.Answer(reply.Text)
	start := strings.Index(text, `{`)
	if start < 0 || !strings.Contains(text[start:], `"`) {
		if reply.Finish != llm.Complete || text == "" {
			return nil
		}
		return []string{text}
	}
	key := ""
	for _, match := range jsonString.FindAllStringSubmatch(text[start:], -1) {
		if decoded := value.FromJSON([]byte(match[1])); match[2] != "" {
			key = decoded
		} else if slices.Contains(names, key) {
			values = append(values, strings.TrimSpace(decoded))
		}
	}
	return values
}

// jsonString matches a whole string, and the colon that makes it a key.
var jsonString = regexp.MustCompile(`("(?:[^"\\]|\\.)*")\s*(:?)`)

// firstSentence returns the first whole sentence of a reply, without any preamble.
func firstSentence(reply llm.Reply) string {
	all := words.Sentences(replytext.Answer(reply.Text))
	for i, sentence := range all {
		sentence = strings.TrimLeft(strings.ReplaceAll(sentence, "**", ""), "-*# ")
		if reply.Finish != llm.Complete && i == len(all)-1 && !words.EndsSentence(sentence) {
			end := strings.LastIndexAny(sentence, ",;")
			if end < 0 {
				break
			}
			sentence = sentence[:end] + "."
		}
		if len(words.Find(sentence)) >= 2 && !strings.HasSuffix(sentence, ":") && !preamble.MatchString(sentence) {
			return unquoted(sentence)
		}
	}
	return ""
}

// unquoted returns a text without the quotes that stand around all of it, or open it and never close.
func unquoted(text string) string {
	if quotes := strings.Count(text, `"`); strings.HasPrefix(text, `"`) && (quotes == 1 || quotes == 2 && strings.HasSuffix(text, `"`)) {
		return strings.Trim(text, `"`)
	}
	return text
}
