package promptfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/llm"
)

// Ollama's own parser gives no offsets, which writing a file back needs.
var (
	modelfileGap         = regexp.MustCompile(`\A(?:\s|#[^\n]*)*`)
	modelfileInstruction = regexp.MustCompile(`(?is)\A(?:(message|parameter)[ \t]+(\w+)|(from|system|template|adapter|license|requires|renderer|parser|draft))[ \t]+` +
		`(?:"""(.*?)"""|"((?:[^"].*?)??)"|([^"\s][^\n]*?))[ \t]*(?:\r?\n|\z)`)
)

// readModelfile reads SYSTEM, of which the last counts, and each MESSAGE.
func (f *File) readModelfile() error {
	var system []Message
	for at := len(modelfileGap.FindString(f.text)); at < len(f.text); at += len(modelfileGap.FindString(f.text[at:])) {
		rest, offset := f.text[at:], at
		m := modelfileInstruction.FindStringSubmatchIndex(rest)
		if m == nil {
			return fmt.Errorf(`line %d is no instruction such as SYSTEM """text""", or its quotes do not close at the end of a line`, f.lineAt(at))
		}
		group := func(n int) string { return rest[max(m[2*n], 0):max(m[2*n+1], 0)] }
		quoting := 4 + slices.IndexFunc([]int{m[8], m[10], m[12]}, func(start int) bool { return start >= 0 })
		start, end, quotes := offset+m[2*quoting], offset+m[2*quoting+1], []int{3, 1, 0}[quoting-4]
		content := strings.ReplaceAll(group(quoting), "\r\n", "\n")
		message := Message{llm.RoleSystem, content, []place{{value: content, start: start, requote: func(text string, _ int) []textfile.Edit {
			return []textfile.Edit{{Start: start - quotes, End: end + quotes, Text: `"""` + text + `"""`}}
		}}}}
		switch command := strings.ToUpper(group(1) + group(3)); command {
		case "SYSTEM":
			if system = nil; trim(content) != "" {
				system = []Message{message}
			}
		case "MESSAGE":
			var err error
			if message.Role, err = roleOf(group(2)); err != nil {
				return fmt.Errorf("line %d %w", f.lineAt(at), err)
			} else if len(f.Messages) == 0 {
				f.addSystem = &textfile.Edit{Start: at, End: at, Text: "SYSTEM \"\"\"text\"\"\"\n"}
			}
			f.Messages = append(f.Messages, message)
		case "PARAMETER":
			f.readSettings(&node{keys: []string{group(2)}, items: []*node{{scalar: content + strings.Repeat(`"`, quotes)}}})
		case "TEMPLATE", "ADAPTER":
			f.Unread = append(f.Unread, command)
		}
		at += m[1]
	}
	if f.Messages = append(system, f.Messages...); len(f.Messages) == 0 {
		return errors.New(`it has no prompt: add a line such as SYSTEM """Say which team gets the ticket."""`)
	}
	return nil
}
