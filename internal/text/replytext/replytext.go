// Package replytext finds the parts of a model's reply that hold its answer.
package replytext

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"
)

// thinkingMarks holds what the chat templates of different models put around their thinking.
var thinkingMarks = []struct{ start, end string }{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"[THINK]", "[/THINK]"}, {"<seed:think>", "</seed:think>"}, {"◁think▷", "◁/think▷"},
	{"<|channel|>analysis", "<|channel|>final<|message|>"},
}

// Answer returns a reply without the model's thinking and without outer space.
// Some templates open the thinking themselves, so only the closing tag is needed.
// Thinking that never closes leaves nothing.
func Answer(reply string) string {
	for _, marks := range thinkingMarks {
		if i := strings.LastIndex(reply, marks.end); i >= 0 {
			reply = reply[i+len(marks.end):]
		}
		if strings.HasPrefix(strings.TrimSpace(reply), marks.start) {
			return ""
		}
	}
	return strings.TrimSpace(reply)
}

// maxTries bounds the work on a reply full of braces.
const maxTries = 200

// Objects yields each outermost whole JSON object in text, whether it stands
// alone, in a code fence or inside prose.
func Objects(text string) iter.Seq[map[string]json.RawMessage] {
	return values[map[string]json.RawMessage](text, '{')
}

// Lists is as [Objects], for JSON lists. These may stand inside an object.
func Lists(text string) iter.Seq[[]json.RawMessage] { return values[[]json.RawMessage](text, '[') }

func values[T any](text string, opening byte) iter.Seq[T] {
	return func(yield func(T) bool) {
		for range maxTries {
			start := strings.IndexByte(text, opening)
			if start < 0 {
				return
			}
			dec := json.NewDecoder(strings.NewReader(text[start:]))
			var v T
			err := dec.Decode(&v)
			if errors.Is(err, io.ErrUnexpectedEOF) { // cut off: what it holds are only pieces
				return
			}
			if err != nil {
				text = text[start+1:]
				continue
			}
			if !yield(v) {
				return
			}
			text = text[start+int(dec.InputOffset()):]
		}
	}
}

// Tagged returns the trimmed text of the last whole <tag>...</tag> in a reply's
// answer, and whether there is any.
func Tagged(reply, tag string) (string, bool) {
	text := Answer(reply)
	end := strings.LastIndex(text, "</"+tag+">")
	if end < 0 {
		return "", false
	}
	start := strings.LastIndex(text[:end], "<"+tag+">")
	if start < 0 {
		return "", false
	}
	inner := strings.TrimSpace(text[start+len(tag)+2 : end])
	return inner, inner != ""
}

// TooLong is the problem of an answer whose request did not fit the context.
const TooLong = "the input is too long for the model's context"

// ServerFailed is the problem of an answer whose request the server could not handle.
const ServerFailed = "the server keeps failing on this input"
