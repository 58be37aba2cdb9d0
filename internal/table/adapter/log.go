package adapter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/traffic"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// A requestLog reads pairs of an app's request and its model's response. Only the part of a request that varies is the input.
type requestLog struct {
	*chat
	// request is the path of the messages, and response that of the reply.
	request, response string
	form              *traffic.Form
}

// logSample is the number of rows that a log's form is worked out from.
const logSample = 5000

// findLog returns nil unless the rows are such pairs, and no column has been named.
// Rows for a prompt that was tuned on whole messages, or whose replies call different tools, are read as other chats are.
func findLog(c *chat, head []row, all func(func(row) bool), req columns.Request, use Use) *requestLog {
	for i := 0; c != nil && len(c.replies) == 0 && i < min(len(head), 20); i++ { // the first requests may have failed
		if later := findChat(head[i], req); later != nil && len(later.replies) > 0 {
			c = later
		}
	}
	if c == nil || len(c.conversations) != 1 || len(c.unused) > 0 || c.hasInput || req.Calls || len(req.Content) > 0 || req.Label+req.Reference != "" ||
		req.Traffic == nil && (len(req.Inputs) > 0 || use != ForAnswers) {
		return nil
	}
	l := &requestLog{chat: c, request: c.conversations[0], form: req.Traffic}
	if len(c.replies) == 1 && !c.hasAnswer && (c.replies[0] != "completion" || l.request != "prompt") && c.replies[0] != "chosen" {
		l.response = c.replies[0]
	} else if bare, ok := head[0].find("response", "reply", "response_text"); ok && len(c.replies) == 0 && !slices.ContainsFunc(head[0], func(other cell) bool {
		return other.name != bare.name && columns.NamesAnswer(other.name)
	}) {
		l.response = bare.name
	} else {
		return nil
	}
	if l.form != nil {
		return l
	}
	var sample, several []traffic.Exchange
	calls := map[string]int{}
	for r := range all {
		if e, _, problem := l.exchange(r); problem == "" {
			sample, calls[e.Call] = append(sample, e), calls[e.Call]+1
		} else if problem == severalCalls {
			several, calls[problem] = append(several, e), calls[problem]+1
		}
		if len(sample) == logSample {
			break
		}
	}
	if l.form = traffic.Learn(sample); l.form == nil || 10*calls[l.form.Reply.Call] < 9*(len(sample)+calls[severalCalls]) && len(calls) > 1 && len(sample[0].Members["tools"]) > 0 {
		return nil
	}
	var unlike, fitting float64
	for i, e := range slices.Concat(sample, several) {
		if _, fits := l.form.Inputs(e.Messages); fits && l.form.SameFormat(e.Members) {
			if fitting++; i >= len(sample) || e.Call != l.form.Reply.Call || l.form.Reply.Read(e.Reply) == "" {
				unlike++
			}
		}
	}
	l.form.Unlike = unlike / max(1, fitting)
	return l
}

const severalCalls = "the reply calls several tools"

// exchange returns a row's request and reply, the cell of that reply, and why they are of no use, if they are not.
func (l *requestLog) exchange(r row) (e traffic.Exchange, reply cell, problem string) {
	turns := l.turnsAt(r, l.request)
	if system := l.systemOf(r, nil); system.text != "" {
		e.Messages = append(e.Messages, llm.Message{Role: llm.RoleSystem, Content: system.text})
	}
	for _, t := range turns {
		e.Messages = append(e.Messages, llm.Message{Role: t.Role, Content: t.Text})
	}
	members := r
	if parent, ok := r.at(strings.TrimSuffix(sibling(l.request, ""), ".")); ok && strings.Contains(l.request, ".") {
		members = parent.children()
	}
	e.Model, e.Members = cmp.Or(members.get("model"), r.get("model")), map[string]json.RawMessage{}
	for _, m := range members {
		if e.Members[m.name] = []byte(m.text); !m.json && m.asJSON() == nil {
			e.Members[m.name] = []byte(value.JSON(m.text))
		}
	}
	answer := l.turnsAt(r, l.response)
	if !slices.Contains(l.replies, l.response) {
		bare, _ := r.find(l.response)
		answer = []turn{{chatmessage.Message{Role: chatmessage.Assistant, Text: bare.text, Path: []string{}}, bare}}
	}
	reply = answerOf(answer[:min(1, len(answer))], false)
	if calls := callsOf(answer); len(calls) > 1 {
		return e, reply, severalCalls
	} else if len(calls) == 1 {
		e.Call = calls[0].Name
	}
	switch e.Reply = reply.text; {
	case slices.ContainsFunc(turns, func(t turn) bool { return t.NotText != "" }):
		problem = "the request has a picture, a sound or a file"
	case r.stoppedShort(l.response):
		problem = "the log says that the reply was cut off"
	case strings.TrimSpace(e.Reply) == "":
		problem = "the request got no reply"
	}
	return e, reply, problem
}

// convert returns a row's inputs and its answer, after its other columns.
func (l *requestLog) convert(r row) (it item) {
	e, answer, problem := l.exchange(r)
	it.cells = slices.Clone(r).without(l.request, l.response, l.system, "system", "user").as(columns.Ignored)
	if !r.has(columns.ByModel) {
		it.cells = append(it.cells, cell{name: columns.ByModel, text: cmp.Or(e.Model, "the app's model"), role: columns.Ignored})
	}
	inputs, fits := l.form.Inputs(e.Messages)
	whole := transcript(withoutSystem(l.turnsAt(r, l.request)))
	roles, counts := l.form.InputRoles(), map[string]int{}
	for i, name := range roles {
		if counts[name]++; counts[name] > 1 {
			name = fmt.Sprint(name, "_", counts[name])
		}
		input := cell{text: whole.text}
		if fits && l.form.Conversation && i == len(roles)-1 {
			input.spoken = whole.spoken
		} else if fits {
			input.text = inputs[i]
		}
		input.name, input.role = name, columns.Input
		it.cells = append(it.cells, input)
	}
	if text := l.form.Reply.Read(e.Reply); text != strings.TrimSpace(answer.text) {
		answer = cell{text: text} // it is no longer all that the file has there
	}
	if answer.name = l.response; l.form.Reply.Named(traffic.HoldsAnswer) != nil {
		answer.role = columns.Label
	}
	switch {
	case problem != "":
		it.skipped = problem
	case !fits || !l.form.SameFormat(e.Members):
		it.skipped = "the request has another prompt than most (give each prompt a file of its own)"
	case answer.text == "" || e.Call != l.form.Reply.Call:
		it.skipped = "the reply is not in the form of the others"
	default:
		it.annotations = []annotation{{cells: row{answer}}}
	}
	return it
}
