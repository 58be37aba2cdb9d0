package adapter

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/value"
)

// A chat says where a file's rows hold messages. The assistant's last turn is the answer and
// the turns before it are the input, unless a column holds the answer.
type chat struct {
	// These are paths. A conversation has a person's turns, and a reply only the assistant's.
	conversations, replies, unused []string
	system                         string

	systemRole columns.Role
	// hasAnswer reports that another column holds the answers, and hasInput that another holds the input.
	hasAnswer, hasInput bool
	// byName reports that a call's answer is the tool's name, and not its arguments.
	byName bool
	// byCalls reports that the answer is the calls themselves, and dropReports that the assistant's words after them are left out.
	byCalls, dropReports bool
	// usualSystem is the system message of nearly all rows, if they have one.
	usualSystem string
}

var (
	conversationNames = []string{"messages", "conversations", "conversation", "contents", "input", "inputs", "prompt", "chosen"}
	systemNames       = []string{"system", "systemInstruction", "system_instruction", "system_prompt", "instructions"}
	mediaNames        = []string{"image", "images", "audio", "audios", "video", "videos"}
	// worseName matches the names under which files of preferences keep the answer that lost.
	worseName = regexp.MustCompile(`(?i)rejected|(non|not|dis|un|less)[_ -]?preferred`)
)

// findChat returns nil if the first row holds no messages.
func findChat(first row, req columns.Request) *chat {
	c := &chat{}
	said := map[string]string{}
	var find func(path string, in cell, depth int)
	find = func(path string, in cell, depth int) {
		turns := in.turns()
		switch people := withoutSystem(turns); {
		case len(turns) == 0 || !slices.ContainsFunc(turns, turn.HasUsualRole) && !in.named(conversationNames...):
			for i, child := range in.children() {
				if depth < 6 && (i == 0 || in.isObject()) {
					find(path+"."+child.name, child, depth+1)
				}
			}
		case len(people) == 0 || in.named(systemNames...):
			c.system = path
		case worseName.MatchString(path):
			c.unused = append(c.unused, path)
		case isReply(people):
			c.replies = append(c.replies, path)
		default:
			c.conversations = append(c.conversations, path)
			for _, t := range people {
				said[path] += t.Text + "\x00"
			}
		}
	}
	for _, column := range first {
		find(column.name, column, 0)
	}
	for _, path := range slices.Backward(slices.Clone(c.conversations)) { // one may only be the start of another
		if slices.ContainsFunc(c.conversations, func(other string) bool { return other != path && strings.HasPrefix(said[other], said[path]) }) {
			c.conversations, c.unused = slices.DeleteFunc(c.conversations, func(other string) bool { return other == path }), append(c.unused, path)
		}
	}
	if len(c.conversations)+len(c.replies) == 0 {
		return nil
	}
	for _, path := range c.conversations {
		for _, name := range systemNames {
			if _, ok := first.at(sibling(path, name)); ok {
				c.system = cmp.Or(c.system, sibling(path, name))
			}
		}
	}
	answer := cmp.Or(req.Label, req.Reference)
	isOwn := answer == "assistant" || c.holds(cell{name: strings.Split(bracketed.Replace(answer), ".")[0]})
	for _, other := range first {
		if !c.holds(other) {
			c.hasAnswer = c.hasAnswer || columns.NamesAnswer(other.name) && !isOwn
			c.hasInput = c.hasInput || columns.NamesInput(other.name) && other.asJSON() == nil && len(c.conversations) == 1 &&
				!(cell{name: lastName(c.conversations[0])}).named(conversationNames...) && !strings.Contains(said[c.conversations[0]], other.text)
		}
	}
	return c
}

func lastName(path string) string { return path[strings.LastIndex(path, ".")+1:] }

func sibling(path, name string) string { return strings.TrimSuffix(path, lastName(path)) + name }

func (c *chat) paths() []string {
	return slices.Concat(c.conversations, c.replies, c.unused, []string{c.system})
}

// holds reports whether a column has some of the messages in it.
func (c *chat) holds(column cell) bool {
	return column.name != "" && slices.ContainsFunc(c.paths(), func(path string) bool { return strings.HasPrefix(path+".", column.name+".") })
}

// survey decides whether the system message is an input, and whether a call's answer is its name or its arguments.
// It returns a warning or "". Head holds the first rows.
func (c *chat) survey(head []row, all func(func(row) bool), req columns.Request) (warning string) {
	counts, most := map[string]int{}, 0
	for _, r := range head {
		system := c.systemOf(r, c.conversationsOf(r)).text
		if counts[system]++; counts[system] > most {
			most, c.usualSystem = counts[system], system
		}
	}
	c.systemRole = columns.Ignored
	if 20*most < 19*len(head) && len(req.Inputs) != 1 { // it differs in over 5% of the rows
		c.systemRole, c.usualSystem = columns.Input, ""
	} else if counts[""] < len(head) {
		warning = "the rows' system message is not used; to start from it, give it as the prompt"
	}
	// The arguments are the answer only where the name says nothing: every row calls the same tool.
	name := ""
	c.byName = req.Kind == columns.Labels
	for r := range all {
		if c.byName || req.Kind == columns.Objects {
			break
		}
		for _, path := range slices.Concat(c.conversations, c.replies) {
			if _, answer := splitAnswer(c.turnsAt(r, path)); len(answer) > 0 {
				called := answerOf(answer, true).text
				c.byName, name = c.byName || len(callsOf(answer)) == 0 || name != "" && called != name, called
			}
		}
	}
	return warning
}

// turnsAt reads anything but messages as one turn, since some rows may have a bare text there.
func (c *chat) turnsAt(r row, path string) []turn {
	in, _ := r.at(path)
	if turns := in.turns(); turns != nil || value.FromJSON([]byte(in.text)) == "" {
		return turns
	}
	bare := chatmessage.Message{Role: chatmessage.User, Text: in.text, Path: []string{}}
	if slices.Contains(c.replies, path) {
		bare.Role = chatmessage.Assistant
	} else if in.json {
		bare.NotText = "unknown"
	}
	return []turn{{bare, in}}
}

func (c *chat) conversationsOf(r row) (all [][]turn) {
	for _, path := range c.conversations {
		all = append(all, c.turnsAt(r, path))
	}
	return all
}

func (c *chat) systemOf(r row, conversations [][]turn) cell {
	var texts []string
	if own, _ := r.at(c.system); own.turns() != nil {
		texts = append(texts, transcript(own.turns()).text)
	} else if own.text != "" {
		texts = append(texts, cmp.Or(chatmessage.Content(own.asJSON()).Text, own.text))
	}
	for _, turns := range conversations {
		for _, t := range turns {
			if t.Role == chatmessage.System && !slices.Contains(texts, t.Text) {
				texts = append(texts, t.Text)
			}
		}
	}
	return cell{name: "system", text: strings.Join(texts, "\n"), role: c.systemRole}
}

// convert returns a row's messages as cells, after its other columns.
func (c *chat) convert(r row) (it item) {
	for _, column := range r {
		if !c.holds(column) {
			it.cells = append(it.cells, column)
		} else if !slices.Contains(c.paths(), column.name) {
			it.cells = append(it.cells, c.besideMessages(column)...)
		}
	}
	conversations := c.conversationsOf(r)
	if system := c.systemOf(r, conversations); system.text != "" {
		it.cells = append(it.cells, system)
	}
	var answers row
	answer := func(name string, turns []turn) {
		if _, last := splitAnswer(turns); c.byCalls {
			if calls, err := toolCalls(callsOf(last)); len(last) > 0 {
				it.setCalls(name, calls, err)
			}
			return
		}
		said := answerOf(turns, c.byName)
		if said.name = name; c.hasAnswer {
			said.role, it.cells = 0, append(it.cells, said)
		} else if said.text != "" || said.notText != "" {
			answers = append(answers, said)
		}
		if _, last := splitAnswer(turns); len(callsOf(last)) > 0 {
			rest := answerOf(turns, !c.byName)
			it.cells = append(it.cells, cell{name: map[bool]string{true: "arguments", false: "function"}[c.byName], text: rest.text})
		}
	}
	replies := c.replies
	for i, path := range c.conversations {
		turns, name := withoutSystem(conversations[i]), "user"
		if c.dropReports && len(replies) == 0 {
			turns = withoutReport(turns)
		}
		switch before, last := splitAnswer(turns); {
		case len(c.conversations) > 1 || c.hasInput:
			name = path
		case c.hasAnswer && slices.Equal(replies, []string{"completion"}): // the label is about the completion
			turns, replies = append(turns, c.turnsAt(r, replies[0])...), nil
		case !c.hasAnswer && len(replies) == 0:
			answer("assistant", last)
			if len(last) == 0 && len(before) < len(turns) {
				it.skipped = "the assistant's turns have a weight of 0"
			}
			turns = before
		}
		input := transcript(turns)
		if input.name = name; !c.hasInput {
			input.role = columns.Input
		}
		if media, _ := r.find(mediaNames...); value.FromJSON([]byte(media.text)) != "" {
			input.notText = media.name
		}
		it.cells = append(it.cells, input)
	}
	for _, path := range replies {
		answer(cmp.Or(map[string]string{"completion": "assistant"}[path], path), c.turnsAt(r, path))
	}
	if len(answers)+len(it.annotations) > 0 && slices.ContainsFunc(slices.Concat(c.conversations, replies), r.stoppedShort) {
		it.annotations, it.skipped = nil, "the log says that the reply was cut off"
	} else if len(answers) > 0 {
		it.annotations = []annotation{{cells: answers}}
	}
	return it
}

// besideMessages keeps a column that has more in it than messages. The sentences beside those of an input are inputs too.
func (c *chat) besideMessages(column cell) row {
	cells := row{column}.as(columns.Ignored)
	for _, member := range column.children() {
		if column.named("input", "inputs") && !member.json && strings.Contains(member.text, " ") && !slices.Contains(c.paths(), column.name+"."+member.name) {
			cells = append(cells, row{member}.as(columns.Input)...)
		}
	}
	return cells
}
