package adapter

import (
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/llm"
)

// A turn is a message, and the cell that it was read from.
type turn struct {
	chatmessage.Message
	in cell
}

func (c cell) asJSON() []byte {
	text := strings.TrimSpace(c.text)
	if strings.IndexAny(text, "[{") != 0 {
		return nil
	}
	text, _ = pyliteral.JSON(text)
	return []byte(text)
}

// turns returns the messages in a cell that say something, and nil if it is not a message or a list of them.
func (c cell) turns() []turn {
	raw := []byte(c.text)
	if !c.json {
		raw = c.asJSON()
	}
	messages := chatmessage.Read(raw)
	if messages == nil {
		return nil
	}
	turns := []turn{}
	for _, m := range messages {
		if m.Text != "" || len(m.Calls) > 0 || m.NotText != "" {
			turns = append(turns, turn{m, c})
		}
	}
	return turns
}

func withoutSystem(turns []turn) []turn {
	return slices.DeleteFunc(slices.Clone(turns), func(t turn) bool { return t.Role == chatmessage.System })
}

// isReply reports whether no turn is a person's.
func isReply(turns []turn) bool {
	return !slices.ContainsFunc(turns, func(t turn) bool { return t.Role != chatmessage.Assistant && t.Role != chatmessage.Tool })
}

// transcript returns the text of a single turn, or each of several after its role.
func transcript(turns []turn) (c cell) {
	lines := make([]string, len(turns))
	for i, t := range turns {
		lines[i] = t.Text
		for _, call := range t.Calls {
			lines[i] = strings.TrimSpace(lines[i] + " " + call.Name + "(" + call.Arguments + ")")
		}
		if len(turns) > 1 {
			lines[i] = t.Role + ": " + lines[i]
		}
		if c.place = t.in.place; t.NotText != "" {
			c.notText = t.NotText
		}
	}
	if c.text = strings.Join(lines, "\n"); len(turns) > 1 {
		c.spoken = turns
	}
	return c
}

// messages returns the turns of a transcript as they are sent. It returns nil if they cannot be, or if the assistant has
// the last word: such a conversation is a text to ask about, and not one to go on with.
func (c cell) messages() []llm.Message {
	var messages []chatmessage.Message
	for _, t := range withoutSystem(c.spoken) {
		messages = append(messages, t.Message)
	}
	turns, err := chatmessage.Turns(messages)
	if err != nil || len(turns) < 2 || len(messages) < len(c.spoken) || !chatmessage.AwaitsReply(turns) || isReply(c.spoken) {
		return nil
	}
	return turns
}

// isResult reports whether a turn gives a tool's result, as some APIs have the user do.
func (t turn) isResult() bool { return t.Role == chatmessage.Tool || len(t.Results) > 0 }

// splitAnswer returns the turns before the assistant's last answer, and that answer. A turn of weight 0 is no answer.
// There is none if the last turn is a person's.
func splitAnswer(turns []turn) (before, answer []turn) {
	end := len(turns)
	for end > 0 && turns[end-1].isResult() {
		end--
	}
	if end == 0 || turns[end-1].Role != chatmessage.Assistant {
		return turns, nil
	}
	for last := end - 1; last >= 0; last-- {
		if turns[last].Role == chatmessage.Assistant && !turns[last].Unweighted {
			start := last
			for start > 0 && turns[start-1].Role == chatmessage.Assistant && len(turns[start].Calls) > 0 { // each call may be a turn
				start--
			}
			return turns[:start], turns[start : last+1]
		}
	}
	return turns[:end-1], nil
}

func callsOf(turns []turn) (calls []chatmessage.Call) {
	for _, t := range turns {
		calls = append(calls, t.Calls...)
	}
	return calls
}

// answerOf returns the last answer among turns: its text, or if it calls tools, their names or else the first's arguments.
func answerOf(turns []turn, byName bool) cell {
	_, answer := splitAnswer(turns)
	if len(answer) == 0 {
		return cell{}
	}
	last, calls := answer[len(answer)-1], callsOf(answer)
	var names []string
	for _, call := range calls {
		names = append(names, call.Name)
	}
	c, path := cell{text: last.Text, notText: last.NotText}, last.Path
	switch names = slices.Compact(slices.Sorted(slices.Values(names))); {
	case len(calls) == 0:
	case !byName && len(calls) > 1:
		var all []string
		for _, call := range calls {
			all = append(all, call.Arguments)
		}
		return cell{text: "[" + strings.Join(all, ",") + "]"}
	case !byName:
		return cell{text: calls[0].Arguments}
	case len(names) > 1:
		return labelsCell("", names)
	case len(calls) > 1:
		return cell{text: names[0], role: columns.Label}
	default:
		c, path = cell{text: names[0], role: columns.Label}, calls[0].Path
	}
	if path != nil {
		c.place = last.in.within(path...)
	}
	return c
}
