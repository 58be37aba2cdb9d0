package move

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner/climb"
)

// preamble matches a sentence in which a mutator speaks of its task, and not to the model.
var preamble = regexp.MustCompile(`(?i)^(sure|certainly|of course|okay|here('s| is| are))\b|\b((new|improved|revised|updated|better|missing) (prompt|instruction|version|rule)|(enhance|improve|refine) (the|this)\b.*\b(prompt|task|model)|language model)\b`)

// sentenceTokens has room for a sentence.
const sentenceTokens = 40

// memberText matches the text of an object's first member, even where the reply was cut off in it.
var memberText = regexp.MustCompile(`^\s*\{\s*"(?:[^"\\]|\\.)*"\s*:\s*("(?:[^"\\]|\\.)*)`)

// sentences returns the first few whole sentences that the mutator writes, or "". They are asked for as
// the value of a name in an object: asked in words alone, a small model introduces, lists and comments.
func sentences(ctx context.Context, s *climb.State, request, name string, most int) (string, error) {
	schema := fmt.Appendf(nil, `{"type":"object","properties":{%s:{"type":"string"}},"required":[%[1]s],"additionalProperties":false}`, value.JSON(name))
	reply, err := s.Generate(ctx, request, 8+sentenceTokens*most+words.Tokens(name), schema)
	if match := memberText.FindStringSubmatch(replytext.Answer(reply.Text)); match != nil {
		reply.Text = value.FromJSON([]byte(match[1] + `"`))
	}
	if strings.Contains(reply.Text, "JSON") && strings.Count(request, "JSON") == 1 { // it repeats what was asked of its own reply
		return "", err
	}
	return firstSentences(reply, most), err
}

// firstSentences returns up to most whole sentences of a reply, without any preamble.
func firstSentences(reply llm.Reply, most int) string {
	all, whole := words.Sentences(replytext.Answer(reply.Text)), []string(nil)
	for i, sentence := range all {
		sentence = strings.TrimLeft(strings.ReplaceAll(sentence, "**", ""), "-*# ")
		if reply.Finish != llm.Complete && i == len(all)-1 && !words.EndsSentence(sentence) {
			end := strings.LastIndexAny(sentence, ",;")
			if end < 0 || len(whole) > 0 {
				break
			}
			sentence = sentence[:end] + "."
		}
		if len(words.Find(sentence)) >= 2 && !strings.HasSuffix(sentence, ":") && !preamble.MatchString(sentence) && len(whole) < most {
			whole = append(whole, sentence)
		}
	}
	return unquoted(strings.Join(whole, " "))
}

// unquoted returns a text without the quotes that stand around all of it, or open it and never close.
func unquoted(text string) string {
	if quotes := strings.Count(text, `"`); strings.HasPrefix(text, `"`) && (quotes == 1 || quotes == 2 && strings.HasSuffix(text, `"`)) {
		return strings.Trim(text, `"`)
	}
	return text
}
