package traffic

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/llm"
)

// Marks are what tells one of an app's prompts from another in a single request.
type Marks struct {
	// Format stands for the reply's format and the tools. System is the system message, without its dates.
	Format, System string
	// Opening and Closing are the start and the end of the user's message, where they look like an instruction.
	Opening, Closing string
}

var (
	// leadIn matches words that lead up to an input, and firstSentence those that may, where nothing else gives an instruction.
	leadIn        = regexp.MustCompile(`^[^:\n]{1,400}[:：]`)
	firstSentence = regexp.MustCompile(`^[^\n]{1,400}?(?:[:：。？\n]|[.?!]\s)`)
)

// MarksOf returns the marks of a request.
func MarksOf(messages []llm.Message, members map[string]json.RawMessage) Marks {
	m := Marks{Format: shapeOf(members)}
	at := slices.IndexFunc(messages, func(m llm.Message) bool { return !isSystem(m) })
	if at < 0 { // the input is in the system message
		at = len(messages) - 1
	}
	if at < 0 {
		return m
	}
	for _, system := range messages[:at] {
		m.System += strings.TrimSpace(undated(system.Content))
	}
	text := strings.TrimSpace(messages[at].Content)
	if m.Opening = leadIn.FindString(text); m.System == "" {
		m.Opening = strings.TrimSpace(firstSentence.FindString(text))
		if line := strings.LastIndexByte(text, '\n'); line >= 0 && len(strings.Fields(text[line:])) >= 3 {
			m.Closing = text[line+1:]
		}
	}
	return m
}

// An Exchange is a request and its reply.
type Exchange struct {
	Model    string
	Messages []llm.Message
	// Members holds the request's other members, as far as the log has them.
	Members map[string]json.RawMessage
	// Reply is the reply's text, or the arguments of its call of the tool Call.
	Reply, Call string
}

// commonest returns the key that most items have, the earliest of equals, and how many have it.
func commonest[T any](items []T, key func(T) string) (best string, most int) {
	counts := map[string]int{}
	for _, item := range items {
		counts[key(item)]++
	}
	for _, item := range items {
		if k := key(item); counts[k] > most {
			best, most = k, counts[k]
		}
	}
	return best, most
}

func keep[T any](items []T, f func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !f(item) })
}

func distinct[T any](items []T, key func(T) string) int {
	seen := map[string]bool{}
	for _, item := range items {
		seen[key(item)] = true
	}
	return len(seen)
}

// largest returns the largest group of items that share a key.
func largest[T any](items []T, key func(T) string) []T {
	best, _ := commonest(items, key)
	return keep(items, func(item T) bool { return key(item) == best })
}

// mainPrompt returns the exchanges of the prompt that a log has most of.
func mainPrompt(all []Exchange) (main []Exchange) {
	type marked struct {
		Exchange
		Marks
	}
	var rows []marked
	for _, e := range all {
		rows = append(rows, marked{e, MarksOf(e.Messages, e.Members)})
	}
	rows = largest(rows, func(r marked) string { return r.Format })
	// A system message that hardly ever repeats has the input in it.
	if system := func(r marked) string { return r.System }; len(rows) < 4 || 2*distinct(rows, system) <= len(rows) {
		rows = largest(rows, system)
	}
	line := func(last bool) func(marked) string {
		return func(r marked) string { return outerLine(r.Messages[len(r.Messages)-1].Content, last) }
	}
	for _, mark := range []func(marked) string{func(r marked) string { return r.Opening }, func(r marked) string { return r.Closing }, line(false), line(true)} {
		// Words are an instruction if nearly all rows have one of a few such, and they do not give the reply away.
		counts := map[string]int{}
		for _, r := range rows {
			counts[mark(r)]++
		}
		repeated := keep(rows, func(r marked) bool {
			return len(strings.Fields(mark(r))) >= 3 && counts[mark(r)] >= max(3, len(rows)/20)
		})
		if group := largest(repeated, mark); 10*len(repeated) >= 9*len(rows) && distinct(group, func(r marked) string { return r.Reply }) > 1 {
			rows = group
		}
	}
	for _, r := range rows {
		main = append(main, r.Exchange)
	}
	return main
}

// outerLine returns the first or the last line of a text that has several. One such as "Plan: gold" is data, and gives "".
func outerLine(text string, last bool) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	line := lines[0]
	if last {
		line = lines[len(lines)-1]
	}
	if len(lines) == 1 || strings.Contains(line, ": ") {
		return ""
	}
	return line
}
