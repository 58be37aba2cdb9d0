package reply

import (
	"strings"
	"unicode"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/llm"
)

// Raw is a reply as the server gave it. Its Tokens are yet to be made from Logprobs.
type Raw struct {
	llm.Reply
	Logprobs []Logprob
	// Model is the one that the server says has answered.
	Model string
	// Thinking is what the server took out of the text, and HiddenTokens counts what it did not show at all.
	Thinking     string
	HiddenTokens int
	// OutOfTokens reports that the server gave nothing, because the token limit was reached.
	OutOfTokens bool
	// Unwrapped reports that Text was taken out of an object, which Logprobs still cover.
	Unwrapped bool

	splitCharacter bool // the first character took several tokens
}

// Thought reports whether the model thought before it answered.
func (r Raw) Thought() bool {
	return r.HiddenTokens > 0 || strings.TrimSpace(r.Thinking) != "" || replytext.Answer(r.Text) != strings.TrimSpace(r.Text)
}

// tokensOf returns the tokens from where answer starts, or none if it is not among them.
func tokensOf(answer string, tokens []llm.Token) []llm.Token {
	var all strings.Builder
	for _, token := range tokens {
		all.WriteString(token.Text)
	}
	start := strings.LastIndex(all.String(), answer)
	if answer == "" || start < 0 {
		return nil
	}
	for len(tokens[0].Text) <= start {
		start -= len(tokens[0].Text)
		tokens = tokens[1:]
	}
	return tokens
}

// Repeats reports whether text ends in one token many times over. That tells a
// reply that Ollama's repetition guard ended from one that a fault broke off:
// neither is marked as finished.
func Repeats(text string) bool {
	const (
		times        = 20 // the guard allows 30, and a parser may hold some back
		longestToken = 64
	)
	if len(text)-len(strings.TrimRightFunc(text, unicode.IsSpace)) >= times {
		return true
	}
	text = strings.Join(strings.Fields(text), "") // the guard ignores space around a token
	for size := 1; size <= longestToken && size*times <= len(text); size++ {
		if strings.HasSuffix(text, strings.Repeat(text[len(text)-size:], times)) {
			return true
		}
	}
	return false
}

// truncated reports whether a server that read so many tokens must have dropped
// a part of req: a word is at least one token.
func truncated(req llm.Request, promptTokens int) bool {
	const smallestContext = 500 // a lower count says that the server counts in another way
	if promptTokens < smallestContext {
		return false
	}
	words := 0
	for _, message := range req.Messages {
		for range strings.FieldsSeq(message.Content) {
			words++
		}
	}
	return words > promptTokens
}
