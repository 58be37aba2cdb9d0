package promptfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// WithTools returns the file with the descriptions of some tools in place of its own. All else stays as it is.
func (f *File) WithTools(tools []llm.Tool) ([]byte, error) {
	if f.Tools == nil {
		return f.data, nil
	}
	edits, err := toolspec.Edits(string(f.Tools), tools)
	if err != nil {
		return nil, err
	}
	want, err := (&File{text: string(textfile.Edited(f.Tools, edits))}).readJSON()
	if err != nil {
		return nil, err
	}
	for _, path := range changedDescriptions(f.tools, want, nil) {
		f = f.withDescription(path, want.get(path...).description())
	}
	if left := changedDescriptions(f.tools, want, nil); left != nil {
		return nil, fmt.Errorf("the description at tools.%s cannot be written as it is: move the tools to a JSON file, and give that with --tools", strings.Join(left[0], "."))
	}
	return f.data, nil
}

func (n *node) description() string {
	if d := n.get("description"); d != nil && d.text != nil {
		return d.text.value
	}
	return ""
}

// changedDescriptions returns the paths of the objects that have another description in want.
func changedDescriptions(old, want *node, path []string) (paths [][]string) {
	if want.isObject && trim(old.description()) != trim(want.description()) {
		paths = append(paths, path)
	}
	for i, item := range want.items {
		key := strconv.Itoa(i)
		if want.isObject {
			key = want.keys[i]
		}
		if inner := old.get(key); inner != nil {
			paths = append(paths, changedDescriptions(inner, item, append(slices.Clip(path), key))...)
		}
	}
	return paths
}

// withDescription tries each way to write a description, and keeps the first that reads back right. If none does, the file stays as it is.
func (f *File) withDescription(path []string, text string) *File {
	object := f.tools.get(path...)
	insert := func(at int, text string) [][]textfile.Edit {
		return [][]textfile.Edit{{{Start: at, End: at, Text: text}}}
	}
	var ways [][]textfile.Edit
	switch old := object.get("description"); {
	case old != nil && old.text != nil && trim(old.text.value) != "":
		ways = Message{Content: old.text.value, places: []place{*old.text}}.ways(f.text, trim(text))
	case old != nil:
		ways = [][]textfile.Edit{{{Start: old.at, End: min(old.at+len(`""`), len(f.text)), Text: value.JSON(text)}}}
	case object.isFlow && len(object.items) == 0:
		ways = insert(object.at+1, `"description": `+value.JSON(text))
	case object.isFlow:
		member, rest := `"description": `+value.JSON(text)+",", f.text[object.at+1:]
		lead := rest[:len(rest)-len(strings.TrimLeft(rest, spaces))]
		if at := strings.LastIndexByte(lead, '\n'); at >= 0 { // each member has its own line
			ways = insert(object.at+1, lead[at:]+member)
		} else {
			ways = insert(object.at+1, member+" ")
		}
	default:
		column := object.at - strings.LastIndexByte(f.text[:object.at], '\n') - 1
		ways = insert(object.at, "description: "+value.JSON(text)+"\n"+strings.Repeat(" ", column))
	}
	for _, edits := range ways {
		if edited, err := f.edited(edits); err == nil && trim(edited.tools.get(path...).description()) == trim(text) {
			return edited
		}
	}
	return f
}
