package adapter

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/value"
)

var (
	endNames = []string{"finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "incomplete_details.reason", "response_metadata.finish_reason", "response_metadata.stop_reason"}
	earlyEnd = regexp.MustCompile(`(?i)length|max_?(output_)?tokens|context|filter|safety|recitation|abort|error`)
)

// stoppedShort reports whether the last message at a path, or an object around it, says that the reply ended before it was whole.
func (r row) stoppedShort(path string) bool {
	says := func(members row) bool {
		return slices.ContainsFunc(endNames, func(name string) bool { end, _ := members.at(name); return earlyEnd.MatchString(end.text) })
	}
	for name := range strings.SplitSeq(path+".-1", ".") {
		if says(r) {
			return true
		}
		inner, _ := r.at(name)
		r = inner.children()
	}
	return says(r)
}

// AddingReply returns a change in which an answer for chat messages that have none yet is added to them, as
// the assistant's message. Any other change, and one to messages of another form than role and content, comes back as it is.
func AddingReply(change sheet.Change, header []string) sheet.Change {
	at := slices.Index(header, "assistant")
	answer := change.To[at]
	if answer == nil || change.From == nil || at >= len(change.Places) || change.Places[at] != nil || change.Cells[at] != "" {
		return change
	}
	if _, isText := answer.(string); !isText {
		answer = value.JSON(answer)
	}
	for column, text := range change.From.Cells {
		messages := list(text)
		if len(messages) == 0 || !json.Valid([]byte(text)) {
			continue
		}
		if last := object(messages[len(messages)-1].text); last.get("role") == chatmessage.User && last.has("content") {
			change.Places = slices.Clone(change.Places)
			change.Places[at] = &sheet.Place{Column: column}
			change.To[at] = json.RawMessage(strings.TrimSuffix(strings.TrimSpace(text), "]") + `,{"role":"assistant","content":` + value.JSON(answer) + "}]")
			break
		}
	}
	return change
}
