package promptfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/llm"
)

// A language is how the body of a file with front matter marks its messages.
type language struct {
	// mark matches what starts a message, and its group is the role. A match with no role only ends a message.
	mark *regexp.Regexp
	// firstRole is that of any text before the first mark, and system is a system message of one word.
	firstRole, system string
	comments          *comments
	// tag matches all that the language acts on, placeholders too.
	tag *regexp.Regexp
}

var (
	frontMatter = regexp.MustCompile(`(?s)\A(?:\s|#[^\n]*\n)*?--- *\r?\n(?:(.*?)\n)??--- *(?:\r?\n|\z)`)
	roleLine    = regexp.MustCompile(`(?mi)^[ \t]*#?[ \t]*(system|user|assistant|developer|function|tool)(?:\[[^\]\n]*\])?[ \t]*:[ \t]*\r?$`)

	languages = map[Format]language{
		Prompty: {roleLine, llm.RoleSystem, "system:\ntext\n\n", newComments(`\{#.*?#\}`), regexp.MustCompile(`\{\{\{?[^\n}]*\}*|\{%[^\n}]*\}?|!\[[^\]\n]*\]\([^\n)]*\)`)},
		Dotprompt: {
			regexp.MustCompile(`\{\{~?#? *role +["'](\w+)["'] *~?\}\}|\{\{~? *(?:/role|history) *~?\}\}`), llm.RoleUser, "{{role \"system\"}}\ntext\n{{role \"user\"}}\n",
			newComments(`\{\{~?!--.*?--~?\}\}|\{\{~?!.*?\}\}`), regexp.MustCompile(`\{\{\{?[^\n}]*\}*`),
		},
	}
)

// readTemplate reads settings between lines of ---, and the messages after them.
func (f *File) readTemplate() error {
	at := 0
	if m := frontMatter.FindStringSubmatchIndex(f.text); m != nil {
		settings, err := f.readYAML(max(m[3], 0))
		if err != nil {
			return err
		}
		f.readSettings(settings)
		at = m[1]
	} else if strings.HasPrefix(trim(f.text), "---") {
		return errors.New("its settings do not end: put a line of --- after them")
	}
	l, marked := languages[f.Format]
	if !marked {
		f.addBare("", at, len(f.text), nil)
		return nil
	}
	// Comments become spaces, so that nothing in one counts as a mark.
	body := l.comments.inline.ReplaceAllStringFunc(f.text[at:], func(comment string) string { return strings.Repeat(" ", len(comment)) })
	marks, role, from := l.mark.FindAllStringSubmatchIndex(body, -1), l.firstRole, 0
	if len(marks) == 0 {
		role = ""
	}
	f.addSystem = &textfile.Edit{Start: at, End: at, Text: l.system}
	for _, m := range append(marks, []int{len(body), len(body), -1, -1}) {
		for _, tag := range l.tag.FindAllStringIndex(body[from:m[0]], -1) {
			if text := body[from+tag[0] : from+tag[1]]; placeholder.FindString(text) != text {
				return fmt.Errorf("line %d has %.60s, and only plain placeholders such as {{name}} can be filled in: "+
					"write that part out, or put it in a column and name that in a placeholder", f.lineAt(at+from+tag[0]), text)
			}
		}
		if len(f.Messages) == 0 && m[2] >= 0 && trim(body[:m[0]]) == "" { // the mark that is there starts the next message
			f.addSystem = &textfile.Edit{Start: at + m[0], End: at + m[0], Text: strings.TrimSuffix(l.system, "{{role \"user\"}}\n")}
		}
		f.addBare(role, at+from, at+m[0], l.comments)
		if from = m[1]; m[2] >= 0 {
			var err error
			if role, err = roleOf(body[m[2]:m[3]]); err != nil {
				return fmt.Errorf("line %d %w", f.lineAt(at+m[2]), err)
			}
		}
	}
	return nil
}
