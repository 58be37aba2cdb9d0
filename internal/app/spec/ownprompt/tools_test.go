package ownprompt_test

import (
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/prompt"
)

func TestToolsInAPromptFileAreReadAndWrittenBack(t *testing.T) {
	for name, c := range map[string]struct{ file, added string }{
		"a.json": {
			`{"messages": [{"role": "system", "content": "Help."}], "tools": [{"type": "function", "function": {"name": "find", "description": "Old words.", "parameters": {"properties": {"city": {@"type": "string"}}}}}]}`,
			`"description": "Town: any", `,
		},
		"lines.json": {
			`{"messages": [{"role": "system", "content": "Help."}], "tools": [{"name": "find", "description": "Old words.", "parameters": {"properties": {"city": {` + "\r\n\t@" + `"type": "string"}}}}]}`,
			"\"description\": \"Town: any\",\r\n\t",
		},
		"a.yaml": {
			"messages:\n  - role: system\n    content: Help.\ntools:\n  - name: find # kept\n    description: Old words.\n    parameters:\n      properties:\n        city:\n          @type: string\n",
			"description: \"Town: any\"\n          ",
		},
	} {
		file := []byte(strings.Replace(c.file, "@", "", 1))
		p, warning, err := ownprompt.WithFile(prompt.Prompt{}, name, file)
		if err != nil || warning != "" || len(p.Tools) != 1 {
			t.Fatalf("%s: %+v, %q, %v", name, p, warning, err)
		}
		p.Tools = toolspec.Described(p.Tools, func(d toolspec.Description) string {
			return map[string]string{"find": "New words.", "find.city": "Town: any"}[d.Subject()]
		})
		got, err := ownprompt.IntoFile(p, name, file)
		if want := strings.NewReplacer("Old", "New", "@", c.added).Replace(c.file); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v\nwant %s", name, got, err, want)
		}
	}
}
